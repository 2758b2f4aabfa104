#include "gateway/preview_headers.h"

#include "gateway/access_headers.h"

/* An absolute http(s) URL, or one without a scheme, in pieces. */
typedef struct {
    bool https;
    const char *authority;
    size_t length; /* of the authority */
    size_t name_length;
    int port; /* 0 if it has none, -1 if that is not a number */
    const char *rest;
} Url;

static bool url_split(const char *text, Url *url)
{
    *url = (Url){.https = strncasecmp(text, "https:", 6) == 0};
    if (url->https || strncasecmp(text, "http:", 5) == 0)
        text = strchr(text, ':') + 1;
    if (!g_str_has_prefix(text, "//"))
        return false;
    url->authority = text + 2;
    url->name_length = url->length = strcspn(url->authority, "/?#");
    url->rest = url->authority + url->length;

    const char *colon = memrchr(url->authority, ':', url->length);
    if (colon && url->rest[-1] != ']') {
        char *end = NULL;
        gint64 port = g_ascii_strtoll(colon + 1, &end, 10);

        url->name_length = (size_t)(colon - url->authority);
        url->port = end == url->rest && port > 0 && port <= UINT16_MAX ? (int)port : -1;
    }
    return true;
}

static bool text_is(const char *text, size_t length, const char *expected)
{
    return expected && length == strlen(expected) && strncasecmp(text, expected, length) == 0;
}

/* Whether the URL names the sandbox as it looks from inside. */
static bool url_is_local(const PreviewView *view, const Url *url)
{
    const char *const names[] = {"localhost", "127.0.0.1", "0.0.0.0",
                                 "[::1]",     "[::]",      view->sandbox->address};

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (text_is(url->authority, url->name_length, names[i]))
            return true;
    return false;
}

static bool url_is_own(const PreviewView *view, const char *text, Url *url)
{
    return url_split(text, url) && text_is(url->authority, url->length, view->request->host) &&
           (url->https || !view->visitor->https);
}

/* A page on the visitor's own machine must not pass for the app's, which is at localhost too. */
static bool url_impersonates(const PreviewView *view, const char *text)
{
    Url url;

    return url_split(text, &url) && url.port == view->port->number && url_is_local(view, &url);
}

static void write_referer(const PreviewView *view, const Header *header, bool own, GString *out)
{
    Url url;

    if (own && url_is_own(view, header->value, &url))
        g_string_append_printf(out, "Referer: http://%s%s\r\n", view->port->host, url.rest);
    else if (!url_impersonates(view, header->value))
        head_copy(out, header);
}

static bool is_published(const PreviewView *view)
{
    return json_item(view->sandbox->message, "site");
}

void preview_headers_request(const PreviewView *view, GString *out)
{
    const Head *request = view->request;
    const char *origin = head_get(request, "origin");
    /* Frameworks compare Origin with Host or with X-Forwarded-Host, so for the page's own requests all agree.
     */
    bool own = !is_published(view) && origin && url_is_own(view, origin, &(Url){0});

    head_write_request_line(out, request->method, request->target);
    head_write(out, "Host", is_published(view) ? request->host : view->port->host);
    for (size_t i = 0; i < request->count; i++) {
        const Header *header = &request->headers[i];

        if (header_is(header, "origin") && own && header->value == origin)
            g_string_append_printf(out, "Origin: http://%s\r\n", view->port->host);
        else if (header_is(header, "origin") && url_impersonates(view, header->value))
            head_write(out, "Origin", "null");
        else if (header_is(header, "referer"))
            write_referer(view, header, own, out);
        else if (!visitor_is_claim(header) && !header_is(header, "proxy"))
            access_copy_header(out, header);
    }
    head_write(out, "X-Forwarded-For", view->visitor->ip);
    head_write(out, "X-Forwarded-Host", own ? view->port->host : request->host);
    head_write(out, "X-Forwarded-Proto", view->visitor->https && !own ? "https" : "http");
}

static void write_location(const PreviewView *view, const Header *header, GString *out)
{
    const char *host = view->request->host;
    const char *scheme = view->visitor->https ? "https" : "http";
    Url url;

    if (!url_split(header->value, &url)) {
        head_copy(out, header);
        return;
    }

    bool local = url_is_local(view, &url);
    bool named =
        url.name_length == strcspn(host, ":") && strncasecmp(url.authority, host, url.name_length) == 0;

    if (((local || named) && url.port == view->port->number) ||
        ((local || (named && !url.https)) && !url.port)) {
        g_string_append_printf(out, "%s: %s://%s%s\r\n", header->name, scheme, host, url.rest);
    } else if (local && sandbox_entry_exposes(view->sandbox, url.port)) { /* a release has no other port */
        const char *digits = host + strlen("s--") + ID_LENGTH;

        g_string_append_printf(out, "%s: %s://%.*s%d%s%s\r\n", header->name, scheme, (int)(digits - host),
                               host, url.port, digits + strspn(digits, "0123456789"), url.rest);
    } else {
        head_copy(out, header);
    }
}

static const char *skip_blanks(const char *text)
{
    return text + strspn(text, " \t");
}

/* With a Domain, a cookie would be refused (localhost) or would reach other previews and the console. */
static void write_cookie(const Header *header, GString *out)
{
    if (access_cookie_is_ours(header->value))
        return;

    g_auto(GStrv) parts = g_strsplit(header->value, ";", -1);

    g_string_append_printf(out, "%s: ", header->name);
    for (int i = 0; parts[i]; i++) {
        const char *name = skip_blanks(parts[i]);

        if (i == 0 || !text_is(name, strcspn(name, "= \t"), "domain"))
            g_string_append_printf(out, "%s%s", i ? ";" : "", parts[i]);
    }
    g_string_append(out, "\r\n");
}

/* Adds the console to those who may frame the page. Beside another source, 'none' is ignored. */
static void write_security_policy(const Header *header, GString *out)
{
    g_string_append_printf(out, "%s: ", header->name);
    for (const char *next = header->value; *next;) {
        const char *name = skip_blanks(next);
        size_t length = strcspn(next, ";,");

        g_string_append_len(out, next, (gssize)length);
        if (text_is(name, strcspn(name, " \t;,"), "frame-ancestors"))
            g_string_append_printf(out, " %s", table.console_url);
        next += length;
        if (*next)
            g_string_append_c(out, *next++);
    }
    g_string_append(out, "\r\n");
}

/* Browsers clear the cookies of the whole registered domain, the console's among them. */
static bool clears_cookies(const Header *header)
{
    return header_is(header, "clear-site-data") &&
           (strcasestr(header->value, "cookies") || strchr(header->value, '*'));
}

/* Keeps a private answer from shared caches, and from other origins' pages, through the browser's cache too.
 */
static const char PRIVATE_HEADERS[] = "Cache-Control: private\r\nVary: Origin\r\n"
                                      "Cross-Origin-Resource-Policy: same-origin\r\n";

static bool is_dropped(const PreviewView *view, const Header *header)
{
    /* The console frames previews; a published app keeps its own protection. */
    return (header_is(header, "x-frame-options") && !is_published(view)) || clears_cookies(header) ||
           (view->sandbox->is_private && header_is(header, "cross-origin-resource-policy"));
}

void preview_headers_response(const PreviewView *view, const Head *response, GString *out)
{
    for (size_t i = 0; i < response->count; i++) {
        const Header *header = &response->headers[i];

        if (header_is(header, "location") || header_is(header, "content-location"))
            write_location(view, header, out);
        else if (header_is(header, "set-cookie"))
            write_cookie(header, out);
        else if (header_is(header, "content-security-policy"))
            write_security_policy(header, out);
        else if (!is_dropped(view, header))
            head_copy(out, header);
    }
    if (view->sandbox->is_private)
        g_string_append(out, PRIVATE_HEADERS);
}
