#include "lib/relay_dial.h"

#include "lib/json.h"
#include "lib/work.h"

#include <errno.h>
#include <netdb.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#define MAX_ADDRESSES 8
#define MAX_LOOKUPS_PER_OWNER 4
#define MAX_REFUSAL_BYTES (4 * KIB)

typedef struct {
    Address items[MAX_ADDRESSES];
    int count;
} Addresses;

/* Dials share the lookup of a name, so a slow name server ties up one thread however often it is asked. */
typedef struct {
    char *host;
    bool tls;
    const void *owner;
    bool started;
    Addresses found;
    Waiters dials;
} Lookup;

typedef struct {
    Call call;
    RelayTarget target; /* owns its strings */
    Call *pending;
    Lookup *lookup;
    Addresses addresses;
    int tried;
    int fd;
    SSL *tls;
    ev_io watcher;
    RelaySocket *socket;
    Message answer;
    GString *refusal;
    RelayFailure failure;
    DialFn *done;
    void *data;
} Dial;

static GList *lookups;

static void try_next(Dial *dial);

/* Reading the system's certificates takes a megabyte and many milliseconds: the first lookup that needs them
 * does it, on its thread. */
static void *tls_context_new(void *unused)
{
    SSL_CTX *context = SSL_CTX_new(TLS_client_method());

    g_assert(context);
    SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
    SSL_CTX_set_default_verify_paths(context);
    SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_IGNORE_UNEXPECTED_EOF);
    SSL_CTX_set_mode(context, SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER | SSL_MODE_RELEASE_BUFFERS);
    return context;
}

static SSL_CTX *tls_context(void)
{
    static GOnce once = G_ONCE_INIT;

    return g_once(&once, tls_context_new, NULL);
}

static void end_attempt(Dial *dial)
{
    g_clear_pointer(&dial->pending, call_cancel);
    ev_io_stop(EV_DEFAULT, &dial->watcher);
    g_clear_pointer(&dial->tls, SSL_free);
    fd_clear(&dial->fd);
}

static void dial_free(Call *call)
{
    Dial *dial = (Dial *)call;

    end_attempt(dial);
    g_clear_pointer(&dial->socket, relay_socket_free);
    message_clear(&dial->answer);
    if (dial->refusal)
        g_string_free(dial->refusal, true);
    g_free((char *)dial->target.host);
    g_free((char *)dial->target.tunnel_request);
    g_free(dial);
}

static void succeed(Dial *dial)
{
    Dialled result = {.socket = g_steal_pointer(&dial->socket),
                      .tunnel_answer = dial->answer.has_head ? &dial->answer.head : NULL};

    dial->done(dial->data, &result, NULL);
    dial_free(&dial->call);
}

static void fail(Dial *dial, RelayFailure failure, GError *taken)
{
    g_autoptr(GError) error = taken;

    dial->done(dial->data, &(Dialled){.failure = failure}, error);
    dial_free(&dial->call);
}

static void on_refusal_bytes(void *data, const char *bytes, size_t length)
{
    g_string_append_len(data, bytes, (gssize)length);
}

static void on_tunnel_change(void *data)
{
    Dial *dial = data;
    Message *answer = &dial->answer;
    GString *in = dial->socket->in;
    GError *error = NULL;

    if ((!answer->has_head && !message_read_head(answer, in, &error)) ||
        (answer->has_head && !message_read_body(answer, in, on_refusal_bytes, dial->refusal, &error))) {
        fail(dial, RELAY_UNREACHABLE, error);
    } else if (answer->complete && answer->head.status == HTTP_STATUS_SWITCHING_PROTOCOLS) {
        succeed(dial);
    } else if (dial->refusal->len > MAX_REFUSAL_BYTES || (!answer->complete && dial->socket->ended)) {
        fail(dial, RELAY_UNREACHABLE, error_new(ERROR_UNAVAILABLE, "the tunnel gave no proper answer"));
    } else if (answer->complete) {
        g_autoptr(cJSON) body = json_parse_lossy(dial->refusal->str, dial->refusal->len, NULL);

        fail(dial, RELAY_DECLINED, error_from_json(answer->head.status, body));
    }
}

static void on_connected(Dial *dial)
{
    ev_io_stop(EV_DEFAULT, &dial->watcher);
    g_clear_pointer(&dial->pending, call_cancel);
    dial->socket = relay_socket_new(fd_steal(&dial->fd), g_steal_pointer(&dial->tls), on_tunnel_change, dial);
    if (!dial->target.tunnel_request) {
        succeed(dial);
        return;
    }
    dial->refusal = g_string_new(NULL);
    message_begin(&dial->answer, HTTP_RESPONSE, false);
    g_string_append(dial->socket->out, dial->target.tunnel_request);
    relay_socket_flush(dial->socket);
}

static void wait_for(Dial *dial, int events, void (*callback)(struct ev_loop *, ev_io *, int))
{
    ev_io_stop(EV_DEFAULT, &dial->watcher);
    ev_io_init(&dial->watcher, callback, dial->fd, events);
    ev_io_start(EV_DEFAULT, &dial->watcher);
}

static void on_handshake_step(struct ev_loop *loop, ev_io *watcher, int events)
{
    Dial *dial = watcher->data;
    int code = SSL_get_error(dial->tls, SSL_connect(dial->tls));

    if (code == SSL_ERROR_NONE) {
        on_connected(dial);
    } else if (code == SSL_ERROR_WANT_READ || code == SSL_ERROR_WANT_WRITE) {
        wait_for(dial, code == SSL_ERROR_WANT_READ ? EV_READ : EV_WRITE, on_handshake_step);
    } else {
        long verdict = SSL_get_verify_result(dial->tls);
        const char *cause = verdict != X509_V_OK ? X509_verify_cert_error_string(verdict)
                                                 : ERR_reason_error_string(ERR_peek_error());

        ERR_clear_error();
        fail(dial, RELAY_UNREACHABLE,
             error_new(ERROR_UNAVAILABLE, "TLS: %s", cause ? cause : "the connection closed"));
    }
}

static void start_tls(Dial *dial)
{
    const char *host = dial->target.host;
    bool named = !g_hostname_is_ip_address(host);

    dial->tls = SSL_new(tls_context());
    if (!dial->tls || !SSL_set_fd(dial->tls, dial->fd) || !SSL_set1_host(dial->tls, host) ||
        (named && !SSL_set_tlsext_host_name(dial->tls, host))) {
        ERR_clear_error();
        fail(dial, RELAY_UNREACHABLE, error_new(ERROR_UNAVAILABLE, "TLS: '%s' is not a usable name", host));
        return;
    }
    on_handshake_step(EV_DEFAULT, &dial->watcher, 0);
}

static void on_attempt_failed(void *data, const GError *error)
{
    Dial *dial = data;

    dial->pending = NULL;
    if (dial->tried < dial->addresses.count)
        try_next(dial);
    else
        fail(dial, dial->failure, error ? g_error_copy(error) : error_new(ERROR_UNAVAILABLE, "no answer"));
}

static void fail_attempt(Dial *dial, int number)
{
    end_attempt(dial);
    dial->failure = number == ECONNREFUSED ? RELAY_REFUSED : RELAY_UNREACHABLE;
    dial->pending =
        call_later(error_new(ERROR_UNAVAILABLE, "%s", g_strerror(number)), on_attempt_failed, dial);
}

static void on_connect_over(struct ev_loop *loop, ev_io *watcher, int events)
{
    Dial *dial = watcher->data;
    int number = 0;

    getsockopt(dial->fd, SOL_SOCKET, SO_ERROR, &number, &(socklen_t){sizeof number});
    if (number)
        fail_attempt(dial, number);
    else if (dial->target.tls)
        start_tls(dial);
    else
        on_connected(dial);
}

static void try_next(Dial *dial)
{
    end_attempt(dial);
    dial->fd = net_connect(&dial->addresses.items[dial->tried++], NULL);
    if (dial->fd < 0) {
        fail_attempt(dial, errno);
        return;
    }
    dial->failure = RELAY_UNREACHABLE;
    dial->pending = call_after(dial->target.timeout_s, on_attempt_failed, dial);
    wait_for(dial, EV_WRITE, on_connect_over);
}

static bool resolve(void *job, GError **error)
{
    Lookup *lookup = job;
    struct addrinfo *list = NULL;
    int code = getaddrinfo(lookup->host, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &list);

    if (code != 0)
        return FAIL(error, ERROR_UNAVAILABLE, "%s", gai_strerror(code));
    for (struct addrinfo *item = list; item && lookup->found.count < MAX_ADDRESSES; item = item->ai_next)
        memcpy(&lookup->found.items[lookup->found.count++], item->ai_addr, item->ai_addrlen);
    freeaddrinfo(list);
    if (lookup->tls)
        tls_context();
    return true;
}

static void lookup_free(void *job)
{
    g_free(((Lookup *)job)->host);
    g_free(job);
}

static void on_looked_up(void *data, const GError *error);

/* Starts the owner's lookups that have room, oldest first, and drops those that nobody waits for any more. */
static void start_lookups(const void *owner)
{
    int running = 0;

    for (GList *link = lookups, *next; link; link = next) {
        Lookup *lookup = link->data;

        next = link->next;
        if (lookup->owner != owner)
            continue;
        if (!lookup->started && !waiters_count(&lookup->dials)) {
            lookups = g_list_delete_link(lookups, link);
            lookup_free(lookup);
        } else if ((++running <= MAX_LOOKUPS_PER_OWNER || !owner) && !lookup->started) {
            lookup->started = true;
            work_start(WORK_LOOKUP, resolve, lookup, lookup_free, on_looked_up, lookup);
        }
    }
}

static void on_looked_up(void *data, const GError *error)
{
    Lookup *lookup = data;

    lookups = g_list_remove(lookups, lookup);
    waiters_finish(&lookup->dials, error);
    start_lookups(lookup->owner);
}

static Lookup *look_up(const RelayTarget *target)
{
    for (GList *link = lookups; link; link = link->next) {
        Lookup *known = link->data;

        if (str_equal(known->host, target->host) && known->tls == target->tls &&
            known->owner == target->owner)
            return known;
    }

    Lookup *lookup = g_new(Lookup, 1);
    *lookup = (Lookup){.host = g_strdup(target->host), .tls = target->tls, .owner = target->owner};
    lookups = g_list_append(lookups, lookup);
    return lookup;
}

static void on_resolved(void *data, const GError *error)
{
    Dial *dial = data;
    const Addresses *found = &dial->lookup->found;

    dial->pending = NULL;
    for (int i = 0; i < found->count; i++) {
        Address address = found->items[i];

        address.v4.sin_port = htons((uint16_t)dial->target.port);
        if (!dial->target.allow_address || dial->target.allow_address(&address))
            dial->addresses.items[dial->addresses.count++] = address;
    }
    if (error)
        fail(dial, RELAY_UNREACHABLE, g_error_copy(error));
    else if (!dial->addresses.count)
        fail(dial, RELAY_FORBIDDEN, error_new(ERROR_FORBIDDEN, "its address is not allowed"));
    else
        try_next(dial);
}

Call *relay_dial(const RelayTarget *target, DialFn *done, void *data)
{
    Dial *dial = g_new(Dial, 1);

    g_assert(target->host || !target->tls);
    *dial = (Dial){.call.cancel = dial_free, .target = *target, .fd = -1, .done = done, .data = data};
    dial->watcher.data = dial;
    dial->target.host = g_strdup(target->host);
    dial->target.tunnel_request = g_strdup(target->tunnel_request);
    if (target->host) {
        dial->lookup = look_up(target);
        dial->pending = waiters_add(&dial->lookup->dials, on_resolved, dial);
        start_lookups(target->owner);
    } else {
        dial->addresses.items[dial->addresses.count++] = target->address;
        try_next(dial);
    }
    return &dial->call;
}
