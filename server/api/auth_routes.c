/* Logging in and out, and one's own password. */
#include "api/caller.h"
#include "api/routes.h"
#include "core/audit.h"
#include "core/passes.h"
#include "core/password.h"
#include "core/signin.h"

static bool get_status(Request *req, GError **error)
{
    g_autoptr(Principal) caller = caller_identify(req, NULL);
    g_autoptr(cJSON) first = user_first(error);

    if (!first)
        return false;

    cJSON *json = cJSON_CreateObject();
    json_add_bool(json, "enabled", auth_enabled());
    json_add_bool(json, "authenticated", caller);
    json_add_bool(json, "password_set", json_item(first, "password_hash"));
    json_add(json, "caller", caller ? audit_describe_actor(caller) : NULL);
    return request_reply_json(req, 200, json);
}

static bool reply_logged_in(Request *req, const cJSON *user, GError **error)
{
    g_autoptr(cJSON) login =
        pass_create_login(user, request_client_ip(req), request_header(req, "user-agent"), error);

    if (!login)
        return false;
    if (!req->principal)
        req->principal = auth_identify(json_string(login, "cookie"), NULL);
    str_set(&req->created_id, json_string(login, "id"));
    caller_set_cookie(req, json_string(login, "cookie"));
    request_add_header(req, "x-sandboxd-login", json_string(login, "id"));
    return request_reply_empty(req, 204);
}

static bool sign_in(Request *req, Attempt attempt, SignedInFn *done, GError **error)
{
    int retry_after_s = 0;

    attempt.client_ip = request_client_ip(req);
    Call *call = signin_start(&attempt, done, req, &retry_after_s, error);
    if (retry_after_s)
        request_add_header(req, "retry-after", LOG_INT(retry_after_s));
    return call && request_await(req, call);
}

static void on_signed_in(void *data, const cJSON *user, const GError *error)
{
    g_autoptr(GError) failure = NULL;
    Request *req = data;

    /* Attempts on a real user go in that tenant's audit log. */
    req->tenant = request_own(req, g_strdup(json_string(user, "tenant_id")), g_free);
    str_set(&req->audit_detail, json_string(user, "username"));
    if (request_resume(req, error) && !reply_logged_in(req, user, &failure))
        request_fail(req, failure);
}

static bool log_in(Request *req, GError **error)
{
    const cJSON *body = caller_check_own_page(req, error) ? request_json(req, error) : NULL;
    Attempt attempt = {0};

    if (!body || !json_check_keys(body, (const char *[]){"tenant", "username", "password", NULL}, error) ||
        !json_read_string(body, "tenant", MAX_USERNAME_BYTES, &attempt.tenant, error) ||
        !json_read_string(body, "username", MAX_USERNAME_BYTES, &attempt.username, error) ||
        !json_require_string(body, "password", MAX_PASSWORD_BYTES, &attempt.password, error))
        return false;
    if (str_empty(attempt.tenant))
        attempt.tenant = OPERATOR_TENANT;
    if (str_empty(attempt.username))
        attempt.username = FIRST_USERNAME;
    return sign_in(req, attempt, on_signed_in, error);
}

static bool require_login(const Request *req, GError **error)
{
    return req->principal->kind == PASS_LOGIN ||
           FAIL(error, ERROR_FORBIDDEN, "this needs a login, not a key");
}

static bool log_out(Request *req, GError **error)
{
    if (req->principal->kind == PASS_LOGIN &&
        !pass_log_out(req->principal, str_equal(request_query(req, "all"), "true"), error))
        return false;
    caller_set_cookie(req, NULL);
    return request_reply_empty(req, 204);
}

static cJSON *first_user_without_password(GError **error)
{
    g_autoptr(cJSON) first = user_first(error);

    if (json_item(first, "password_hash"))
        return FAIL_NULL(error, ERROR_CONFLICT, "the password is set already; console-login.sh can reset it");
    return g_steal_pointer(&first);
}

/* The route says whose password it is. The user is read only now, as much may have happened meanwhile. */
static void on_hashed(void *data, const char *hash, const GError *error)
{
    g_autoptr(GError) failure = NULL;
    Request *req = data;

    if (!request_resume(req, error))
        return;

    g_autoptr(cJSON) user = req->route->access == ACCESS_OPEN
                                ? first_user_without_password(&failure)
                                : user_find(req->principal->home_tenant, req->principal->user_id, &failure);
    if (!user || !user_set_password(user, hash, &failure) || !reply_logged_in(req, user, &failure))
        request_fail(req, failure);
}

/* It is open only so that anyone can learn that it is done. No visitor can claim an installation. */
static bool set_up(Request *req, GError **error)
{
    g_autoptr(cJSON) first = first_user_without_password(error);
    const char *password = NULL;

    if (!first)
        return false;
    req->principal = caller_identify(req, NULL);
    if (!req->principal || req->principal->role < ROLE_OPERATOR)
        return FAIL(
            error, req->principal ? ERROR_FORBIDDEN : ERROR_UNAUTHORIZED,
            "the first password is set with the operator's key: run console-login.sh --reset-password");
    req->tenant = OPERATOR_TENANT;

    const cJSON *body = request_json(req, error);
    return body && password_read_new(body, "password", true, &password, error) && password_has_room(error) &&
           request_await(req, password_hash(password, on_hashed, req));
}

static void on_current_password(void *data, const cJSON *user, const GError *error)
{
    Request *req = data;

    if (request_resume(req, error))
        request_await(req,
                      password_hash(json_string(request_json(req, NULL), "new_password"), on_hashed, req));
}

static bool change_password(Request *req, GError **error)
{
    const cJSON *body = require_login(req, error) ? request_json(req, error) : NULL;
    Attempt attempt = {.tenant = req->principal->home_tenant, .username = req->principal->username};

    return body && json_check_keys(body, (const char *[]){"current_password", "new_password", NULL}, error) &&
           json_require_string(body, "current_password", MAX_PASSWORD_BYTES, &attempt.password, error) &&
           password_read_new(body, "new_password", true, &(const char *){0}, error) &&
           sign_in(req, attempt, on_current_password, error);
}

static bool clear_password(Request *req, GError **error)
{
    /* With a login, this and a new setup would change the password without the current one. */
    if (req->principal->kind == PASS_LOGIN)
        return FAIL(error, ERROR_FORBIDDEN, "this needs the operator's key, not a login");

    g_autoptr(cJSON) first = user_first(error);
    return first && user_set_password(first, NULL, error) && request_reply_empty(req, 204);
}

const Route AUTH_ROUTES[] = {
    {"GET", "/v1/auth/status", ACCESS_OPEN, get_status, 0},
    {"POST", "/v1/auth/setup", ACCESS_OPEN, set_up, 0},
    {"POST", "/v1/auth/login", ACCESS_OPEN, log_in, 0},
    {"POST", "/v1/auth/logout", ACCESS_WRITE, log_out, 0},
    {"POST", "/v1/auth/password", ACCESS_WRITE, change_password, 0},
    {"DELETE", "/v1/auth/password", ACCESS_OPERATOR, clear_password, 0},
    {0},
};
