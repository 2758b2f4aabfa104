/* A row has the table's columns. One that is read has its user's `username` too, a `role` capped by that
 * user's, and no `secret_hash`. */
#pragma once

#include "store/store.h"

bool store_add_pass(const cJSON *row, GError **error);
bool store_note_pass_use(const char *id, int64_t at, GError **error);

cJSON *store_find_pass(const char *tenant, const char *id, GError **error);
cJSON *store_find_pass_by_hash(const char *secret_hash, GError **error);
/* Newest first. A NULL user means every user's, and nobody's. */
cJSON *store_list_passes(const char *tenant, const char *kind, const char *user_id, GError **error);
/* -1 on error. */
int64_t store_count_passes(const char *tenant, const char *kind, GError **error);

bool store_delete_pass(const char *tenant, const char *id, GError **error);
/* All of a user's logins but the newest `keep`. */
bool store_delete_logins(const char *tenant, const char *user_id, int keep, GError **error);
bool store_delete_sandbox_tokens(const char *tenant, const char *sandbox_id, GError **error);
/* Those that a user's keys and logins made, for any tenant. */
bool store_delete_user_tokens(const char *tenant, const char *user_id, GError **error);
/* Deletes the tokens and preview grants made with a token of SANDBOXD_API_TOKENS that could not make them
 * now. `tenants` maps each such token's hash to its tenant. */
bool store_keep_only_setting_tokens(const cJSON *tenants, const char *operator_tenant, GError **error);
/* Every tenant's logins and tokens. An expired key stays in its list. */
bool store_delete_expired_passes(int64_t now, GError **error);
