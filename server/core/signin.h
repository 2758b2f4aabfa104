/* Checks a user's password, and throttles guessing. */
#pragma once

#include "core/users.h"

typedef struct {
    const char *tenant;
    const char *username;
    const char *password;
    const char *client_ip;
} Attempt;

/* `user` is there whenever the name was right, even with an error. An unknown tenant or name gives the same
 * ERROR_UNAUTHORIZED as a wrong password, in the same time. */
typedef void SignedInFn(void *data, const cJSON *user, const GError *error);

/* NULL if it is refused unchecked; for ERROR_RATE_LIMITED, *retry_after_s is set. */
Call *signin_start(const Attempt *attempt, SignedInFn *done, void *data, int *retry_after_s, GError **error);
