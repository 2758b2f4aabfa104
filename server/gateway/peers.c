#include "gateway/peers.h"

static int count = 1;
static GHashTable *claims; /* by tenant, an object with each gateway's list */

int peers_count(void)
{
    return count;
}

Spend peers_claimed(const char *tenant, const char *task)
{
    const cJSON *lists = claims ? g_hash_table_lookup(claims, tenant) : NULL;
    const cJSON *list = NULL;
    const cJSON *claim = NULL;
    Spend sum = {0};

    cJSON_ArrayForEach (list, lists) {
        cJSON_ArrayForEach (claim, list) {
            if (!task || str_equal(json_string(claim, "task"), task)) {
                sum.tokens += json_number(claim, "tokens");
                sum.cost += json_number(claim, "cost");
            }
        }
    }
    return sum;
}

/* Those that are still there send their claims again. */
void peers_set(const cJSON *message)
{
    count = MAX((int)json_int(message, "count"), 1);
    g_clear_pointer(&claims, g_hash_table_unref);
}

void peers_note_claims(const cJSON *message)
{
    const char *tenant = json_string(message, "tenant");
    const char *instance = json_string(message, "instance");

    if (!tenant || !instance)
        return;
    if (!claims)
        claims = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)cJSON_Delete);
    if (!g_hash_table_contains(claims, tenant))
        g_hash_table_insert(claims, g_strdup(tenant), cJSON_CreateObject());
    json_set(g_hash_table_lookup(claims, tenant), instance, json_copy(json_item(message, "claims")));
}
