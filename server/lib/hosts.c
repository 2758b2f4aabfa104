#include "lib/hosts.h"

#include "lib/env.h"

#include <string.h>

#define MAX_HOST_BYTES 253
/* A DNS label holds 63 bytes, of which "s-<id>-<port>--" takes up to 36. */
#define MAX_TAG_BYTES 27
#define NAME_PATTERN "^[a-z0-9]([a-z0-9-]*[a-z0-9])?(\\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*$"

static const char *intern(char *owned)
{
    g_autofree char *text = owned;

    return g_intern_string(text);
}

static bool read_name(const char *variable, const char *pattern, size_t max_bytes, const char *expected,
                      const char **out, GError **error)
{
    const char *value = env_string(variable, NULL);

    if (!value)
        return true;
    *out = intern(g_ascii_strdown(value, -1));
    if (strlen(value) > max_bytes || !g_regex_match_simple(pattern, *out, G_REGEX_DOLLAR_ENDONLY, 0))
        return FAIL(error, ERROR_INVALID, "%s is '%s'; it must be %s", variable, value, expected);
    return true;
}

bool hosts_from_env(Hosts *out, GError **error)
{
    static const char *const STYLES[] = {"nested", "flat", NULL};
    static const char *const SCHEMES[] = {"http", "https", NULL};
    const char *a_host = "a host name with no scheme, port or path, such as example.com";
    int64_t port = 80;
    int style = 0;
    int scheme = -1;

    *out = (Hosts){.domain = "localhost", .tag = "", .entrypoint = "web"};
    if (!read_name("PREVIEW_DOMAIN", NAME_PATTERN, 180, a_host, &out->domain, error) ||
        !read_name("CONSOLE_HOST", NAME_PATTERN, MAX_HOST_BYTES, a_host, &out->console, error) ||
        !read_name("PREVIEW_HOST_TAG", "^[a-z0-9][a-z0-9-]*$", MAX_TAG_BYTES,
                   "up to 27 letters, digits and dashes, so that a preview's name fits a DNS label",
                   &out->tag, error) ||
        !read_name("PREVIEW_ENTRYPOINT", "^[a-z0-9_-]+$", 64, "a Traefik entry point's name",
                   &out->entrypoint, error) ||
        !env_read_choice("PREVIEW_HOST_STYLE", STYLES, &style, error) ||
        !env_read_choice("PREVIEW_URL_SCHEME", SCHEMES, &scheme, error) ||
        !env_read_bool("PREVIEW_TLS", &out->tls, error) ||
        !env_read_int("HTTP_PORT", 1, UINT16_MAX, &port, error))
        return false;
    out->flat = style == 1;
    if (*out->tag && !out->flat)
        return FAIL(error, ERROR_INVALID, "PREVIEW_HOST_TAG needs PREVIEW_HOST_STYLE=flat");

    bool https = scheme < 0 ? out->tls : scheme == 1;
    const char *dashes = *out->tag ? "--" : "";

    out->preview_suffix =
        intern(g_strconcat(dashes, out->tag, out->flat ? "." : ".preview.", out->domain, NULL));
    out->api = intern(g_strconcat("api", out->preview_suffix, NULL));
    if (!out->console)
        out->console = intern(g_strconcat("console", dashes, out->tag, ".", out->domain, NULL));
    out->scheme = SCHEMES[https];
    out->port = (int)port;
    out->url_port = https || port == 80 ? "" : intern(g_strdup_printf(":%d", out->port));
    return true;
}

static const struct {
    const char *key;
    size_t offset;
} STRINGS[] = {
    {"domain", offsetof(Hosts, domain)},
    {"tag", offsetof(Hosts, tag)},
    {"preview_suffix", offsetof(Hosts, preview_suffix)},
    {"api", offsetof(Hosts, api)},
    {"console", offsetof(Hosts, console)},
    {"scheme", offsetof(Hosts, scheme)},
    {"url_port", offsetof(Hosts, url_port)},
    {"entrypoint", offsetof(Hosts, entrypoint)},
};

cJSON *hosts_to_json(const Hosts *hosts)
{
    cJSON *json = cJSON_CreateObject();

    for (size_t i = 0; i < G_N_ELEMENTS(STRINGS); i++)
        json_add_string(json, STRINGS[i].key, G_STRUCT_MEMBER(const char *, hosts, STRINGS[i].offset));
    json_add_bool(json, "flat", hosts->flat);
    json_add_bool(json, "tls", hosts->tls);
    json_add_int(json, "port", hosts->port);
    return json;
}

bool hosts_from_json(const cJSON *json, Hosts *out)
{
    Hosts hosts = {
        .flat = json_bool(json, "flat"), .tls = json_bool(json, "tls"), .port = (int)json_int(json, "port")};

    for (size_t i = 0; i < G_N_ELEMENTS(STRINGS); i++) {
        const char *value = json_string(json, STRINGS[i].key);

        if (!value)
            return false;
        G_STRUCT_MEMBER(const char *, &hosts, STRINGS[i].offset) = g_intern_string(value);
    }
    *out = hosts;
    return true;
}

static bool name_equal(const char *name, size_t length, const char *expected)
{
    return length == strlen(expected) && g_ascii_strncasecmp(name, expected, length) == 0;
}

HostKind hosts_match(const Hosts *hosts, const char *host, size_t length, Id *id, int *port)
{
    const char *colon = memchr(host, ':', length);
    size_t at = 2 + ID_LENGTH + 1;
    int number = 0;

    if (colon)
        length = (size_t)(colon - host);
    if (length && host[length - 1] == '.')
        length--;
    if (name_equal(host, length, hosts->api))
        return HOST_API;
    if (name_equal(host, length, hosts->console))
        return HOST_CONSOLE;
    if (length <= at || !name_equal(host, 2, "s-") || !id_parse(host + 2, ID_LENGTH, id) ||
        host[at - 1] != '-')
        return HOST_OTHER;
    if (host[at] == '0') {
        *port = ENTRY_PORT;
        return name_equal(host + at + 1, length - at - 1, hosts->preview_suffix) ? HOST_ENTRY : HOST_OTHER;
    }
    for (; at < length && g_ascii_isdigit(host[at]) && number <= UINT16_MAX; at++)
        number = number * 10 + (host[at] - '0');
    if (!number || number > UINT16_MAX || !name_equal(host + at, length - at, hosts->preview_suffix))
        return HOST_OTHER;
    *port = number;
    return HOST_PREVIEW;
}

char *hosts_url(const Hosts *hosts, const char *host)
{
    return g_strconcat(hosts->scheme, "://", host, hosts->url_port, NULL);
}

char *hosts_preview_url(const Hosts *hosts, const char *id, int port)
{
    g_autofree char *host = g_strdup_printf("s-%s-%d%s", id, port, hosts->preview_suffix);

    return hosts_url(hosts, host);
}

char *hosts_preview_rule(const Hosts *hosts, const char *id)
{
    /* Traefik matches the host in lower case. */
    g_autofree char *lower = g_ascii_strdown(id ? id : "[0-9a-z]{26}", -1);
    g_autofree char *suffix = g_regex_escape_string(hosts->preview_suffix, -1);

    return g_strdup_printf("HostRegexp(`^s-%s-[0-9]+%s$`)", lower, suffix);
}

char *hosts_app_name(const Hosts *hosts, const char *id)
{
    g_autofree char *lower = g_ascii_strdown(id, -1);

    return g_strconcat("app-", lower, hosts->preview_suffix, NULL);
}

char *hosts_apps_rule(const Hosts *hosts)
{
    g_autofree char *suffix = g_regex_escape_string(hosts->preview_suffix, -1);

    return g_strdup_printf("HostRegexp(`^app-[0-9a-z]{26}%s$`)", suffix);
}
