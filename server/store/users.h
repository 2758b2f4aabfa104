/* A row is {id, tenant_id, username, role, password_hash, created_at}. */
#pragma once

#include "store/store.h"

bool store_add_user(const cJSON *row, GError **error);
/* Sets the role and the password's hash, which may be NULL. */
bool store_update_user(const char *tenant, const char *id, int role, const char *password_hash,
                       GError **error);
bool store_delete_user(const char *tenant, const char *id, GError **error);

cJSON *store_find_user(const char *tenant, const char *id, GError **error);
cJSON *store_find_user_named(const char *tenant, const char *username, GError **error);
/* By name. */
cJSON *store_list_users(const char *tenant, GError **error);
