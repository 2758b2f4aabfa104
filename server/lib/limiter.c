#include "lib/limiter.h"

#define MIN_SWEEP_SIZE 256
/* Rounding must not cost the last use of a burst. */
#define TOLERANCE_S 1e-6

/* How long the allowance takes to become whole. A debt run up under a slower rate is cut to this one's. */
static double debt_s(const Limiter *limiter, const char *key, Rate rate, double now_s)
{
    const double *whole_at = limiter->whole_at ? g_hash_table_lookup(limiter->whole_at, key) : NULL;

    return whole_at ? CLAMP(*whole_at - now_s, 0, rate.burst * rate.interval_s) : 0;
}

double limiter_wait(const Limiter *limiter, const char *key, Rate rate, double now_s)
{
    double wait_s = debt_s(limiter, key, rate, now_s) - (rate.burst - 1) * rate.interval_s;

    return wait_s > TOLERANCE_S ? wait_s : 0;
}

static gboolean is_whole(void *key, void *whole_at, void *now_s)
{
    return *(double *)whole_at <= *(double *)now_s;
}

void limiter_spend(Limiter *limiter, const char *key, Rate rate, double now_s, int uses)
{
    double whole_at = now_s + debt_s(limiter, key, rate, now_s) + uses * rate.interval_s;

    if (!limiter->whole_at)
        limiter->whole_at = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    if (g_hash_table_size(limiter->whole_at) >= limiter->sweep_at_size) {
        g_hash_table_foreach_remove(limiter->whole_at, is_whole, &now_s);
        limiter->sweep_at_size = MIN_SWEEP_SIZE + 2 * g_hash_table_size(limiter->whole_at);
    }
    g_hash_table_insert(limiter->whole_at, g_strdup(key), g_memdup2(&whole_at, sizeof whole_at));
}

void limiter_clear(Limiter *limiter)
{
    g_clear_pointer(&limiter->whole_at, g_hash_table_unref);
}
