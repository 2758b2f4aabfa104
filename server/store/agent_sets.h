/* Agent sets. A row is {name, global, updated_at, sealed_content}. */
#pragma once

#include "store/store.h"

/* A global set takes that place from the one before it. */
bool store_save_agent_set(const char *tenant, const char *name, bool global, const char *sealed_content,
                          GError **error);
cJSON *store_find_agent_set(const char *tenant, const char *name, GError **error);
/* By name, and without their content. */
cJSON *store_list_agent_sets(const char *tenant, GError **error);
bool store_delete_agent_set(const char *tenant, const char *name, GError **error);

/* NULL chooses none. */
bool store_choose_agent_set(const char *tenant, const char *sandbox_id, const char *name, GError **error);
/* The global one, then the sandbox's, which has `chosen`. */
cJSON *store_agent_sets_of(const char *tenant, const char *sandbox_id, GError **error);
