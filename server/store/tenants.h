#pragma once

#include "store/store.h"

/* A row is {id, name, status, policy, created_at}. */
bool store_save_tenant(const cJSON *row, GError **error);
cJSON *store_list_tenants(GError **error);
/* Takes with it every row that refers to the tenant ON DELETE CASCADE. */
bool store_delete_tenant(const char *id, GError **error);
