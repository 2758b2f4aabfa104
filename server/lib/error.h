/* One error domain. A code decides the HTTP status and the `code` of a /v1 error body. */
#pragma once

#include "lib/base.h"

#include <cjson/cJSON.h>

typedef enum {
    ERROR_INTERNAL,
    ERROR_INVALID,
    ERROR_TOO_LARGE,
    ERROR_RANGE,
    ERROR_REVERT_FAILED,
    ERROR_UNAUTHORIZED,
    ERROR_BUDGET,
    ERROR_FORBIDDEN,
    ERROR_SUSPENDED,
    ERROR_QUOTA,
    ERROR_NOT_FOUND,
    ERROR_CONFLICT,
    ERROR_TASK_IN_PROGRESS,
    ERROR_PRECONDITION,
    ERROR_PUBLISH_FAILED,
    ERROR_RATE_LIMITED,
    ERROR_UNSUPPORTED,
    ERROR_SANDBOX_UNAVAILABLE,
    ERROR_CLONE_FAILED,
    ERROR_CAPACITY,
    ERROR_UNAVAILABLE,
    ERROR_NO_SPACE,
} ErrorCode;

GQuark error_quark(void);
#define ERROR_DOMAIN error_quark()

#define error_new(code, ...) g_error_new(ERROR_DOMAIN, code, __VA_ARGS__)
#define error_set(error, code, ...) g_set_error(error, ERROR_DOMAIN, code, __VA_ARGS__)

/* Picks the code from errno and appends its text: "open 'a': No such file or directory". */
void error_set_errno(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* For `return`: set the error and yield false or NULL. */
#define FAIL(...) (error_set(__VA_ARGS__), false)
#define FAIL_NULL(...) (error_set(__VA_ARGS__), NULL)
#define FAIL_ERRNO(...) (error_set_errno(__VA_ARGS__), false)

/* An error of another domain counts as ERROR_INTERNAL. */
ErrorCode error_code(const GError *error);
bool error_is(const GError *error, ErrorCode code);
int error_status(const GError *error);

/* {"error":{"code","message","retryable"}} */
cJSON *error_to_json(const GError *error);

/* The reverse, for an untrusted peer's reply. `body` may be NULL or of any shape. */
GError *error_from_json(int status, const cJSON *body);
