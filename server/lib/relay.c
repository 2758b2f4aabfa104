#include "lib/relay_private.h"

#define PATIENT_SILENCE_S (24 * 3600.0)
/* How long a client that has stopped sending waits for more of its response, and how long a closing
 * connection takes in the rest of an upload so that a reset does not destroy the response. */
#define LINGER_S 5.0
/* A connection used this recently may have its next request on the way. */
#define DRAIN_QUIET_S 0.25

static void move_to(Exchange *exchange, GQueue *queue)
{
    if (exchange->queue)
        g_queue_unlink(exchange->queue, &exchange->link);
    exchange->queue = queue;
    if (queue)
        g_queue_push_tail_link(queue, &exchange->link);
}

static unsigned count_peer(Relay *relay, const char *ip, int change)
{
    if (!relay->options.max_per_peer)
        return 0;

    unsigned count = GPOINTER_TO_UINT(g_hash_table_lookup(relay->per_peer, ip)) + (unsigned)change;
    if (count)
        g_hash_table_insert(relay->per_peer, g_strdup(ip), GUINT_TO_POINTER(count));
    else
        g_hash_table_remove(relay->per_peer, ip);
    return count;
}

static unsigned count_connections(const Relay *relay)
{
    return relay->idle.length + relay->busy.length;
}

static void connection_free(Exchange *exchange)
{
    Relay *relay = exchange->relay;

    exchange->phase = PHASE_DEAD;
    exchange_end(exchange);
    if (exchange->context)
        exchange->release_context(exchange->context);
    move_to(exchange, NULL);
    count_peer(relay, exchange->peer.ip, -1);
    ev_timer_stop(EV_DEFAULT, &exchange->timer);
    relay_socket_free(exchange->client);
    message_clear(&exchange->request);
    message_clear(&exchange->response);
    g_free(exchange);
    if (!count_connections(relay))
        waiters_finish(&relay->drained, NULL);
}

static void run_soon(Exchange *exchange)
{
    if (exchange->running)
        exchange->again = true;
    else
        ev_feed_event(EV_DEFAULT, &exchange->timer, EV_CUSTOM);
}

void connection_enter(Exchange *exchange, Phase phase)
{
    exchange->phase = phase;
    exchange->since = ev_now(EV_DEFAULT);
    run_soon(exchange);
}

static void await_request(Exchange *exchange)
{
    exchange->now = (Progress){0};
    message_begin(&exchange->request, HTTP_REQUEST, false);
    relay_socket_trim(exchange->client);
    move_to(exchange, &exchange->relay->idle);
    connection_enter(exchange, PHASE_READING);
}

static void read_request(Exchange *exchange)
{
    Relay *relay = exchange->relay;
    Message *request = &exchange->request;
    g_autoptr(GError) error = NULL;

    if (exchange->client->out->len)
        return;
    if (!request->started && exchange->client->in->len)
        exchange->since = ev_now(EV_DEFAULT);
    if (!message_read_head(request, exchange->client->in, &error)) {
        request->has_head = false;
        exchange_refuse(exchange, error_is(error, ERROR_TOO_LARGE) ? 431 : 400, error->message);
    } else if (request->has_head) {
        move_to(exchange, &relay->busy);
        exchange->now.began = ev_now(EV_DEFAULT);
        connection_enter(exchange, PHASE_HELD);
        relay->options.on_request(relay->data, exchange, &request->head);
        g_assert(exchange->now.handler || exchange->phase != PHASE_HELD);
    } else if (exchange->client->ended) {
        connection_enter(exchange, PHASE_DEAD);
    }
}

static void close_gently(Exchange *exchange)
{
    RelaySocket *client = exchange->client;

    g_string_truncate(client->in, 0);
    if (client->out->len) {
        exchange->since = client->active_at;
        return;
    }
    relay_socket_shutdown(client);
    if (client->ended)
        connection_enter(exchange, PHASE_DEAD);
}

static void step(Exchange *exchange)
{
    if (exchange->client->unwritable || exchange->client->reset) {
        exchange->phase = PHASE_DEAD;
    } else if (exchange->phase == PHASE_READING) {
        read_request(exchange);
    } else if (exchange->phase == PHASE_FINISHED) {
        relay_socket_flush(exchange->client);
        exchange_end(exchange);
        if (exchange->now.last)
            connection_enter(exchange, PHASE_CLOSING);
        else
            await_request(exchange);
    } else if (exchange->phase == PHASE_CLOSING) {
        close_gently(exchange);
    } else {
        exchange_step(exchange);
    }
}

static double relaying_deadline(const Exchange *exchange)
{
    const RelayOptions *options = &exchange->relay->options;
    const RelaySocket *client = exchange->client;
    const RelaySocket *upstream = exchange->upstream;
    double active_at = MAX(client->active_at, upstream->active_at);
    bool tunnel = exchange->phase == PHASE_TUNNEL;

    if (exchange->relay->draining && exchange->now.endless)
        return active_at + DRAIN_QUIET_S;
    if (!tunnel && exchange->response.complete && !client->out->len)
        return active_at + LINGER_S;
    if (client->out->len || upstream->out->len || (tunnel && (client->ended || upstream->ended)))
        return active_at + options->stall_s;
    if (!tunnel && client->ended)
        return active_at + LINGER_S;
    if (!exchange->request.complete)
        return active_at + options->stall_s;
    return active_at + (exchange->now.patient ? PATIENT_SILENCE_S : options->silence_s);
}

static double deadline(const Exchange *exchange)
{
    const Relay *relay = exchange->relay;
    const RelaySocket *client = exchange->client;

    if (exchange->phase == PHASE_RELAYING || exchange->phase == PHASE_TUNNEL)
        return relaying_deadline(exchange);
    if (client->out->len)
        return client->active_at + relay->options.stall_s;
    switch (exchange->phase) {
    case PHASE_READING:
        if (exchange->request.started)
            return exchange->since + relay->options.head_s;
        return client->active_at + (relay->draining ? DRAIN_QUIET_S : relay->options.idle_s);
    case PHASE_CLOSING:
        return MIN(exchange->since + relay->options.head_s,
                   client->active_at + (relay->draining ? DRAIN_QUIET_S : LINGER_S));
    case PHASE_PARKED:
        return relay->draining ? 0 : exchange->since + PATIENT_SILENCE_S;
    default:
        return exchange->since + PATIENT_SILENCE_S;
    }
}

/* Deadlines mostly move away, so the timer is left alone and looks again when it fires. */
static void arm_timer(Exchange *exchange)
{
    double at = deadline(exchange);

    if (ev_is_active(&exchange->timer) && exchange->timer_at <= at)
        return;
    ev_timer_stop(EV_DEFAULT, &exchange->timer);
    ev_timer_set(&exchange->timer, at - ev_now(EV_DEFAULT), 0);
    ev_timer_start(EV_DEFAULT, &exchange->timer);
    exchange->timer_at = at;
}

void connection_run(void *data)
{
    Exchange *exchange = data;
    RelaySocket *client = exchange->client;

    exchange->running = exchange->again = true;
    while (exchange->again && exchange->phase != PHASE_DEAD) {
        size_t unsent = client->out->len;

        exchange->again = false;
        step(exchange);
        unsent = MAX(unsent, client->out->len);
        relay_socket_flush(client);
        exchange->again |= client->out->len < unsent || client->unwritable;
    }
    if (exchange->phase == PHASE_DEAD) {
        connection_free(exchange);
        return;
    }
    exchange->running = false;
    arm_timer(exchange);
}

static void on_timer(struct ev_loop *loop, ev_timer *timer, int events)
{
    Exchange *exchange = timer->data;

    exchange->running = true;
    if (events & EV_TIMER && deadline(exchange) <= ev_now(loop) && exchange->phase != PHASE_DEAD) {
        if (exchange->phase == PHASE_RELAYING)
            exchange_time_out(exchange);
        else
            exchange->phase = PHASE_DEAD;
    }
    connection_run(exchange);
}

void relay_accept(void *data, int fd, const Address *peer)
{
    Relay *relay = data;

    if (count_connections(relay) >= relay->options.max_connections && relay->idle.length)
        connection_free(g_queue_peek_head(&relay->idle));

    Exchange *exchange = g_new(Exchange, 1);
    *exchange = (Exchange){.relay = relay,
                           .link.data = exchange,
                           .peer = {.address = *peer, .loopback = address_is_loopback(peer)},
                           .client = relay_socket_new(fd, NULL, connection_run, exchange)};
    address_ip(peer, exchange->peer.ip);
    ev_timer_init(&exchange->timer, on_timer, 0, 0);
    exchange->timer.data = exchange;
    await_request(exchange);
    if (count_peer(relay, exchange->peer.ip, 1) > relay->options.max_per_peer ||
        count_connections(relay) > relay->options.max_connections)
        connection_free(exchange);
}

Relay *relay_new(const RelayOptions *options, void *data)
{
    Relay *relay = g_new(Relay, 1);

    *relay = (Relay){.options = *options,
                     .data = data,
                     .per_peer = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    return relay;
}

void relay_free(Relay *relay)
{
    while (count_connections(relay))
        connection_free(g_queue_peek_head(relay->idle.length ? &relay->idle : &relay->busy));
    g_hash_table_unref(relay->per_peer);
    g_free(relay);
}

Call *relay_drain(Relay *relay, DoneFn *done, void *data)
{
    relay->draining = true;
    for (GList *link = relay->idle.head; link; link = link->next)
        run_soon(link->data);
    for (GList *link = relay->busy.head; link; link = link->next)
        run_soon(link->data);
    return count_connections(relay) ? waiters_add(&relay->drained, done, data) : call_later(NULL, done, data);
}

void relay_lengthen_request(Exchange *exchange, size_t extra_bytes)
{
    g_assert(exchange->request.head.body != BODY_NONE);
    exchange->now.extra_request_bytes = extra_bytes;
}

void relay_resize_response(Exchange *exchange)
{
    exchange->now.resized = exchange->response.head.body != BODY_NONE;
}

void relay_unwrap(Exchange *exchange, SSL *tls, void *context, GDestroyNotify release)
{
    g_assert(exchange->phase == PHASE_TUNNEL && !exchange->context);
    exchange->context = context;
    exchange->release_context = release;
    exchange->now.last = false;
    if (tls)
        relay_socket_accept_tls(exchange->client, tls);
    connection_enter(exchange, PHASE_FINISHED);
}

void *relay_context(const Exchange *exchange)
{
    return exchange->context;
}
