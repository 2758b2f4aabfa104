#include "lib/relay_private.h"

/* A client that closes its sending side this soon is half-closing; later, it has given up. */
#define HALF_CLOSE_WITHIN_S 0.1
/* A filter that unpacks can make a thousand bytes of each. */
#define RESIZED_SLICE_BYTES 256

static bool has_method(const Exchange *exchange, enum http_method method)
{
    return exchange->request.has_head && exchange->request.parser.method == method;
}

static bool is_over(const Exchange *exchange)
{
    return exchange->phase >= PHASE_FINISHED;
}

static void drop_upstream(Exchange *exchange)
{
    g_clear_pointer(&exchange->dial, call_cancel);
    g_clear_pointer(&exchange->upstream, relay_socket_free);
}

void exchange_end(Exchange *exchange)
{
    const RelayHandler *handler = g_steal_pointer(&exchange->now.handler);

    drop_upstream(exchange);
    if (handler)
        handler->on_end(exchange->now.data);
}

/* Ends the final response's head. After an early response, nobody knows whether the rest of the request will
 * come, so the connection cannot carry another. */
static void end_response_head(Exchange *exchange)
{
    const Message *request = &exchange->request;
    GString *out = exchange->client->out;

    exchange->now.responded = true;
    exchange->now.last |= !request->complete || !request->head.keep_alive || exchange->relay->draining;
    if (exchange->now.last)
        head_write(out, "Connection", "close");
    else if (request->head.old)
        head_write(out, "Connection", "keep-alive");
    g_string_append(out, "\r\n");
}

void relay_abort(Exchange *exchange)
{
    if (is_over(exchange))
        return;
    g_clear_pointer(&exchange->dial, call_cancel);
    connection_enter(exchange, PHASE_DEAD);
}

void relay_reply(Exchange *exchange, int status, const char *headers, const char *body)
{
    GString *out = exchange->client->out;

    if (is_over(exchange) || exchange->now.responded) {
        relay_abort(exchange);
        return;
    }
    g_clear_pointer(&exchange->dial, call_cancel);
    head_write_status_line(out, status, http_status_str((enum http_status)status));
    g_string_append(out, headers);
    head_write_framing(out, false, (int64_t)strlen(body));
    end_response_head(exchange);
    if (!has_method(exchange, HTTP_HEAD))
        g_string_append(out, body);
    connection_enter(exchange, PHASE_FINISHED);
}

void exchange_refuse(Exchange *exchange, int status, const char *cause)
{
    g_autofree char *body = g_strdup_printf("Bad request: %s.\n", cause);

    exchange->now.last = true;
    relay_reply(exchange, status, "Content-Type: text/plain\r\n", body);
}

void relay_park(Exchange *exchange, const char *headers)
{
    GString *out = exchange->client->out;

    if (is_over(exchange))
        return;
    g_assert(exchange->phase == PHASE_HELD && exchange->request.head.upgrade);
    head_write_status_line(out, HTTP_STATUS_SWITCHING_PROTOCOLS, "Switching Protocols");
    head_write_upgrade(out, exchange->request.head.upgrade);
    g_string_append_printf(out, "%s\r\n", headers);
    exchange->now.responded = true;
    relay_socket_probe(exchange->client);
    connection_enter(exchange, PHASE_PARKED);
}

/* A response that has begun is cut short after what there is of it, which the client can tell. */
static void fail(Exchange *exchange, RelayFailure failure, GError *taken)
{
    g_autoptr(GError) error = taken;

    drop_upstream(exchange);
    if (is_over(exchange))
        return;
    if (exchange->now.responded) {
        exchange->now.last = true;
        connection_enter(exchange, PHASE_FINISHED);
        return;
    }
    connection_enter(exchange, PHASE_HELD);
    exchange->now.handler->on_failure(exchange->now.data, failure, error);
}

void exchange_time_out(Exchange *exchange)
{
    const RelaySocket *client = exchange->client;
    bool unread = exchange->upstream->out->len;

    if (client->out->len || client->ended)
        relay_abort(exchange);
    else if (!exchange->request.complete && !unread && !exchange->now.responded)
        exchange_refuse(exchange, HTTP_STATUS_REQUEST_TIMEOUT, "the body did not come in time");
    else
        fail(exchange, RELAY_TIMEOUT,
             error_new(ERROR_UNAVAILABLE, "it did not %s in time", unread ? "read the request" : "answer"));
}

static void observe(Exchange *exchange, RelayDirection direction, const char *bytes, size_t length)
{
    if (exchange->now.endless && exchange->now.handler->on_bytes)
        exchange->now.handler->on_bytes(exchange->now.data, direction, bytes, length);
}

static void pass_body(Exchange *exchange, RelayDirection direction, const char *bytes, size_t length)
{
    const RelayHandler *handler = exchange->now.handler;
    bool up = direction == RELAY_TO_UPSTREAM;
    GString *out = up ? exchange->upstream->out : exchange->client->out;
    bool chunked = up ? exchange->request.head.body == BODY_CHUNKED : exchange->now.chunking;

    if (is_over(exchange))
        return;
    if (up ? !handler->filter_request : !handler->filter_response) {
        body_write(out, chunked, bytes, length);
        return;
    }

    g_autoptr(GString) filtered = g_string_sized_new(length);
    (up ? handler->filter_request : handler->filter_response)(exchange->now.data, bytes, length, filtered);
    body_write(out, chunked, filtered->str, filtered->len);
}

static void on_request_bytes(void *data, const char *bytes, size_t length)
{
    observe(data, RELAY_TO_UPSTREAM, bytes, length);
    pass_body(data, RELAY_TO_UPSTREAM, bytes, length);
}

static void on_response_bytes(void *data, const char *bytes, size_t length)
{
    observe(data, RELAY_TO_CLIENT, bytes, length);
    pass_body(data, RELAY_TO_CLIENT, bytes, length);
}

static void send_request_body(Exchange *exchange)
{
    Message *request = &exchange->request;
    RelaySocket *client = exchange->client;
    RelaySocket *upstream = exchange->upstream;
    g_autoptr(GError) error = NULL;

    if (!request->complete && relay_socket_has_room(upstream)) {
        if (!message_read_body(request, client->in, on_request_bytes, exchange, &error)) {
            exchange_refuse(exchange, HTTP_STATUS_BAD_REQUEST, error->message);
            return;
        }
        if (request->complete)
            pass_body(exchange, RELAY_TO_UPSTREAM, "", 0);
        if (is_over(exchange))
            return;
        if (request->complete && request->head.body == BODY_CHUNKED)
            g_string_append(upstream->out, "0\r\n\r\n");
    }
    relay_socket_flush(upstream);
    if (!request->complete && client->in->len && relay_socket_has_room(upstream))
        exchange->again = true;
    if (!client->ended || client->in->len)
        return;
    /* The upstream sees what it would see of a client of its own, and decides whether that one has left. */
    if (request->complete && !upstream->tls)
        relay_socket_shutdown(upstream);
    else
        relay_abort(exchange);
}

static void start_tunnel(Exchange *exchange)
{
    g_string_append(exchange->client->out, "\r\n");
    exchange->now.responded = exchange->now.last = true;
    relay_mark_endless(exchange);
    connection_enter(exchange, PHASE_TUNNEL);
}

static void send_response_head(Exchange *exchange)
{
    const Head *request = &exchange->request.head;
    const Head *response = &exchange->response.head;
    const RelayHandler *handler = exchange->now.handler;
    GString *out = exchange->client->out;

    if (handler->on_response)
        handler->on_response(exchange->now.data, response);
    if (is_over(exchange))
        return;
    head_write_status_line(out, response->status, response->reason);
    if (handler->write_response)
        handler->write_response(exchange->now.data, response, out);
    for (size_t i = 0; !handler->write_response && i < response->count; i++)
        head_copy(out, &response->headers[i]);

    if (response->status == HTTP_STATUS_SWITCHING_PROTOCOLS) {
        head_write_upgrade(out, response->upgrade ? response->upgrade : request->upgrade);
        start_tunnel(exchange);
    } else if (response->status < 200) {
        g_string_append(out, "\r\n");
    } else {
        bool unsized =
            response->body == BODY_CHUNKED || response->body == BODY_UNTIL_CLOSE || exchange->now.resized;

        exchange->now.chunking = unsized && !request->old;
        exchange->now.last |= (unsized && request->old) || exchange->upstream->out->len;
        head_write_framing(out, exchange->now.chunking,
                           response->status == HTTP_STATUS_NO_CONTENT || unsized ? -1 : response->length);
        end_response_head(exchange);
    }
}

static bool read_response_head(Exchange *exchange, GError **error)
{
    const Head *request = &exchange->request.head;
    Message *response = &exchange->response;

    if (!message_read_head(response, exchange->upstream->in, error))
        return false;
    if (!response->has_head)
        return true;

    int status = response->head.status;
    if (status == HTTP_STATUS_SWITCHING_PROTOCOLS && !request->upgrade)
        return FAIL(error, ERROR_INVALID, "it switched protocols unasked");
    if (status >= 200 || !request->old)
        send_response_head(exchange);
    if (status < 200 && status != HTTP_STATUS_SWITCHING_PROTOCOLS) {
        message_begin(response, HTTP_RESPONSE, has_method(exchange, HTTP_HEAD));
        exchange->again = true;
    }
    return true;
}

static void gather(void *data, const char *bytes, size_t length)
{
    g_string_append_len(data, bytes, (gssize)length);
}

/* A filter gets many small chunks as one piece, and no more than the client has room for. */
static bool read_for_filter(Exchange *exchange, GError **error)
{
    GString *in = exchange->upstream->in;
    size_t at = 0;
    bool valid = true;

    while (valid && at < in->len && !exchange->response.complete && relay_socket_has_room(exchange->client)) {
        size_t size = exchange->now.resized ? MIN(in->len - at, RESIZED_SLICE_BYTES) : in->len - at;
        g_autoptr(GString) slice = g_string_new_len(in->str + at, (gssize)size);
        g_autoptr(GString) body = g_string_sized_new(size);

        valid = message_read_body(&exchange->response, slice, gather, body, error);
        at += size - slice->len;
        if (body->len)
            on_response_bytes(exchange, body->str, body->len);
    }
    g_string_erase(in, 0, (gssize)at);
    return valid;
}

static bool read_response_body(Exchange *exchange, GError **error)
{
    Message *response = &exchange->response;
    RelaySocket *upstream = exchange->upstream;

    if (exchange->now.handler->filter_response
            ? !read_for_filter(exchange, error)
            : !message_read_body(response, upstream->in, on_response_bytes, exchange, error))
        return false;
    if (response->head.body == BODY_UNTIL_CLOSE && upstream->ended && !upstream->reset && !upstream->in->len)
        response->complete = true;
    if (response->complete) {
        pass_body(exchange, RELAY_TO_CLIENT, "", 0);
        if (exchange->now.chunking && !is_over(exchange))
            g_string_append(exchange->client->out, "0\r\n\r\n");
    }
    return true;
}

static void finish(Exchange *exchange)
{
    const RelaySocket *upstream = exchange->upstream;

    /* Hand-written servers often send a body after HEAD, which the next request would take for its own. */
    if (exchange->now.pool && exchange->request.complete && exchange->response.head.keep_alive &&
        !has_method(exchange, HTTP_HEAD) && !exchange->request.head.upgrade && !upstream->in->len &&
        !upstream->out->len && !upstream->ended && !upstream->shut && !upstream->unwritable)
        relay_pool_put(exchange->now.pool, g_steal_pointer(&exchange->upstream));
    connection_enter(exchange, PHASE_FINISHED);
}

static void end_bypass(Exchange *exchange)
{
    RelaySocket *upstream = exchange->upstream;

    if (upstream->bypass.moved)
        message_skip_body(&exchange->response, upstream->bypass.moved);
    upstream->bypass.left = upstream->bypass.moved = 0;
}

/* A large body that nobody looks at need not be copied. Its last byte is read, and any surplus with it. */
static void offer_bypass(Exchange *exchange)
{
    Message *response = &exchange->response;
    RelaySocket *upstream = exchange->upstream;

    if (!response->has_head || response->complete || response->head.body != BODY_SIZED || upstream->in->len ||
        upstream->tls || exchange->client->tls || exchange->now.endless ||
        exchange->now.handler->filter_response)
        return;

    uint64_t left = message_skip_body(response, 0);
    upstream->bypass.to = exchange->client;
    upstream->bypass.left = left > SOCKET_BUFFER_BYTES ? left - 1 : 0;
}

static void receive_response(Exchange *exchange)
{
    Message *response = &exchange->response;
    RelaySocket *upstream = exchange->upstream;
    GError *error = NULL;

    exchange->now.heard |= upstream->in->len > 0;
    if (!relay_socket_has_room(exchange->client))
        return;
    if ((!response->has_head && !read_response_head(exchange, &error)) ||
        (response->has_head && !response->complete && !read_response_body(exchange, &error))) {
        g_prefix_error(&error, "its answer is not valid HTTP: ");
        fail(exchange, RELAY_BROKEN, error);
    } else if (exchange->phase != PHASE_RELAYING) {
        return;
    } else if (response->complete) {
        /* An upstream that answers early may still be reading. */
        if ((exchange->request.complete && !upstream->out->len) || upstream->ended || upstream->unwritable)
            finish(exchange);
    } else if (upstream->ended && !upstream->in->len) {
        bool stale = exchange->now.reused && !exchange->now.heard && !upstream->shut;

        exchange->now.no_reuse = true;
        fail(exchange, stale ? RELAY_STALE : RELAY_BROKEN,
             error_new(ERROR_UNAVAILABLE, "it closed the connection without an answer"));
    }
}

static void pass_raw(Exchange *exchange, RelaySocket *from, RelaySocket *to, RelayDirection direction)
{
    if (from->in->len && relay_socket_has_room(to)) {
        observe(exchange, direction, from->in->str, from->in->len);
        pass_body(exchange, direction, from->in->str, from->in->len);
        g_string_truncate(from->in, 0);
    }
    relay_socket_flush(to);
    if (from->in->len && relay_socket_has_room(to))
        exchange->again = true;
    if (from->ended && !from->in->len)
        relay_socket_shutdown(to);
}

/* The client's buffer must be empty, as TLS may begin at once. */
static bool screen(Exchange *exchange)
{
    const RelayHandler *handler = exchange->now.handler;
    const GString *in = exchange->client->in;

    if (!handler->screen_tunnel || exchange->now.screened || !in->len)
        return true;
    if (!exchange->client->out->len)
        exchange->now.screened = handler->screen_tunnel(exchange->now.data, in->str, in->len);
    return exchange->now.screened;
}

static void step_tunnel(Exchange *exchange)
{
    RelaySocket *client = exchange->client;
    RelaySocket *upstream = exchange->upstream;

    if (screen(exchange))
        pass_raw(exchange, client, upstream, RELAY_TO_UPSTREAM);
    if (!is_over(exchange))
        pass_raw(exchange, upstream, client, RELAY_TO_CLIENT);
    if (!is_over(exchange) && client->shut && (upstream->shut || upstream->reset || upstream->unwritable))
        connection_enter(exchange, PHASE_FINISHED);
}

static void start_relaying(Exchange *exchange, const Head *tunnel_answer)
{
    const RelayHandler *handler = exchange->now.handler;
    const Head *request = &exchange->request.head;

    if (handler->on_connected)
        handler->on_connected(exchange->now.data, tunnel_answer);
    if (exchange->phase != PHASE_CONNECTED)
        return;
    if (has_method(exchange, HTTP_CONNECT)) {
        head_write_status_line(exchange->client->out, HTTP_STATUS_OK, "OK");
        start_tunnel(exchange);
        return;
    }

    GString *out = exchange->upstream->out;
    handler->write_request(exchange->now.data, request, out);
    head_write_framing(out, request->body == BODY_CHUNKED,
                       request->length + (int64_t)exchange->now.extra_request_bytes);
    if (request->upgrade)
        head_write_upgrade(out, request->upgrade);
    g_string_append(out, "\r\n");
    message_begin(&exchange->response, HTTP_RESPONSE, has_method(exchange, HTTP_HEAD));
    connection_enter(exchange, PHASE_RELAYING);
}

void exchange_step(Exchange *exchange)
{
    RelaySocket *client = exchange->client;

    switch (exchange->phase) {
    case PHASE_CONNECTED:
        start_relaying(exchange, NULL);
        break;
    case PHASE_RELAYING:
        send_request_body(exchange);
        if (exchange->phase != PHASE_RELAYING)
            break;
        end_bypass(exchange);
        receive_response(exchange);
        if (exchange->phase == PHASE_RELAYING)
            offer_bypass(exchange);
        break;
    case PHASE_TUNNEL:
        step_tunnel(exchange);
        break;
    case PHASE_PARKED:
        g_string_truncate(client->in, 0);
        if (client->ended)
            relay_abort(exchange);
        break;
    default:
        if (client->ended && client->active_at > exchange->now.began + HALF_CLOSE_WITHIN_S)
            relay_abort(exchange);
    }
    if (exchange->upstream && (exchange->phase == PHASE_RELAYING || exchange->phase == PHASE_TUNNEL))
        relay_socket_flush(exchange->upstream);
}

static void adopt(Exchange *exchange, RelaySocket *upstream, bool reused)
{
    upstream->on_change = connection_run;
    upstream->data = exchange;
    exchange->upstream = upstream;
    exchange->now.reused = reused;
    connection_enter(exchange, PHASE_CONNECTED);
}

static void on_dialled(void *data, const Dialled *result, const GError *error)
{
    Exchange *exchange = data;

    exchange->dial = NULL;
    if (error) {
        fail(exchange, result->failure, g_error_copy(error));
        return;
    }
    adopt(exchange, result->socket, false);
    start_relaying(exchange, result->tunnel_answer);
}

bool relay_reuse(Exchange *exchange, RelayPool *pool)
{
    bool safe = has_method(exchange, HTTP_GET) || has_method(exchange, HTTP_HEAD) ||
                has_method(exchange, HTTP_OPTIONS);

    return safe && exchange->request.head.body == BODY_NONE && relay_reuse_at_risk(exchange, pool);
}

bool relay_reuse_at_risk(Exchange *exchange, RelayPool *pool)
{
    if (exchange->phase != PHASE_HELD || exchange->now.no_reuse || exchange->request.head.upgrade)
        return false;

    RelaySocket *upstream = relay_pool_take(pool);
    if (!upstream)
        return false;
    exchange->now.pool = pool;
    adopt(exchange, upstream, true);
    return true;
}

void relay_forward(Exchange *exchange, const RelayTarget *target, RelayPool *pool)
{
    if (is_over(exchange))
        return;
    g_assert(exchange->phase == PHASE_HELD && exchange->now.handler);
    /* The new one takes an idle one's place. A server that serves one at a time would wait on that one. */
    if (pool)
        relay_pool_shrink(pool);
    exchange->now.pool = pool;
    exchange->dial = relay_dial(target, on_dialled, exchange);
    connection_enter(exchange, PHASE_DIALLING);
}

void relay_recall(Exchange *exchange)
{
    if (exchange->phase != PHASE_DIALLING && exchange->phase != PHASE_CONNECTED)
        return;
    drop_upstream(exchange);
    connection_enter(exchange, PHASE_HELD);
}

void relay_attach(Exchange *exchange, const RelayHandler *handler, void *data)
{
    exchange->now.handler = handler;
    exchange->now.data = data;
}

bool relay_client_ended(const Exchange *exchange)
{
    return exchange->client->ended;
}

const Head *relay_request(const Exchange *exchange)
{
    return &exchange->request.head;
}

const RelayPeer *relay_peer(const Exchange *exchange)
{
    return &exchange->peer;
}

void relay_allow_silence(Exchange *exchange)
{
    exchange->now.patient = true;
}

void relay_mark_endless(Exchange *exchange)
{
    exchange->now.patient = exchange->now.endless = true;
    relay_socket_probe(exchange->client);
    if (exchange->upstream)
        relay_socket_probe(exchange->upstream);
}
