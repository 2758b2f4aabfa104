#include "api/caller.h"

#include "core/origins.h"
#include "core/passes.h"

#define COOKIE "sbx_session"
/* Browsers let no other host set a cookie with this prefix. It needs https. */
#define SECURE_COOKIE "__Host-" COOKIE
#define MAX_COOKIES_TRIED 16

const char *const CALLER_PARAMETERS[] = {"access_token", "login_id", "as_tenant", NULL};

typedef struct {
    const char *authorization;
    const char *access_token;
    const char *cookies;
    const char *login_id;
    bool https;
} Shown;

static bool is_https(const char *forwarded_proto)
{
    return forwarded_proto && g_ascii_strcasecmp(forwarded_proto, "https") == 0;
}

static bool request_is_https(Request *req)
{
    return is_https(request_header(req, "x-forwarded-proto"));
}

/* Over plain http, a preview's script can add a cookie of the same name for the parent domain, to have the
 * visitor work in the account of the preview's owner. So a page names the login that it made; without that
 * name, two cookies are ambiguous and count as none. */
static Principal *find_login(const Shown *shown)
{
    const char *prefix = shown->https ? SECURE_COOKIE "=" : COOKIE "=";
    g_auto(GStrv) cookies = g_strsplit(shown->cookies ? shown->cookies : "", ";", -1);
    const char *secrets[MAX_COOKIES_TRIED];
    int count = 0;

    for (char **cookie = cookies; *cookie && count < MAX_COOKIES_TRIED; cookie++)
        if (g_str_has_prefix(g_strstrip(*cookie), prefix))
            secrets[count++] = *cookie + strlen(prefix);
    for (int i = 0; i < count && (shown->login_id || count == 1); i++) {
        g_autoptr(Principal) principal = auth_identify(secrets[i], NULL);

        if (principal && principal->kind == PASS_LOGIN &&
            (!shown->login_id || str_equal(shown->login_id, principal->pass_id)))
            return g_steal_pointer(&principal);
    }
    return NULL;
}

static const char *bearer_of(const char *authorization)
{
    if (!authorization || g_ascii_strncasecmp(authorization, "Bearer ", 7) != 0)
        return NULL;
    return authorization + 7 + strspn(authorization + 7, " ");
}

static Principal *identify(const Shown *shown, GError **error)
{
    const char *secret = shown->access_token ? shown->access_token : bearer_of(shown->authorization);
    bool is_token = secret && g_str_has_prefix(secret, TOKEN_PREFIX);
    /* A token comes from another site's page, beside which the browser may send a cookie. */
    g_autoptr(Principal) principal = is_token ? NULL : find_login(shown);

    if (shown->access_token && !is_token)
        return FAIL_NULL(error, ERROR_INVALID,
                         "'access_token' takes only a sandbox's token, as URLs get logged");
    if (principal)
        return g_steal_pointer(&principal);
    principal = auth_identify(secret, auth_enabled() ? error : NULL);
    if (principal && principal->kind == PASS_LOGIN)
        return FAIL_NULL(error, ERROR_UNAUTHORIZED, "unauthorized");
    return principal || auth_enabled() ? g_steal_pointer(&principal) : auth_local_operator();
}

/* A name that someone else controls could be made to resolve to this host. */
static bool host_is_ours(const char *host)
{
    HostKind kind = hosts_match(&config.hosts, host, strlen(host), &(Id){0}, &(int){0});
    bool bracketed = *host == '[';
    g_autofree char *name = g_strndup(host + bracketed, strcspn(host + bracketed, bracketed ? "]" : ":"));

    return kind == HOST_API || kind == HOST_CONSOLE || g_ascii_strcasecmp(name, "localhost") == 0 ||
           address_from_ip(name, 0, &(Address){0});
}

static bool url_is_own(Request *req, const char *url, const char *host)
{
    const char *authority = strstr(url, "://");

    if (!authority || (request_is_https(req) && !g_str_has_prefix(url, "https:")))
        return false;
    authority += strlen("://");
    return strcspn(authority, "/") == strlen(host) && g_ascii_strncasecmp(authority, host, strlen(host)) == 0;
}

bool caller_check_own_page(Request *req, GError **error)
{
    const char *host = request_header(req, "host");
    const char *origin = request_header(req, "origin");
    const char *site = request_header(req, "sec-fetch-site");
    /* A plain GET has no Origin, and browsers send Sec-Fetch-Site only to https and localhost. */
    const char *page = origin ? origin : request_header(req, "referer");

    if (!host || !host_is_ours(host))
        return FAIL(error, ERROR_FORBIDDEN, "the Host must be %s, %s, localhost or an IP address",
                    config.hosts.console, config.hosts.api);
    if ((page && !url_is_own(req, page, host)) ||
        (site && !str_equal(site, "same-origin") && !str_equal(site, "none")))
        return FAIL(error, ERROR_FORBIDDEN, "the request comes from another origin");
    return true;
}

/* A tunnel or proxy on this host makes a loopback bind public. */
static bool is_local(Request *req)
{
    Address client;

    return address_from_ip(request_client_ip(req), 0, &client) && address_is_loopback(&client);
}

static bool check_way_in(Request *req, const Principal *principal, GError **error)
{
    const char *origin = request_header(req, "origin");

    if (principal->kind == PASS_TOKEN)
        return request_is_same_origin(req) || origins_allow(principal->tenant, origin) ||
               FAIL(error, ERROR_FORBIDDEN, "the request's origin is not among the tenant's cors_origins");
    if (principal->kind != PASS_LOGIN && principal->kind != PASS_AUTH_OFF)
        return true;
    if (principal->kind == PASS_AUTH_OFF && !is_local(req))
        return FAIL(error, ERROR_UNAUTHORIZED, "unauthorized");
    /* Covers what carries no sign of its origin: a script or an image on a preview's page. */
    request_add_header(req, "cross-origin-resource-policy", "same-origin");
    return caller_check_own_page(req, error);
}

static const char *header_or_query(Request *req, const char *header, const char *parameter)
{
    const char *value = request_header(req, header);

    return value ? value : request_query(req, parameter);
}

Principal *caller_identify(Request *req, GError **error)
{
    Shown shown = {.authorization = request_header(req, "authorization"),
                   .access_token = request_query(req, "access_token"),
                   .cookies = request_header(req, "cookie"),
                   .login_id = header_or_query(req, "x-sandboxd-login", "login_id"),
                   .https = request_is_https(req)};
    g_autoptr(Principal) principal = identify(&shown, error);

    if (!principal || !check_way_in(req, principal, error) ||
        !auth_admit(principal, header_or_query(req, "x-sandboxd-tenant", "as_tenant"), error))
        return NULL;
    return g_steal_pointer(&principal);
}

Principal *caller_identify_visitor(Request *req)
{
    const char *host = request_header(req, "host");
    g_autoptr(Principal) principal =
        identify(&(Shown){.cookies = request_header(req, "cookie"), .https = request_is_https(req)}, NULL);

    if (!principal || !host || !host_is_ours(host) || (principal->kind == PASS_AUTH_OFF && !is_local(req)))
        return NULL;
    return auth_admit(principal, NULL, NULL) ? g_steal_pointer(&principal) : NULL;
}

Principal *caller_vouch(const Head *head, GError **error)
{
    const char *query = strchr(head->target, '?');
    g_autoptr(GHashTable) parameters = query ? g_uri_parse_params(query + 1, -1, "&", 0, NULL) : NULL;
    Shown shown = {.authorization = head_get(head, "authorization"),
                   .access_token = parameters ? g_hash_table_lookup(parameters, "access_token") : NULL,
                   .cookies = head_get(head, "cookie"),
                   .login_id = head_get(head, "x-sandboxd-login"),
                   .https = is_https(head_get(head, "x-forwarded-proto"))};
    g_autoptr(Principal) principal = identify(&shown, error);

    return principal && auth_admit(principal, NULL, error) ? g_steal_pointer(&principal) : NULL;
}

void caller_set_cookie(Request *req, const char *secret)
{
    bool https = request_is_https(req);
    g_autofree char *cookie =
        g_strdup_printf("%s=%s; Path=/; Max-Age=%d; HttpOnly; SameSite=Lax%s", https ? SECURE_COOKIE : COOKIE,
                        secret ? secret : "", secret ? LOGIN_LIFETIME_S : 0, https ? "; Secure" : "");

    request_add_header(req, "set-cookie", cookie);
}
