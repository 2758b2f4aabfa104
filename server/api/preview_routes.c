/* Access to private previews. These routes hand out ways in; the gateway checks them. */
#include "api/caller.h"
#include "api/routes.h"
#include "core/grants.h"
#include "core/preview_lock.h"
#include "lib/preview_token.h"

static bool create_access(Request *req, GError **error)
{
    const cJSON *body = request_json(req, error);
    cJSON *access = body ? grant_access(req->principal, req->sandbox, body, error) : NULL;

    return access && request_reply_json(req, 201, access);
}

static bool create_link(Request *req, GError **error)
{
    const cJSON *body = request_json(req, error);
    cJSON *link = body ? grant_create_link(req->sandbox, body, error) : NULL;

    return link && request_reply_json(req, 201, link);
}

static bool list_links(Request *req, GError **error)
{
    cJSON *links = grant_list_links(req->sandbox, error);

    return links && request_reply_wrapped(req, 200, "links", links);
}

static bool delete_link(Request *req, GError **error)
{
    return grant_revoke_link(req->sandbox, request_param(req, "link"), error) &&
           request_reply_empty(req, 204);
}

/* Where a browser asks to be sent. Redirects are built from these parts, never from the text that it gave. */
typedef struct {
    HostKind kind;
    Id id;
    int port;
    const char *path;
    const char *origin; /* NULL unless it is a preview or the API */
} Destination;

static Destination read_destination(Request *req)
{
    const char *url = request_query(req, "return");
    Destination to = {.kind = HOST_OTHER};

    if (!url || !g_utf8_validate(url, -1, NULL) ||
        !(g_str_has_prefix(url, "http://") || g_str_has_prefix(url, "https://")))
        return to;

    const char *host = strchr(url, '/') + 2;
    const char *rest = host + strcspn(host, "/?#");
    if (!memchr(host, '@', (size_t)(rest - host)))
        to.kind = hosts_match(&config.hosts, host, (size_t)(rest - host), &to.id, &to.port);
    to.path = request_own(req, g_strconcat(*rest == '/' ? "" : "/", rest, NULL), g_free);
    if (to.kind == HOST_PREVIEW)
        to.origin = request_own(req, hosts_preview_url(&config.hosts, to.id.text, to.port), g_free);
    else if (to.kind == HOST_API)
        to.origin = request_own(req, hosts_url(&config.hosts, config.hosts.api), g_free);
    return to;
}

static bool redirect(Request *req, const char *url)
{
    request_add_header(req, "location", url);
    request_add_header(req, "referrer-policy", "no-referrer");
    return request_reply_empty(req, 302);
}

static bool enter_with_signed_token(Request *req, GError **error)
{
    g_autoptr(GError) refusal = NULL;
    const char *token = request_query(req, "token");
    Destination to = read_destination(req);
    g_autofree char *path = to.origin ? url_escape_strays(to.path) : NULL;
    g_autofree char *url = to.origin ? g_strconcat(to.origin, path, NULL) : g_strdup("");
    g_autofree char *sandbox_id =
        preview_token_sandbox(preview_lock_settings(), token ? token : "", now_ms(), &refusal);

    if (!sandbox_id) {
        g_autofree char *sign_in =
            preview_sign_in_url(preview_lock_settings(), to.kind == HOST_PREVIEW ? to.id.text : "", url);

        return sign_in ? redirect(req, sign_in) : FAIL(error, ERROR_UNAUTHORIZED, "%s", refusal->message);
    }
    if (to.kind == HOST_API)
        return redirect(req, url);
    if (to.kind != HOST_PREVIEW || g_ascii_strcasecmp(to.id.text, sandbox_id) != 0)
        return FAIL(error, ERROR_INVALID, "'return' must be a URL on a preview of the token's sandbox");

    g_autofree char *entry = preview_entry_url(&config.hosts, to.id.text, to.port, token, to.path);
    return redirect(req, entry);
}

/* The console goes on to the path in `next` after a login. */
static bool ask_to_log_in(Request *req, int status, const char *sentence)
{
    g_autofree char *next = g_uri_escape_string(request_target(req), NULL, false);
    g_autofree char *page = g_strdup_printf(
        "<!doctype html><html lang=\"en\"><meta name=\"viewport\" content=\"width=device-width\">"
        "<meta name=\"color-scheme\" content=\"light dark\"><title>This preview is private</title>"
        "<body style=\"margin:30vh 1rem;font:16px/1.5 system-ui,sans-serif;text-align:center\">"
        "<h1>This preview is private</h1><p>%s</p><p><a href=\"/?next=%s\" target=\"_top\">Log in</a></p>\n",
        sentence, next);

    return request_reply(req, status, "text/html; charset=utf-8", page, strlen(page));
}

static void on_granted(void *data, const GError *error)
{
    Request *req = data;

    if (request_resume(req, error))
        redirect(req, json_string(req->state, "url"));
}

/* Any page can cause this request. That is safe, since the answer only sends the browser to the preview. */
static bool enter_with_login(Request *req, GError **error)
{
    Destination to = read_destination(req);

    if (to.kind != HOST_PREVIEW)
        return FAIL(error, ERROR_INVALID, "'return' must be a preview's URL");

    g_autoptr(Principal) visitor = caller_identify_visitor(req);
    if (!visitor)
        return ask_to_log_in(req, 401, "Log in to see it, or ask its owner for a share link.");

    const Sandbox *sandbox = sandbox_find(visitor->tenant, to.id.text, NULL);
    if (!sandbox)
        return ask_to_log_in(req, 404, "Your account has no such preview. Ask its owner for a share link.");

    int retry_after_s = 0;
    g_autoptr(cJSON) fields = cJSON_CreateObject();
    json_add_int(fields, "port", to.port);
    json_add_string(fields, "path", to.path);
    cJSON *access =
        traffic_admit(visitor, &retry_after_s, error) ? grant_access(visitor, sandbox, fields, error) : NULL;
    if (!access)
        return false;
    req->state = request_own(req, access, (GDestroyNotify)cJSON_Delete);
    return request_await(req, core_settle(on_granted, req));
}

const Route PREVIEW_ROUTES[] = {
    {"POST", "/v1/sandboxes/{id}/preview-access", ACCESS_READ, create_access, 0},
    {"POST", "/v1/sandboxes/{id}/share-links", ACCESS_WRITE, create_link, 0},
    {"GET", "/v1/sandboxes/{id}/share-links", ACCESS_WRITE, list_links, 0},
    {"DELETE", "/v1/sandboxes/{id}/share-links/{link}", ACCESS_WRITE, delete_link, 0},
    {"GET", "/preview-auth", ACCESS_OPEN, enter_with_signed_token, 0},
    {"GET", PREVIEW_LOGIN_PATH, ACCESS_OPEN, enter_with_login, 0},
    {0},
};
