#include "api/console.h"

#include "api/routes.h"

/* No segment begins with a dot, and nothing is escaped, so a path cannot leave the folder. */
#define FILE_PATTERN "^(/[\\w-][\\w.-]*)+$"
#define DEFAULT_TYPE "application/octet-stream"

static const Route CONSOLE_ROUTE = {"GET", "/", ACCESS_OPEN, NULL, 0};

static const char *content_type(const char *path)
{
    static const char *const TYPES[][2] = {
        {".html", "text/html; charset=utf-8"},
        {".js", "text/javascript; charset=utf-8"},
        {".css", "text/css; charset=utf-8"},
        {".webmanifest", "application/manifest+json"},
        {".svg", "image/svg+xml"},
        {".png", "image/png"},
        {".woff2", "font/woff2"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(TYPES); i++)
        if (g_str_has_suffix(path, TYPES[i][0]))
            return TYPES[i][1];
    return DEFAULT_TYPE;
}

/* The editor and the terminal write <style> elements; a style can load nothing from another host. */
static void add_policy(Request *req)
{
    g_autofree char *any_preview = g_strconcat("*", strchr(config.hosts.preview_suffix, '.'), NULL);
    g_autofree char *previews = hosts_url(&config.hosts, any_preview);
    g_autofree char *policy = g_strdup_printf(
        "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' blob: data:; "
        "frame-src 'self' %s; object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
        previews);

    request_add_header(req, "content-security-policy", policy);
    request_add_header(req, "cross-origin-opener-policy", "same-origin");
    request_add_header(req, "cross-origin-resource-policy", "same-origin");
    request_add_header(req, "referrer-policy", "same-origin");
}

static GMappedFile *map_file(const char *path, const char *suffix)
{
    g_autofree char *name = g_strconcat(CONSOLE_DIR, path, suffix, NULL);

    return g_mapped_file_new(name, false, NULL);
}

static bool send_file(Request *req, const char *path)
{
    const char *accepted = request_header(req, "accept-encoding") ?: "";
    bool takes_gzip = g_regex_match_simple("\\bgzip\\b(?!\\s*;\\s*q=0(\\.0*)?\\s*(,|$))", accepted, 0, 0);
    g_autoptr(GMappedFile) file = takes_gzip ? map_file(path, ".gz") : NULL;

    if (file)
        request_add_header(req, "content-encoding", "gzip");
    else
        file = map_file(path, "");
    if (!file)
        return false;

    /* The build names each asset by a hash of its content. */
    request_add_header(req, "cache-control",
                       g_str_has_prefix(path, "/assets/") ? "public, max-age=31536000, immutable"
                                                          : "no-cache");
    request_add_header(req, "vary", "accept-encoding");
    add_policy(req);
    req->route = &CONSOLE_ROUTE;
    return request_reply(req, 200, content_type(path), g_mapped_file_get_contents(file) ?: "",
                         g_mapped_file_get_length(file));
}

bool console_serve(Request *req)
{
    const char *host = request_header(req, "host") ?: "";
    const char *method = request_method(req);
    const char *path = request_path(req);

    if (!config.console || !(str_equal(method, "GET") || str_equal(method, "HEAD")) ||
        hosts_match(&config.hosts, host, strlen(host), &(Id){0}, &(int){0}) != HOST_CONSOLE ||
        g_str_has_prefix(path, "/v1/"))
        return false;
    /* The page finds its own screen by the path. */
    if (!strchr(path, '.'))
        return send_file(req, "/index.html");
    return g_regex_match_simple(FILE_PATTERN, path, 0, 0) && send_file(req, path);
}
