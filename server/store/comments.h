/* Review comments. Rows have the API's field names, with created_at in ms. */
#pragma once

#include "store/store.h"

/* Adds it, or changes its `body` and `task_id`. */
bool store_save_comment(const char *tenant, const char *sandbox_id, const cJSON *comment, GError **error);
cJSON *store_find_comment(const char *tenant, const char *sandbox_id, const char *id, GError **error);
/* The open ones or the sent ones, by path and line. */
cJSON *store_list_comments(const char *tenant, const char *sandbox_id, bool sent, GError **error);
bool store_delete_comment(const char *tenant, const char *id, GError **error);
/* Drops all but the latest `keep` of the sent ones. */
bool store_trim_comments(const char *tenant, const char *sandbox_id, int keep, GError **error);
