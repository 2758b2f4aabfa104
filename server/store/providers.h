/* Each tenant's model providers. */
#pragma once

#include "store/store.h"

bool store_save_provider(const char *tenant, const char *agent, const char *sealed_secret,
                         const cJSON *details, GError **error);
bool store_delete_provider(const char *tenant, const char *agent, GError **error);
/* Rows of {agent, sealed_secret, details}, the first connected first. */
cJSON *store_list_providers(const char *tenant, GError **error);
bool store_set_provider_details(const char *tenant, const char *agent, const cJSON *details, GError **error);
/* Rows of {tenant_id, agent, details}: every tenant's whose details have a `refresh_at`, the earliest first.
 */
cJSON *store_refreshable_providers(GError **error);
