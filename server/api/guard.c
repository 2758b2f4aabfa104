#include "api/guard.h"

#include "api/caller.h"
#include "core/audit.h"
#include "core/origins.h"

#define SANDBOX_PATH "/v1/sandboxes/{id}"

/* What a token reaches, under its sandbox's path: the work inside, and nothing about the sandbox itself. */
static const char *const TOKEN_TOPICS[] = {
    "commands",       "desktop",   "exec",      "export",          "files", "import",
    "preview-access", "processes", "runtime",   "runtime-inspect", "start", "stats",
    "tasks",          "terminal",  "terminals", "threads",         "run",   NULL,
};

bool guard_takes_tokens(const Route *route)
{
    if (str_equal(route->path, SANDBOX_PATH) || str_equal(route->path, "/v1/events"))
        return str_equal(route->method, "GET");
    if (!g_str_has_prefix(route->path, SANDBOX_PATH "/"))
        return false;

    const char *rest = route->path + strlen(SANDBOX_PATH "/");
    g_autofree char *topic = g_strndup(rest, strcspn(rest, "/"));
    return str_index(TOKEN_TOPICS, topic) >= 0;
}

/* Credentials are never allowed, so a browser shows another origin nothing that it fetched with a cookie. */
static bool allow_origin(Request *req, const Route *route)
{
    const char *origin = request_header(req, "origin");

    if (!origin || !origins_allow_for_some_tenant(origin) || !guard_takes_tokens(route))
        return false;
    request_add_header(req, "access-control-allow-origin", origin);
    request_add_header(req, "access-control-expose-headers", "*");
    request_add_header(req, "vary", "origin");
    return true;
}

bool guard_answer_preflight(Request *req, const Route *route)
{
    if (!allow_origin(req, route))
        return false;
    request_add_header(req, "access-control-allow-methods", route->method);
    request_add_header(req, "access-control-allow-headers", "authorization, *");
    request_add_header(req, "access-control-max-age", "600");
    request_stream_begin(req, 204, NULL, 0, NULL);
    request_stream_end(req);
    return true;
}

static bool check_permission(const Request *req, GError **error)
{
    static const Role NEEDED[] = {[ACCESS_OPERATOR] = ROLE_OPERATOR,
                                  [ACCESS_ADMIN] = ROLE_ADMIN,
                                  [ACCESS_WRITE] = ROLE_MEMBER,
                                  [ACCESS_READ] = ROLE_READER};
    Role needed = NEEDED[req->route->access];

    if (req->principal->sandbox_id && !guard_takes_tokens(req->route))
        return FAIL(error, ERROR_FORBIDDEN, "a sandbox's token cannot call this route");
    /* /proc shows the sandbox's environment, and its home holds whatever tools keep there. */
    if (req->principal->role < ROLE_MEMBER && request_query(req, "root"))
        return FAIL(error, ERROR_FORBIDDEN, "'root' needs the scope 'write'; 'read' sees the app directory");
    return req->principal->role >= needed ||
           FAIL(error, ERROR_FORBIDDEN, "this needs the scope '%s', and the caller has '%s'",
                SCOPE_NAMES[needed], SCOPE_NAMES[req->principal->role]);
}

/* A call to a guest lasts as long as the guest likes. */
static bool is_stream(const Route *route)
{
    return route->handler == forward_to_guest || route->handler == forward_socket_to_guest ||
           g_str_has_suffix(route->path, "/events");
}

bool guard_admit(Request *req, GError **error)
{
    int retry_after_s = 0;

    if (req->route->access == ACCESS_OPEN)
        return true;
    allow_origin(req, req->route);
    req->principal = caller_identify(req, error);
    if (!req->principal)
        return false;
    req->tenant = req->principal->tenant;
    if (!traffic_admit(req->principal, &retry_after_s, error)) {
        request_add_header(req, "retry-after", LOG_INT(retry_after_s));
        return false;
    }
    if (!check_permission(req, error))
        return false;
    if (is_stream(req->route)) {
        req->stream_slot = stream_slot_take(req->principal, error);
        if (!req->stream_slot)
            return false;
    }
    request_watch_principal(req);
    return true;
}

static bool is_worth_recording(const Request *req, int status)
{
    if (!req->tenant || status == HTTP_STATUS_TOO_MANY_REQUESTS)
        return false;
    if (req->route->handler == forward_socket_to_guest)
        return !(req->route->flags & ROUTE_NO_SETTLE) || status == HTTP_STATUS_FORBIDDEN ||
               (req->principal && principal_acts_for_another(req->principal));
    if (str_equal(req->route->method, "GET"))
        return false;
    if (status == HTTP_STATUS_FORBIDDEN || (req->principal && principal_acts_for_another(req->principal)))
        return true;
    return !(req->route->flags & ROUTE_NO_SETTLE) && req->route->handler != forward_to_guest;
}

void guard_audit(Request *req, int status)
{
    if (!is_worth_recording(req, status))
        return;

    g_autofree char *action = g_strconcat(req->route->method, " ", req->route->path, NULL);
    /* What is done to the installation is no part of the log of a tenant that the operator acts for. */
    bool own = req->principal && req->route->access == ACCESS_OPERATOR;
    audit_record(&(AuditEntry){.tenant = own ? req->principal->home_tenant : req->tenant,
                               .actor = req->principal,
                               .action = action,
                               .path = request_path(req),
                               .status = status,
                               .detail = req->audit_detail,
                               .created_id = req->created_id,
                               .client_ip = request_client_ip(req),
                               .request_id = req->id.text});
}
