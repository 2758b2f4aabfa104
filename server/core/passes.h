/* The stored secrets that let a caller in: API keys, logins and sandbox tokens. Only a hash is kept, so the
 * secret is in the result of a create alone. Results are in the API's form. */
#pragma once

#include "core/auth.h"
#include "core/sandbox.h"

#define TOKEN_PREFIX "st_"
#define LOGIN_LIFETIME_S (30 * 86400)

extern const Module PASSES_MODULE;

/* `fields` has `name`, `scope` and `ttl_s`. A key that a user makes goes with that user. */
cJSON *pass_create_key(const Principal *creator, const cJSON *fields, GError **error);
/* `fields` has `scope` and `ttl_s`. A token goes with its sandbox, and with the pass that made it. */
cJSON *pass_create_token(const Principal *creator, const Sandbox *sandbox, const cJSON *fields,
                         GError **error);
/* `user` is a row of the store; the secret is `cookie`. */
cJSON *pass_create_login(const cJSON *user, const char *client_ip, const char *user_agent, GError **error);

/* A member sees and revokes their own keys and logins, and an admin all that do not outrank them. */
cJSON *passes_list(const Principal *caller, PassKind kind, GError **error);
/* `sandbox_id` is a token's, and else NULL. */
bool pass_revoke(const Principal *caller, PassKind kind, const char *sandbox_id, const char *id,
                 GError **error);

/* Ends the caller's login, or every login of that user. */
bool pass_log_out(const Principal *caller, bool everywhere, GError **error);
