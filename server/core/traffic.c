#include "core/traffic.h"

#include "core/policy.h"
#include "lib/limiter.h"

#include <math.h>

#define MINUTE_S 60.0
/* A sandbox's tokens are in a customer's hands, who must not use up the whole tenant's streams or calls. */
#define MAX_TOKEN_STREAMS_PER_SANDBOX 64

struct StreamSlot {
    Principal *principal;
};

static Limiter requests;
static GHashTable *streams_by_tenant;
static GHashTable *token_streams_by_sandbox;

static double cap_of(const Principal *principal, const char *name)
{
    return principal->role == ROLE_OPERATOR ? POLICY_UNLIMITED : policy_number(principal->tenant, name);
}

static bool admit_token(const Principal *principal, Rate of_tenant, int *retry_after_s, GError **error)
{
    static Limiter by_sandbox;
    Rate rate = {.interval_s = of_tenant.interval_s * 2, .burst = ceil(of_tenant.burst / 2)};

    *retry_after_s = (int)ceil(limiter_wait(&by_sandbox, principal->sandbox_id, rate, monotonic_s()));
    if (*retry_after_s)
        return FAIL(error, ERROR_RATE_LIMITED,
                    "this sandbox's tokens have used their half of max_requests_per_minute");
    limiter_spend(&by_sandbox, principal->sandbox_id, rate, monotonic_s(), 1);
    return true;
}

bool traffic_admit(const Principal *principal, int *retry_after_s, GError **error)
{
    double cap = cap_of(principal, "max_requests_per_minute");

    if (cap == POLICY_UNLIMITED)
        return true;

    Rate rate = {.interval_s = MINUTE_S / MAX(cap, 1), .burst = cap};
    if (principal->sandbox_id && !admit_token(principal, rate, retry_after_s, error))
        return false;
    *retry_after_s = (int)ceil(limiter_wait(&requests, principal->tenant, rate, monotonic_s()));
    if (*retry_after_s)
        return FAIL(error, ERROR_RATE_LIMITED, "the tenant's max_requests_per_minute is %.0f", cap);
    limiter_spend(&requests, principal->tenant, rate, monotonic_s(), 1);
    return true;
}

static int count_of(GHashTable *counts, const char *key)
{
    return counts && key ? GPOINTER_TO_INT(g_hash_table_lookup(counts, key)) : 0;
}

static void count_add(GHashTable **counts, const char *key, int change)
{
    int count = count_of(*counts, key) + change;

    if (!key)
        return;
    if (!*counts)
        *counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (count)
        g_hash_table_insert(*counts, g_strdup(key), GINT_TO_POINTER(count));
    else
        g_hash_table_remove(*counts, key);
}

static void count_stream(const Principal *principal, int change)
{
    count_add(&streams_by_tenant, principal->home_tenant, change);
    count_add(&token_streams_by_sandbox, principal->sandbox_id, change);
}

int traffic_streams(const char *tenant)
{
    return count_of(streams_by_tenant, tenant);
}

StreamSlot *stream_slot_take(const Principal *principal, GError **error)
{
    double cap = cap_of(principal, "max_streams");

    if (cap != POLICY_UNLIMITED && traffic_streams(principal->tenant) >= cap)
        return FAIL_NULL(error, ERROR_RATE_LIMITED, "the tenant's max_streams is %.0f, and as many are open",
                         cap);
    if (count_of(token_streams_by_sandbox, principal->sandbox_id) >= MAX_TOKEN_STREAMS_PER_SANDBOX)
        return FAIL_NULL(error, ERROR_RATE_LIMITED, "this sandbox's tokens have %d streams open",
                         MAX_TOKEN_STREAMS_PER_SANDBOX);

    StreamSlot *slot = g_new(StreamSlot, 1);
    slot->principal = principal_ref(principal);
    count_stream(principal, 1);
    return slot;
}

void stream_slot_free(StreamSlot *slot)
{
    count_stream(slot->principal, -1);
    principal_unref(slot->principal);
    g_free(slot);
}
