/* The people of a tenant. A user is a row of store/users.h. */
#pragma once

#include "core/auth.h"

/* The operator's first user, who always exists, is always an operator, and starts without a password. */
#define FIRST_USERNAME "admin"
#define MAX_USERNAME_BYTES 254

extern const Module USERS_MODULE;

cJSON *user_to_json(const cJSON *user);
cJSON *user_first(GError **error);
cJSON *user_find(const char *tenant, const char *id, GError **error);
/* In the API's form. */
cJSON *users_list(const char *tenant, GError **error);

/* Nobody makes, changes or deletes a user above their own role, nor changes or deletes themselves.
 * `fields` has `username` (for a create), `role` and `password`; the caller hashes that, or gives NULL. */
cJSON *user_create(const Principal *caller, const cJSON *fields, const char *password_hash, GError **error);
cJSON *user_update(const Principal *caller, const char *id, const cJSON *fields, const char *password_hash,
                   GError **error);
bool user_delete(const Principal *caller, const char *id, GError **error);

/* Ends the user's logins. With a NULL hash, nobody can log in as that user. */
bool user_set_password(const cJSON *user, const char *password_hash, GError **error);
