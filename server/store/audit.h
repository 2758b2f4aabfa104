#pragma once

#include "store/store.h"

/* Drops all but the tenant's newest `keep`. */
bool store_add_audit_entry(const char *tenant, const cJSON *entry, int64_t keep, GError **error);
/* Rows of {cursor, entry} with a cursor under `before`, newest first. A NULL tenant means all. */
cJSON *store_list_audit(const char *tenant, int64_t before, int64_t limit, GError **error);
