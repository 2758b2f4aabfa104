/* JSON Web Tokens (RFC 7519) signed with HS256, the only algorithm accepted. */
#pragma once

#include "lib/json.h"

/* A token must fit in a cookie, with its name. */
#define JWT_MAX_BYTES 4000

/* The secret that a header's `kid` names, or NULL. `kid` is NULL if the header has none. */
typedef const char *JwtSecretFn(const void *data, const char *kid);

/* The part of a token that its signature covers. */
char *jwt_unsigned(const char *header_json, const cJSON *claims);

/* The token has no `kid`. */
char *jwt_sign(const cJSON *claims, const char *secret);

/* The claims, if the signature is right and `at_ms` is before `exp`, which is required, and not before `nbf`.
 * Errors are ERROR_UNAUTHORIZED. */
cJSON *jwt_verify(const char *token, JwtSecretFn *find_secret, const void *data, int64_t at_ms,
                  GError **error);
