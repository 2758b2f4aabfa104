/* API keys, logins and sandbox tokens. */
#include "api/routes.h"

#include "core/passes.h"

/* A key that could make keys would outlive its own revocation. */
static bool may_manage_keys(const Request *req, GError **error)
{
    return req->principal->kind == PASS_LOGIN || principal_acts_for_another(req->principal) ||
           FAIL(error, ERROR_FORBIDDEN,
                "keys are managed with a login, or by the operator acting for a tenant");
}

static bool reply_list(Request *req, PassKind kind, const char *key, GError **error)
{
    cJSON *list = passes_list(req->principal, kind, error);

    return list && request_reply_wrapped(req, 200, key, list);
}

static bool revoke_named(Request *req, PassKind kind, const char *parameter, GError **error)
{
    return pass_revoke(req->principal, kind, req->sandbox ? req->sandbox->record.id : NULL,
                       request_param(req, parameter), error) &&
           request_reply_empty(req, 204);
}

static bool reply_created(Request *req, cJSON *pass)
{
    req->audit_detail = g_strconcat("scope ", json_string(pass, "scope"), NULL);
    return request_reply_json(req, 201, pass);
}

static bool create_key(Request *req, GError **error)
{
    const cJSON *body = may_manage_keys(req, error) ? request_json(req, error) : NULL;
    cJSON *key = body ? pass_create_key(req->principal, body, error) : NULL;

    return key && reply_created(req, key);
}

static bool list_keys(Request *req, GError **error)
{
    return may_manage_keys(req, error) && reply_list(req, PASS_KEY, "keys", error);
}

static bool delete_key(Request *req, GError **error)
{
    return may_manage_keys(req, error) && revoke_named(req, PASS_KEY, "key", error);
}

static bool list_logins(Request *req, GError **error)
{
    return reply_list(req, PASS_LOGIN, "logins", error);
}

static bool delete_login(Request *req, GError **error)
{
    return revoke_named(req, PASS_LOGIN, "login", error);
}

static bool create_token(Request *req, GError **error)
{
    const cJSON *body = request_json(req, error);
    cJSON *token = body ? pass_create_token(req->principal, req->sandbox, body, error) : NULL;

    return token && reply_created(req, token);
}

static bool delete_token(Request *req, GError **error)
{
    return revoke_named(req, PASS_TOKEN, "token", error);
}

const Route PASS_ROUTES[] = {
    {"POST", "/v1/api-keys", ACCESS_WRITE, create_key, 0},
    {"GET", "/v1/api-keys", ACCESS_WRITE, list_keys, 0},
    {"DELETE", "/v1/api-keys/{key}", ACCESS_WRITE, delete_key, 0},
    {"GET", "/v1/auth/logins", ACCESS_WRITE, list_logins, 0},
    {"DELETE", "/v1/auth/logins/{login}", ACCESS_WRITE, delete_login, 0},
    {"POST", "/v1/sandboxes/{id}/tokens", ACCESS_WRITE, create_token, 0},
    {"DELETE", "/v1/sandboxes/{id}/tokens/{token}", ACCESS_WRITE, delete_token, 0},
    {0},
};
