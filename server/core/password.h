/* Argon2id, off the loop. Each takes 64 MiB for a moment, so they run one at a time and few may wait. */
#pragma once

#include "core/core.h"

#define MAX_PASSWORD_BYTES 1024

extern const Module PASSWORD_MODULE;

/* Reads a password that is about to be set. *out stays NULL if the field is absent and not `required`. */
bool password_read_new(const cJSON *fields, const char *key, bool required, const char **out, GError **error);

/* ERROR_UNAVAILABLE if too many are waiting. Ask before either call below. */
bool password_has_room(GError **error);
/* The same for a tenant's own call, of which it gets few enough to leave room for others' logins. */
bool password_admit(const char *tenant, GError **error);

typedef void HashedFn(void *data, const char *hash, const GError *error);
Call *password_hash(const char *password, HashedFn *done, void *data);

/* ERROR_UNAUTHORIZED if it does not match. A NULL hash matches nothing, and takes as long. */
Call *password_verify(const char *password, const char *hash, DoneFn *done, void *data);
