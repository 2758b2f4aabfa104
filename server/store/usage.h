/* Metered model calls. Sums are {calls, estimated_calls, unpriced_calls, input, output, reasoning,
 * cache_read, cache_write, total, cost}. */
#pragma once

#include "store/store.h"

/* Adds an entry of a gateway's `usage` message, unless its tenant is gone. */
bool store_add_usage(const cJSON *entry, GError **error);

/* {month, tokens, cost} of the present month. */
cJSON *store_month_usage(const char *tenant, GError **error);
cJSON *store_task_usage(const char *tenant, const char *task_id, GError **error);
/* Puts them in the task's result, if it has one. */
bool store_set_task_tokens(const char *tenant, const char *task_id, const cJSON *tokens, GError **error);

typedef struct {
    const char *from; /* days, both included */
    const char *to;
    const char *external_user_id; /* these may be NULL */
    const char *sandbox_id;
    const char *key_owner;
    const char *group_by; /* one of USAGE_GROUPS, or NULL for a single row */
    const char *after;    /* the key before the first that is wanted */
    int limit;
} UsageQuery;

extern const char *const USAGE_GROUPS[];

/* Sums, each with its `key`, in the order of those. */
cJSON *store_sum_usage(const char *tenant, const UsageQuery *query, GError **error);
