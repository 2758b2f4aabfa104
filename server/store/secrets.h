/* Secrets bound to hosts. A NULL `sandbox_id` means those for all of the tenant's sandboxes. A row is
 * {sandbox_id?, name, sealed_value, hosts, allow_http, allow_url, updated_at}. */
#pragma once

#include "store/store.h"

bool store_save_secret(const char *tenant, const char *sandbox_id, const cJSON *row, GError **error);
/* By name. */
cJSON *store_list_secrets(const char *tenant, const char *sandbox_id, GError **error);
/* ERROR_NOT_FOUND if there is none. */
bool store_delete_secret(const char *tenant, const char *sandbox_id, const char *name, GError **error);
bool store_delete_sandbox_secrets(const char *tenant, const char *sandbox_id, GError **error);
