/* A tenant's users, and the log of what they did. */
#include "api/routes.h"

#include "core/audit.h"
#include "core/password.h"
#include "core/users.h"

#define DEFAULT_AUDIT_PAGE 100
#define MAX_AUDIT_PAGE 1000

static bool save_user(Request *req, const char *hash, GError **error)
{
    const cJSON *body = request_json(req, error);
    const char *id = request_param(req, "user");
    g_autoptr(cJSON) user = id ? user_update(req->principal, id, body, hash, error)
                               : user_create(req->principal, body, hash, error);

    if (!user)
        return false;
    req->audit_detail =
        g_strdup_printf("%s is %s%s", json_string(user, "username"), ROLE_NAMES[json_int(user, "role")],
                        hash ? ", with a new password" : "");
    return request_reply_json(req, id ? 200 : 201, user_to_json(user));
}

static void on_hashed(void *data, const char *hash, const GError *error)
{
    g_autoptr(GError) failure = NULL;

    if (request_resume(data, error) && !save_user(data, hash, &failure))
        request_fail(data, failure);
}

static bool put_user(Request *req, GError **error)
{
    const cJSON *body = request_json(req, error);
    const char *password = NULL;

    if (!body || !password_read_new(body, "password", !request_param(req, "user"), &password, error))
        return false;
    if (!password)
        return save_user(req, NULL, error);
    return password_admit(req->principal->home_tenant, error) &&
           request_await(req, password_hash(password, on_hashed, req));
}

static bool list_users(Request *req, GError **error)
{
    cJSON *users = users_list(req->tenant, error);

    return users && request_reply_wrapped(req, 200, "users", users);
}

static bool delete_user(Request *req, GError **error)
{
    return user_delete(req->principal, request_param(req, "user"), error) && request_reply_empty(req, 204);
}

static bool reply_audit(Request *req, const char *tenant, GError **error)
{
    int64_t cursor = INT64_MAX;
    int64_t limit = DEFAULT_AUDIT_PAGE;

    if (!request_query_int(req, "limit", 1, MAX_AUDIT_PAGE, &limit, error) ||
        !request_query_int(req, "cursor", 1, INT64_MAX, &cursor, error))
        return false;

    cJSON *page = audit_page(tenant, cursor, limit, error);
    return page && request_reply_json(req, 200, page);
}

static bool get_audit(Request *req, GError **error)
{
    return reply_audit(req, req->tenant, error);
}

static bool get_whole_audit(Request *req, GError **error)
{
    return reply_audit(req, NULL, error);
}

const Route USER_ROUTES[] = {
    {"POST", "/v1/users", ACCESS_ADMIN, put_user, 0},
    {"GET", "/v1/users", ACCESS_ADMIN, list_users, 0},
    {"PATCH", "/v1/users/{user}", ACCESS_ADMIN, put_user, 0},
    {"DELETE", "/v1/users/{user}", ACCESS_ADMIN, delete_user, 0},
    {"GET", "/v1/audit", ACCESS_ADMIN, get_audit, 0},
    {"GET", "/v1/audit/all", ACCESS_OPERATOR, get_whole_audit, 0},
    {0},
};
