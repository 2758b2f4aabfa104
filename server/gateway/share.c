#include "gateway/share.h"

static unsigned *held_by(Share *share, const char *tenant)
{
    if (!share->held)
        share->held = g_hash_table_new_full(NULL, NULL, NULL, g_free);

    unsigned *held = g_hash_table_lookup(share->held, tenant);
    if (!held) {
        held = g_new0(unsigned, 1);
        g_hash_table_insert(share->held, (void *)tenant, held);
    }
    return held;
}

bool share_take(Share *share, const char *tenant)
{
    unsigned *held = held_by(share, tenant);

    if (*held >= share->free)
        return false;
    ++*held;
    share->free--;
    return true;
}

void share_return(Share *share, const char *tenant)
{
    --*held_by(share, tenant);
    share->free++;
}
