/* A request names its host in one of three ways: as a CONNECT, in an absolute URL, or by the tunnel that it
 * came through. A tunnel's first bytes decide what becomes of it. Plain HTTP is read request by request, and
 * so is TLS to a host that a secret is bound to; the rest passes as it is. */
#include "gateway/proxy.h"

#include "gateway/hello.h"
#include "gateway/refusals.h"
#include "gateway/scrub.h"
#include "gateway/share.h"
#include "gateway/swap.h"
#include "lib/host_pattern.h"
#include "lib/reach.h"

#define CONNECT_TIMEOUT_S 10.0
#define HTTP_PORT 80
#define HTTPS_PORT 443
#define PLAIN_SCHEME "http://"

typedef struct {
    Sandbox *sandbox;
    char *host; /* normalized */
    int port;
    bool tls;       /* we speak it to the host */
    RelayPool pool; /* used if this is a tunnel's */
} Destination;

/* One exchange. */
typedef struct {
    Exchange *exchange;
    Destination *to;
    GList link;
    GString *head;   /* the request as the host gets it; NULL for a CONNECT */
    GPtrArray *used; /* the names of the secrets in it */
    Scrub *scrub;    /* NULL unless a secret is bound to the host */
} Passage;

static Share places;

static void destination_clear(void *data)
{
    Destination *to = data;

    relay_pool_clear(&to->pool);
    sandbox_entry_unref(to->sandbox);
    g_free(to->host);
}

static void destination_unref(void *to)
{
    g_rc_box_release_full(to, destination_clear);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Destination, destination_unref)

/* Reads "host" or "host:port"; NULL if it is not that. *port is left alone if there is none. */
static char *read_authority(const char *text, size_t length, int *port)
{
    g_autofree char *url = g_strdup_printf("//%.*s", (int)length, text);
    g_autofree char *user = NULL;
    g_autofree char *host = NULL;
    int given = -1;

    if (strcspn(text, "/?#%") < length ||
        !g_uri_split(url, G_URI_FLAGS_ENCODED, NULL, &user, &host, &given, NULL, NULL, NULL, NULL) || user ||
        !host)
        return NULL;
    *port = given < 0 ? *port : given;
    return *port ? host_normalize(host) : NULL;
}

static Destination *destination_new(Sandbox *sandbox, const char *authority, size_t length, int port)
{
    char *host = read_authority(authority, length, &port);
    Destination *to = host ? g_rc_box_new(Destination) : NULL;

    if (to)
        *to = (Destination){.sandbox = sandbox_entry_ref(sandbox), .host = host, .port = port};
    return to;
}

static bool has_mode(const Sandbox *sandbox, const char *mode)
{
    return str_equal(json_string(json_item(sandbox->message, "egress"), "mode"), mode);
}

static bool is_allowed(const Destination *to)
{
    const cJSON *allow = json_item(json_item(to->sandbox->message, "egress"), "allow");

    return !to->sandbox->removed && (has_mode(to->sandbox, "public") ||
                                     (has_mode(to->sandbox, "allowlist") && host_matches(allow, to->host)));
}

static const cJSON *secrets_of(const Destination *to)
{
    return json_item(to->sandbox->message, "secrets");
}

static bool allows_address(const Address *address)
{
    return reach_allows_sandbox(address, &table.reach);
}

G_GNUC_PRINTF(3, 4) static void answer(Exchange *exchange, int status, const char *format, ...)
{
    g_autoptr(GString) body = g_string_new("sandboxd: ");
    va_list arguments;

    va_start(arguments, format);
    g_string_append_vprintf(body, format, arguments);
    va_end(arguments);
    g_string_append(body, ".\n");
    relay_reply(exchange, status, "Content-Type: text/plain\r\n", body->str);
}

/* Inside a tunnel, the answer becomes a closed connection. */
static void refuse(Exchange *exchange, const Destination *to, const char *reason, const char *predicate)
{
    refusals_note(to->sandbox, to->host, to->port, reason);
    answer(exchange, HTTP_STATUS_FORBIDDEN, "%s %s", to->host, predicate);
}

static void write_request(void *data, const Head *request, GString *out)
{
    const GString *head = ((Passage *)data)->head;

    g_string_append_len(out, head->str, (gssize)head->len);
}

static void on_response(void *data, const Head *response)
{
    Passage *passage = data;
    g_autoptr(GError) error = NULL;

    if (passage->scrub && !scrub_begin(passage->scrub, passage->exchange, response, &error))
        answer(passage->exchange, HTTP_STATUS_BAD_GATEWAY, "%s %s", passage->to->host, error->message);
}

static void write_response(void *data, const Head *response, GString *out)
{
    const Passage *passage = data;

    for (size_t i = 0; i < response->count; i++)
        if (passage->scrub)
            scrub_header(passage->scrub, &response->headers[i], out);
        else
            head_copy(out, &response->headers[i]);
}

static void filter_response(void *data, const char *bytes, size_t length, GString *out)
{
    const Passage *passage = data;

    if (!passage->scrub)
        g_string_append_len(out, bytes, (gssize)length);
    else if (!scrub_body(passage->scrub, bytes, length, out))
        relay_abort(passage->exchange);
}

static void forward(const Passage *passage)
{
    Destination *to = passage->to;
    RelayPool *pool = relay_context(passage->exchange) ? &to->pool : NULL;

    if (!pool || !relay_reuse(passage->exchange, pool))
        relay_forward(passage->exchange,
                      &(RelayTarget){.host = to->host,
                                     .port = to->port,
                                     .tls = to->tls,
                                     .allow_address = allows_address,
                                     .owner = to->sandbox->tenant,
                                     .timeout_s = CONNECT_TIMEOUT_S},
                      pool);
}

static void on_failure(void *data, RelayFailure failure, const GError *error)
{
    const Passage *passage = data;

    if (failure == RELAY_STALE)
        forward(passage);
    else if (failure == RELAY_FORBIDDEN)
        refuse(passage->exchange, passage->to, "private_address",
               "has an address that is closed to sandboxes");
    else
        answer(passage->exchange,
               failure == RELAY_TIMEOUT ? HTTP_STATUS_GATEWAY_TIMEOUT : HTTP_STATUS_BAD_GATEWAY,
               "%s port %d failed: %s", passage->to->host, passage->to->port, error->message);
}

static void on_end(void *data)
{
    Passage *passage = data;

    share_return(&places, passage->to->sandbox->tenant);
    g_queue_unlink(&passage->to->sandbox->passages, &passage->link);
    destination_unref(passage->to);
    if (passage->head)
        g_string_free(passage->head, true);
    g_ptr_array_unref(passage->used);
    g_clear_pointer(&passage->scrub, scrub_free);
    g_free(passage);
}

static bool unwrap(const Passage *passage, bool tls)
{
    passage->to->tls = tls;
    relay_unwrap(passage->exchange, tls ? authority_impersonate(table.authority, passage->to->host) : NULL,
                 g_rc_box_acquire(passage->to), destination_unref);
    return false;
}

/* Many sites share an address, so the name that the client asks the server for must be the allowed one. */
static bool screen_tunnel(void *data, const char *bytes, size_t length)
{
    const Passage *passage = data;
    const Destination *to = passage->to;
    bool bound = swap_binds(secrets_of(to), to->host);
    bool web = to->port == HTTP_PORT || to->port == HTTPS_PORT;
    g_autofree char *name = NULL;

    if (!bound && has_mode(to->sandbox, "public"))
        return true;

    HelloKind kind = hello_read(bytes, length, &name);
    if (kind == HELLO_PARTIAL)
        return false;
    if (kind == HELLO_HTTP || (kind == HELLO_OTHER && web))
        return unwrap(passage, false);
    if (kind == HELLO_OTHER)
        return true;
    if (kind == HELLO_BROKEN ||
        (name ? !str_equal(name, to->host) : web && !address_from_ip(to->host, 0, &(Address){0}))) {
        refuse(passage->exchange, to, "name_mismatch", "is not the name in the TLS handshake");
        return false;
    }
    return bound && table.authority ? unwrap(passage, true) : true;
}

/* NULL if the request has been answered. */
static Passage *admit(Exchange *exchange, Destination *to, const RelayHandler *handler)
{
    if (!is_allowed(to)) {
        refuse(exchange, to, "not_allowed",
               has_mode(to->sandbox, "allowlist") ? "is not on this sandbox's allow-list"
                                                  : "is closed, as this sandbox's egress mode is 'none'");
        return NULL;
    }
    if (!share_take(&places, to->sandbox->tenant)) {
        answer(exchange, HTTP_STATUS_TOO_MANY_REQUESTS,
               "this tenant has too many connections through the proxy");
        return NULL;
    }

    Passage *passage = g_new(Passage, 1);
    *passage = (Passage){.exchange = exchange,
                         .to = g_rc_box_acquire(to),
                         .link.data = passage,
                         .used = g_ptr_array_new_with_free_func(g_free)};
    g_queue_push_tail_link(&to->sandbox->passages, &passage->link);
    relay_attach(exchange, handler, passage);
    return passage;
}

static void open_tunnel(Exchange *exchange, Destination *to)
{
    static const RelayHandler HANDLER = {
        .on_failure = on_failure, .on_end = on_end, .screen_tunnel = screen_tunnel};
    const Passage *passage = admit(exchange, to, &HANDLER);

    if (passage)
        forward(passage);
}

static bool names_destination(const Head *request, const Destination *to)
{
    g_autofree char *host = read_authority(request->host, strlen(request->host), &(int){to->port});

    return str_equal(host, to->host);
}

static void pass_request(Exchange *exchange, Destination *to, const char *target)
{
    static const RelayHandler HANDLER = {.write_request = write_request,
                                         .write_response = write_response,
                                         .on_failure = on_failure,
                                         .on_end = on_end,
                                         .filter_response = filter_response,
                                         .on_response = on_response};
    Head request = *relay_request(exchange);
    Passage *passage = admit(exchange, to, &HANDLER);
    g_autoptr(GError) error = NULL;

    if (!passage)
        return;
    if (!names_destination(&request, to)) {
        refuse(exchange, to, "name_mismatch", "is not the name in the request's Host header");
        return;
    }
    request.target = target;
    passage->head = g_string_new(NULL);
    passage->scrub = swap_binds(secrets_of(to), to->host) ? scrub_new() : NULL;

    Swap swap = {secrets_of(to), to->host, to->tls, passage->scrub, passage->used};
    if (swap_write_request(&swap, &request, passage->head, &error))
        forward(passage);
    else
        answer(exchange, HTTP_STATUS_FORBIDDEN, "%s", error->message);
}

void proxy_route(Sandbox *sandbox, Exchange *exchange, const Head *request)
{
    Destination *tunnel = relay_context(exchange);
    const char *target = request->target;
    g_autoptr(Destination) to = NULL;

    if (!sandbox) {
        answer(exchange, HTTP_STATUS_FORBIDDEN, "only sandboxes may use this proxy");
    } else if (str_equal(request->method, "CONNECT")) {
        to = tunnel ? NULL : destination_new(sandbox, target, strlen(target), 0);
        if (to)
            open_tunnel(exchange, to);
        else
            answer(exchange, HTTP_STATUS_BAD_REQUEST, "CONNECT needs a host and a port, and does not nest");
    } else if (tunnel && *target == '/') {
        pass_request(exchange, tunnel, target);
    } else if (!tunnel && strncasecmp(target, PLAIN_SCHEME, strlen(PLAIN_SCHEME)) == 0) {
        const char *authority = target + strlen(PLAIN_SCHEME);
        const char *rest = authority + strcspn(authority, "/?");
        g_autofree char *path = g_strconcat(*rest == '/' ? "" : "/", rest, NULL);

        to = destination_new(sandbox, authority, (size_t)(rest - authority), HTTP_PORT);
        if (to)
            pass_request(exchange, to, path);
        else
            answer(exchange, HTTP_STATUS_BAD_REQUEST, "the URL has no valid host");
    } else {
        answer(exchange, HTTP_STATUS_BAD_REQUEST, "the proxy takes http:// URLs, and CONNECT for the rest");
    }
}

static bool may_go_on(const Passage *passage)
{
    for (unsigned i = 0; i < passage->used->len; i++) {
        const cJSON *secret = json_item(secrets_of(passage->to), passage->used->pdata[i]);

        if (!host_matches(json_item(secret, "hosts"), passage->to->host))
            return false;
    }
    return is_allowed(passage->to);
}

void proxy_review(Sandbox *sandbox)
{
    for (GList *link = sandbox->passages.head; link; link = link->next)
        if (!may_go_on(link->data))
            relay_abort(((Passage *)link->data)->exchange);
}

void proxy_set_capacity(unsigned count)
{
    places.free = count;
}
