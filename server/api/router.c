#include "api/routes.h"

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
static const Route *find_route(const Request *req, GString *allowed)
{
    const char *method = str_equal(request_method(req), "HEAD") ? "GET" : request_method(req);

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

static const char *bearer_token(Request *req)
{
    const char *header = request_header(req, "authorization");

    if (!header || g_ascii_strncasecmp(header, "Bearer ", 7) != 0)
        return NULL;
    return header + 7 + strspn(header + 7, " ");
}

static bool authorize(Request *req, GError **error)
{
    Access access = req->route->access;

    if (access == ACCESS_OPEN)
        return true;
    /* Otherwise any page that the operator visits, a preview included, could drive the API. */
    if (!auth_enabled() && !request_is_same_origin(req))
        return FAIL(error, ERROR_FORBIDDEN, "the request comes from another origin");
    req->principal = auth_identify(bearer_token(req), error);
    if (!req->principal)
        return false;
    req->tenant = req->principal->tenant;
    if (access == ACCESS_OPERATOR && req->principal->role < ROLE_OPERATOR)
        return FAIL(error, ERROR_FORBIDDEN, "only the operator may do this");
    if (access == ACCESS_ADMIN && req->principal->role < ROLE_ADMIN)
        return FAIL(error, ERROR_FORBIDDEN, "only an admin of the tenant may do this");
    return true;
}

static bool find_sandbox(Request *req, GError **error)
{
    const char *path = req->route->path;

    if (req->route->flags & ROUTE_ANY_ID ||
        !(g_str_has_prefix(path, "/v1/sandboxes/{id}") || g_str_has_prefix(path, "/sandbox/{id}")))
        return true;

    Sandbox *sandbox = sandbox_find(req->tenant, request_param(req, "id"), error);
    req->sandbox = sandbox ? sandbox_ref(sandbox) : NULL;
    return sandbox != NULL;
}

static bool run_route(Request *req, GError **error)
{
    if (!authorize(req, error))
        return false;
    if (!path_matches(req->route->path, request_path(req), req))
        return FAIL(error, ERROR_INVALID, "the path holds a NUL or a broken %% escape");
    return request_parse_query(req, error) && find_sandbox(req, error) && req->route->handler(req, error);
}

void router_dispatch(Request *req)
{
    g_autoptr(GString) allowed = g_string_new(NULL);
    g_autoptr(GError) error = NULL;

    req->route = find_route(req, allowed);
    if (req->route) {
        if (!run_route(req, &error))
            request_fail(req, error);
        return;
    }

    const char *text = allowed->len ? "Method Not Allowed\n" : "404 page not found\n";
    if (allowed->len)
        request_add_header(req, "allow", allowed->str);
    request_reply(req, allowed->len ? 405 : 404, "text/plain; charset=utf-8", text, strlen(text));
}
