#pragma once

#include "store/store.h"

bool store_ensure_tenant(const char *id, GError **error);
/* Rows of {id}. */
cJSON *store_list_tenant_ids(GError **error);
