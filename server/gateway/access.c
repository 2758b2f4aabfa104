#include "gateway/access.h"

#include "gateway/access_headers.h"
#include "gateway/pages.h"

#include "entry.html.h"

#define REASON "private_auth_required"
#define REDIRECT_HEADERS "Cache-Control: no-store\r\nReferrer-Policy: no-referrer\r\n"

EMBED(entry_html, "server/gateway/entry.html");

static PreviewDoor door_of(const Knock *knock)
{
    return (PreviewDoor){table.access, knock->sandbox->access, knock->sandbox->id.text, knock->port};
}

/* `path` starts with a slash. */
static char *own_url(const Knock *knock, const char *path)
{
    return g_strconcat(knock->visitor->https ? "https://" : "http://", relay_request(knock->exchange)->host,
                       path, NULL);
}

static bool is_own_page(const Knock *knock, const char *url)
{
    g_autofree char *origin = own_url(knock, "");
    size_t length = strlen(origin);

    return strncasecmp(url, origin, length) == 0 && (!url[length] || url[length] == '/');
}

/* A browser sends our cookie whichever page asks. Other pages may only lead the visitor here. */
static bool may_use_cookie(const Knock *knock)
{
    const Head *request = relay_request(knock->exchange);
    const char *site = head_get(request, "sec-fetch-site");
    const char *origin = head_get(request, "origin");
    const char *referer = head_get(request, "referer");

    if (site)
        return str_equal(site, "same-origin") || str_equal(site, "none") ||
               (str_equal(request->method, "GET") &&
                str_equal(head_get(request, "sec-fetch-mode"), "navigate"));
    /* WebSockets, and plain http outside localhost. What shows neither header is a GET, whose answer the
     * browser withholds from other origins: see preview_headers.c. */
    if (origin)
        return is_own_page(knock, origin);
    return !referer || is_own_page(knock, referer) || page_is_navigation(request);
}

static int64_t check_cookies(const Knock *knock)
{
    g_auto(GStrv) tokens = access_cookies_read(relay_request(knock->exchange));
    PreviewDoor door = door_of(knock);
    int64_t latest = 0;

    for (char **token = tokens; *token; token++) {
        int64_t ends_at = preview_token_check(&door, *token, now_ms(), NULL);

        latest = MAX(latest, ends_at);
    }
    return latest;
}

static void refuse(const Knock *knock, const char *cause)
{
    g_autofree char *message =
        g_strdup_printf("This preview is private%s%s.", cause ? ", and " : "", cause ? cause : "");

    page_refuse(knock->exchange, HTTP_STATUS_UNAUTHORIZED, REASON, message);
}

static void send_away(const Knock *knock, const char *url, bool by_page)
{
    g_autofree char *headers =
        g_strdup_printf(REDIRECT_HEADERS "Location: %s\r\nX-Wake-Error: " REASON
                                         "\r\nContent-Type: text/html; charset=utf-8\r\n",
                        url);
    g_autofree char *page = g_markup_printf_escaped(
        "<!doctype html><meta http-equiv=\"refresh\" content=\"0;url=%s\"><a href=\"%s\">Sign in</a>\n", url,
        url);

    relay_reply(knock->exchange, by_page ? HTTP_STATUS_UNAUTHORIZED : HTTP_STATUS_FOUND, headers, page);
}

static void send_to_sign_in(const Knock *knock)
{
    const Head *request = relay_request(knock->exchange);
    g_autofree char *here = own_url(knock, request->target[0] == '/' ? request->target : "/");
    g_autofree char *integrator = preview_sign_in_url(table.access, knock->sandbox->id.text, here);

    if (integrator && !request->upgrade) {
        send_away(knock, integrator, json_bool(table.access, "meta_refresh"));
    } else if (table.console && page_is_navigation(request)) {
        g_autofree char *escaped = g_uri_escape_string(here, NULL, false);
        g_autofree char *login = g_strconcat(table.console_url, PREVIEW_LOGIN_PATH "?return=", escaped, NULL);

        send_away(knock, login, false);
    } else {
        refuse(knock, NULL);
    }
}

int64_t access_admit(const Knock *knock)
{
    const char *token = head_get(relay_request(knock->exchange), ACCESS_HEADER);
    g_autoptr(GError) error = NULL;
    PreviewDoor door = door_of(knock);
    int64_t ends_at = 0;

    if (token) {
        ends_at = preview_token_check(&door, token, now_ms(), &error);
        if (!ends_at)
            refuse(knock, error->message);
    } else if (may_use_cookie(knock)) {
        ends_at = check_cookies(knock);
        if (!ends_at)
            send_to_sign_in(knock);
    } else {
        refuse(knock, "the request comes from another origin");
    }
    return ends_at;
}

static void redirect(const Knock *knock, const char *headers, const char *url)
{
    g_autoptr(GString) all = g_string_new(headers);

    head_write(all, "Location", url);
    relay_reply(knock->exchange, HTTP_STATUS_FOUND, all->str, "");
}

/* `path` is NULL to stay. */
static void set_cookie(const Knock *knock, const char *token, const char *path)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GString) headers = g_string_new(REDIRECT_HEADERS);
    PreviewDoor door = door_of(knock);
    int64_t now = now_ms();
    g_autofree char *kept = preview_token_exchange(&door, token, now, &error);

    if (kept) {
        access_cookies_write(headers, kept, (preview_token_check(&door, kept, now, NULL) - now) / 1000 + 1,
                             knock->visitor->https);
    } else if (knock->sandbox->is_private && !check_cookies(knock)) {
        refuse(knock, error->message);
        return;
    }

    g_autofree char *location = path ? own_url(knock, path) : NULL;
    if (location)
        redirect(knock, headers->str, location);
    else
        relay_reply(knock->exchange, HTTP_STATUS_OK,
                    g_string_append(headers, "Content-Type: text/css\r\n")->str, "");
}

/* The app's service worker sees every navigation to its host, but not what another origin's page loads from
 * there. `token` has been verified, so it needs no escaping. */
static void send_entry_page(const Knock *knock, const char *origin, const char *token, const char *path)
{
    g_autoptr(GString) page = g_string_new(entry_html);
    g_autofree char *escaped = g_markup_escape_text(path, -1);

    g_string_replace(page, "{{origin}}", origin, 0);
    g_string_replace(page, "{{token}}", token, 0);
    g_string_replace(page, "{{path}}", escaped, 0);
    relay_reply(knock->exchange, HTTP_STATUS_OK,
                REDIRECT_HEADERS "Content-Type: text/html; charset=utf-8\r\n", page->str);
}

static void lead_to_preview(const Knock *knock, int port, const char *token, const char *path)
{
    g_autoptr(GError) error = NULL;
    PreviewDoor door = door_of(knock);

    door.port = port;

    /* With the token of an old tab's URL, a visitor may still have the cookie. */
    bool has_expired =
        !preview_token_check(&door, token, now_ms(), &error) && preview_token_check(&door, token, 0, NULL);
    g_autofree char *origin = hosts_preview_url(&table.hosts, door.sandbox_id, port);
    g_autofree char *escaped_token = g_uri_escape_string(token, NULL, false);
    g_autofree char *escaped_path = g_uri_escape_string(path, "/", false);
    g_autofree char *entry =
        g_strconcat(origin, PREVIEW_ENTRY_PATH "?token=", escaped_token, "&return=", escaped_path, NULL);
    g_autofree char *destination = g_strconcat(origin, path, NULL);

    if (error && !knock->sandbox->is_private)
        redirect(knock, REDIRECT_HEADERS, destination);
    else if (error && !has_expired)
        refuse(knock, error->message);
    else if (error || !page_is_navigation(relay_request(knock->exchange)))
        redirect(knock, REDIRECT_HEADERS, entry);
    else
        send_entry_page(knock, origin, token, path);
}

void access_answer_entry(const Knock *knock)
{
    const Head *request = relay_request(knock->exchange);
    const char *mark = strchr(request->target, '?');
    g_autoptr(GHashTable) query = g_uri_parse_params(mark ? mark + 1 : "", -1, "&", 0, NULL);
    const char *token = query ? g_hash_table_lookup(query, "token") : NULL;
    const char *path = token ? g_hash_table_lookup(query, "return") : NULL;
    g_autofree char *escaped = url_escape_strays(path ?: "/");
    guint64 port = 0;

    if (!token || *escaped != '/' || request->upgrade)
        page_refuse(knock->exchange, HTTP_STATUS_BAD_REQUEST, NULL,
                    "An entry URL needs a 'token', its 'return' must be a path, and it takes no WebSocket.");
    else if (knock->port != ENTRY_PORT)
        set_cookie(knock, token, g_hash_table_contains(query, "stay") ? NULL : escaped);
    else if (g_ascii_string_to_unsigned(g_hash_table_lookup(query, "port") ?: "", 10, 1, UINT16_MAX, &port,
                                        NULL))
        lead_to_preview(knock, (int)port, token, escaped);
    else
        page_refuse(knock->exchange, HTTP_STATUS_BAD_REQUEST, NULL,
                    "The entry URL's 'port' must be from 1 to 65535.");
}
