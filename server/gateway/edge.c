#include "gateway/edge.h"

#include "gateway/control.h"
#include "gateway/hold.h"
#include "gateway/pages.h"
#include "gateway/preview.h"
#include "gateway/sites.h"
#include "lib/forwarded.h"

static Waiters configured;

/* The host is written into redirects, so nothing but a port may follow its name. */
static bool port_is_plain(const char *host)
{
    const char *colon = strchr(host, ':');

    return !colon || !colon[1 + strspn(colon + 1, "0123456789")];
}

/* A CONNECT would open a tunnel past the header policy. */
static bool asks_for_path(const Head *request)
{
    if (str_equal(request->target, "*"))
        return str_equal(request->method, "OPTIONS");
    return request->target[0] == '/' && !str_equal(request->method, "CONNECT");
}

static void route(Exchange *exchange, const Head *request, bool trusted, RouteFn *again)
{
    HostKind kind = HOST_OTHER;
    int port = 0;
    Id id;

    if (table.configured && port_is_plain(request->host)) {
        kind = hosts_match(&table.hosts, request->host, strlen(request->host), &id, &port);
        if (kind == HOST_OTHER && sites_find(request->host, &id, &port))
            kind = HOST_PREVIEW;
    }

    if (kind == HOST_OTHER && str_equal(request->target, "/healthz") &&
        !g_str_has_prefix(request->host, "s-") && !g_str_has_prefix(request->host, "app-")) {
        relay_reply(exchange, table.synced ? 200 : 503, "Content-Type: text/plain\r\n",
                    table.synced ? "ok\n" : "waiting for the control plane\n");
    } else if (!table.configured || (kind == HOST_OTHER && !table.synced)) {
        hold_until(&configured, exchange, again);
    } else if (!asks_for_path(request)) {
        page_refuse(exchange, 400, NULL, "The request's target must be a path.");
    } else if (kind == HOST_OTHER || (kind == HOST_CONSOLE && !table.console)) {
        page_refuse(exchange, 404, "not_found", "Nothing is served at this host name.");
    } else {
        Visitor visitor = visitor_identify(request, relay_peer(exchange)->ip, trusted);

        /* An outside proxy that ends TLS may say nothing of it, and Traefik would not believe it. */
        visitor.https |= str_equal(table.hosts.scheme, "https");
        if (kind == HOST_PREVIEW || kind == HOST_ENTRY)
            preview_route(exchange, &visitor, &id, port);
        else
            control_route(exchange, &visitor);
    }
}

void edge_route_from_traefik(void *data, Exchange *exchange, const Head *request)
{
    route(exchange, request, true, edge_route_from_traefik);
}

void edge_route_from_anyone(void *data, Exchange *exchange, const Head *request)
{
    bool trusted =
        forwarded_trusts(&relay_peer(exchange)->address, (const char *const *)table.trusted_proxies);

    route(exchange, request, trusted, edge_route_from_anyone);
}

void edge_release(void)
{
    waiters_finish(&configured, NULL);
}
