/* Git credentials. Rows have the table's columns. */
#pragma once

#include "store/store.h"

bool store_add_git_credential(const cJSON *row, GError **error);
cJSON *store_find_git_credential(const char *tenant, const char *id, GError **error);
/* Newest first. */
cJSON *store_list_git_credentials(const char *tenant, GError **error);
bool store_delete_git_credential(const char *tenant, const char *id, GError **error);
