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
