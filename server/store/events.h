/* Each tenant's lifecycle events. Rows have the API's field names, with `number` and with created_at in ms.
 */
#pragma once

#include "store/store.h"

/* Stores an event that has no number yet, drops all but the tenant's latest `keep`, and returns the number.
 */
int64_t store_add_event(const char *tenant, const cJSON *event, int64_t keep, GError **error);
/* Oldest first. */
cJSON *store_events_after(const char *tenant, int64_t number, int limit, GError **error);
/* 0 without any; -1 on error. */
int64_t store_latest_event_number(const char *tenant, GError **error);

typedef struct {
    const char *app_id; /* one of these two */
    const char *task_id;
    const char *before; /* an event's id, or NULL */
    int64_t limit;
} TimelineQuery;

/* Newest first. ERROR_NOT_FOUND for a task of which nothing is known. */
cJSON *store_timeline(const char *tenant, const TimelineQuery *query, GError **error);
