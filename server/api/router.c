#include "api/routes.h"

#include "api/console.h"
#include "api/guard.h"
#include "core/apps.h"
#include "core/trial.h"

const char *const ACCESS_NAMES[] = {"operator", "admin", "write", "read", "open", NULL};

/* With `req`, also keeps the parameters; false then means that one is not validly encoded. */
static bool path_matches(const char *pattern, const char *path, Request *req)
{
    while (*pattern) {
        if (*pattern != '{') {
            if (*pattern++ != *path++)
                return false;
            continue;
        }

        size_t name_length = strcspn(pattern, "}");
        size_t length = strcspn(path, "/");
        char *value = req ? g_uri_unescape_segment(path, path + length, NULL) : NULL;

        if (!length || (req && !value))
            return false;
        if (req)
            request_set_param(req, g_strndup(pattern + 1, name_length - 1), value);
        pattern += name_length + 1;
        path += length;
    }
    return !*path;
}

/* Without a match, `allowed` gets the methods that the path does have. */
static const Route *find_route(const Request *req, const char *asked, GString *allowed)
{
    const char *method = str_equal(asked, "HEAD") ? "GET" : asked;

    for (const Route *const *table = ROUTE_TABLES; *table; table++) {
        for (const Route *route = *table; route->method; route++) {
            if (!path_matches(route->path, request_path(req), NULL))
                continue;
            if (str_equal(route->method, method))
                return route;
            g_string_append_printf(allowed, "%s%s", allowed->len ? ", " : "", route->method);
        }
    }
    return NULL;
}

static bool find_sandbox(Request *req, GError **error)
{
    const char *path = req->route->path;

    if (req->route->flags & ROUTE_ANY_ID ||
        !(g_str_has_prefix(path, "/v1/sandboxes/{id}") || g_str_has_prefix(path, "/sandbox/{id}")))
        return true;

    /* To a token, another sandbox is as missing as another tenant's. */
    const char *id = request_param(req, "id");
    bool hidden = req->principal->sandbox_id && g_ascii_strcasecmp(id, req->principal->sandbox_id) != 0;
    Sandbox *sandbox = sandbox_find(hidden ? "" : req->tenant, id, error);

    req->sandbox = sandbox ? sandbox_ref(sandbox) : NULL;
    return sandbox != NULL;
}

/* A release can be read, put to sleep, resized and deleted. Nothing may run in it or change its files. */
static bool keep_release_intact(const Request *req, GError **error)
{
    static const char *const ALLOWED[] = {"",
                                          "/start",
                                          "/stop",
                                          "/pause",
                                          "/keepalive",
                                          "/secrets/{name}",
                                          "/egress/refusals",
                                          "/processes/{name}/restart",
                                          NULL};

    return !req->sandbox || !req->sandbox->record.is_release || req->route->access == ACCESS_READ ||
           str_index(ALLOWED, strstr(req->route->path, "{id}") + strlen("{id}")) >= 0 ||
           FAIL(error, ERROR_CONFLICT,
                "a release cannot be changed; change the app's sandbox and publish again");
}

/* Whoever uses such a sandbox uses the host's files. */
static bool keep_mounts_to_operator(const Request *req, GError **error)
{
    return !req->sandbox || !req->sandbox->record.mounts || req->principal->role == ROLE_OPERATOR ||
           (str_equal(req->route->method, "GET") && g_str_has_suffix(req->route->path, "/{id}")) ||
           FAIL(error, ERROR_FORBIDDEN,
                "this sandbox has paths of the host mounted, so only the operator uses it");
}

static bool find_app(Request *req, GError **error)
{
    if (!g_str_has_prefix(req->route->path, "/v1/apps/{id}"))
        return true;

    cJSON *app = store_find_app(req->tenant, request_param(req, "id"), error);
    if (!app)
        return false;

    Sandbox *sandbox = app_sandbox(app);
    req->app = request_own(req, app, (GDestroyNotify)cJSON_Delete);
    req->sandbox = sandbox ? sandbox_ref(sandbox) : NULL;
    return true;
}

/* Work inside a sandbox is kept in its home, which no rollback touches. */
static bool hold_off_during_trial(Request *req, GError **error)
{
    if (str_equal(req->route->method, "GET") || req->route->handler == forward_to_guest || !trial_is_on() ||
        (req->principal && req->principal->role == ROLE_OPERATOR && request_header(req, "x-sandboxd-trial")))
        return true;
    request_add_header(req, "retry-after", "5");
    return FAIL(error, ERROR_UNAVAILABLE, "the server is being upgraded; try again in a moment");
}

static bool run_route(Request *req, GError **error)
{
    if (!request_parse_query(req, error) || !guard_admit(req, error) || !hold_off_during_trial(req, error))
        return false;
    if (!path_matches(req->route->path, request_path(req), req))
        return FAIL(error, ERROR_INVALID, "the path holds a NUL or a broken %% escape");
    return find_sandbox(req, error) && keep_release_intact(req, error) &&
           keep_mounts_to_operator(req, error) && find_app(req, error) && req->route->handler(req, error);
}

static bool answer_preflight(Request *req)
{
    g_autoptr(GString) allowed = g_string_new(NULL);
    const char *method = request_header(req, "access-control-request-method");
    const Route *route = method ? find_route(req, method, allowed) : NULL;

    return route && guard_answer_preflight(req, route);
}

void router_dispatch(Request *req)
{
    g_autoptr(GString) allowed = g_string_new(NULL);
    g_autoptr(GError) error = NULL;

    if (str_equal(request_method(req), "OPTIONS") && answer_preflight(req))
        return;
    req->route = find_route(req, request_method(req), allowed);
    if (req->route) {
        if (!run_route(req, &error))
            request_fail(req, error);
        return;
    }
    if (!allowed->len && console_serve(req))
        return;

    const char *text = allowed->len ? "Method Not Allowed\n" : "404 page not found\n";
    if (allowed->len)
        request_add_header(req, "allow", allowed->str);
    request_reply(req, allowed->len ? 405 : 404, "text/plain; charset=utf-8", text, strlen(text));
}
