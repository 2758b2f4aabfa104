#include "lib/error.h"

#include "lib/json.h"

#include <errno.h>
#include <string.h>

#define MAX_PEER_MESSAGE (4 * KIB)

static const struct {
    int status;
    const char *name;
} CODES[] = {
    [ERROR_INTERNAL] = {500, "internal"},
    [ERROR_INVALID] = {400, "invalid_request"},
    [ERROR_TOO_LARGE] = {413, "invalid_request"},
    [ERROR_RANGE] = {416, "invalid_request"},
    [ERROR_REVERT_FAILED] = {400, "revert_failed"},
    [ERROR_UNAUTHORIZED] = {401, "unauthorized"},
    [ERROR_BUDGET] = {402, "budget_exceeded"},
    [ERROR_FORBIDDEN] = {403, "forbidden"},
    [ERROR_SUSPENDED] = {403, "tenant_suspended"},
    [ERROR_QUOTA] = {403, "quota_exceeded"},
    [ERROR_NOT_FOUND] = {404, "not_found"},
    [ERROR_CONFLICT] = {409, "conflict"},
    [ERROR_TASK_IN_PROGRESS] = {409, "task_in_progress"},
    [ERROR_PRECONDITION] = {412, "precondition_failed"},
    [ERROR_PUBLISH_FAILED] = {422, "publish_failed"},
    [ERROR_RATE_LIMITED] = {429, "rate_limited"},
    [ERROR_UNSUPPORTED] = {501, "unsupported"},
    [ERROR_SANDBOX_UNAVAILABLE] = {502, "sandbox_unavailable"},
    [ERROR_CLONE_FAILED] = {502, "internal"},
    [ERROR_CAPACITY] = {503, "sandbox_capacity"},
    [ERROR_UNAVAILABLE] = {503, "unavailable"},
    [ERROR_NO_SPACE] = {507, "disk_full"},
};

G_DEFINE_QUARK(sandboxd, error)

static ErrorCode code_from_errno(int number)
{
    switch (number) {
    case ENOENT:
        return ERROR_NOT_FOUND;
    case EEXIST:
    case ENOTEMPTY:
        return ERROR_CONFLICT;
    case EISDIR:
    case ENOTDIR:
    case ELOOP:
    case ENAMETOOLONG:
        return ERROR_INVALID;
    case EACCES:
    case EPERM:
    case EROFS:
        return ERROR_FORBIDDEN;
    case ENOSPC:
    case EDQUOT:
        return ERROR_NO_SPACE;
    default:
        return ERROR_INTERNAL;
    }
}

void error_set_errno(GError **error, const char *format, ...)
{
    int number = errno;
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *context = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    error_set(error, code_from_errno(number), "%s: %s", context, g_strerror(number));
}

ErrorCode error_code(const GError *error)
{
    return error->domain == ERROR_DOMAIN ? (ErrorCode)error->code : ERROR_INTERNAL;
}

bool error_is(const GError *error, ErrorCode code)
{
    return error && error_code(error) == code;
}

int error_status(const GError *error)
{
    return CODES[error_code(error)].status;
}

cJSON *error_to_json(const GError *error)
{
    cJSON *body = cJSON_CreateObject();
    cJSON *detail = cJSON_AddObjectToObject(body, "error");
    int status = error_status(error);

    json_add_string(detail, "code", CODES[error_code(error)].name);
    json_add_string(detail, "message", error->message);
    json_add_bool(detail, "retryable", status == 502 || status == 503);
    return body;
}

GError *error_from_json(int status, const cJSON *body)
{
    const cJSON *detail = json_item(body, "error");
    const char *message = json_string(detail, "message");

    for (size_t code = 0; message && code < G_N_ELEMENTS(CODES); code++) {
        if (CODES[code].status == status && str_equal(CODES[code].name, json_string(detail, "code"))) {
            g_autofree char *text = g_utf8_make_valid(message, (gssize)strnlen(message, MAX_PEER_MESSAGE));

            return g_error_new_literal(ERROR_DOMAIN, (int)code, text);
        }
    }
    return error_new(ERROR_SANDBOX_UNAVAILABLE, "unexpected reply with status %d", status);
}
