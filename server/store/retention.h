#pragma once

#include "store/store.h"

/* Each deletes up to `limit` of the tenant's rows that are older than `before_ms`, and returns how many, or
 * -1. The newest always stays, as the next is numbered after it. */
int store_expire_events(const char *tenant, int64_t before_ms, int limit, GError **error);
int store_expire_audit(const char *tenant, int64_t before_ms, int limit, GError **error);
