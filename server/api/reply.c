/* Every reply is a stream. Writes collect until the next turn of the loop, so a short one leaves in one
 * piece. */
#include "api/exchange.h"

#include "api/guard.h"
#include "core/pressure.h"

#include <h2o/http1.h>
#include <http_parser.h>
#include <inttypes.h>

#define HIGH_WATER_BYTES (512 * KIB)
#define HEARTBEAT_S 15
#define STATUS_CLIENT_LEFT 499

static void on_flush(void *data, const GError *error);

static void flush_soon(Exchange *exchange)
{
    if (!exchange->flush && !exchange->in_flight)
        exchange->flush = call_later(NULL, on_flush, exchange);
}

static void on_proceed(h2o_generator_t *generator, h2o_req_t *h2o)
{
    Exchange *exchange = H2O_STRUCT_FROM_MEMBER(Exchange, generator, generator);

    exchange->in_flight = false;
    if (exchange->ended || exchange->unsent->len)
        flush_soon(exchange);
    else if (exchange->on_drain)
        exchange->on_drain(&exchange->request);
}

/* h2o may dispose of the request inside h2o_send, so this runs with no caller that still needs it. */
static void on_flush(void *data, const GError *error)
{
    Exchange *exchange = data;
    GByteArray *bytes = exchange->unsent;
    bool bodiless = str_equal(exchange->method, "HEAD");
    h2o_iovec_t buffer = h2o_iovec_init(bytes->data, bodiless ? 0 : bytes->len);

    exchange->flush = NULL;
    exchange->unsent = g_byte_array_set_size(exchange->sending, 0);
    exchange->sending = bytes;
    exchange->in_flight = true;
    if (bodiless && !exchange->ended) {
        exchange->ended = true;
        exchange_release(exchange);
    }
    if (exchange->broken)
        exchange->h2o->http1_is_persistent = 0;
    if (!exchange->head_sent) {
        exchange->head_sent = true;
        exchange->generator.proceed = on_proceed;
        h2o_start_response(exchange->h2o, &exchange->generator);
    }
    h2o_send(exchange->h2o, &buffer, buffer.len > 0,
             exchange->broken  ? H2O_SEND_STATE_ERROR
             : exchange->ended ? H2O_SEND_STATE_FINAL
                               : H2O_SEND_STATE_IN_PROGRESS);
}

static void set_status(Exchange *exchange, int status)
{
    guard_audit(&exchange->request, status);
    exchange_begin_reply(exchange);
    exchange->h2o->res.status = status;
    exchange->h2o->res.reason = http_status_str((enum http_status)status);
}

void exchange_break(Exchange *exchange)
{
    if (!exchange->begun)
        set_status(exchange, STATUS_CLIENT_LEFT);
    exchange->ended = exchange->broken = true;
    exchange_release(exchange);
    flush_soon(exchange);
}

void request_add_header(Request *req, const char *name, const char *value)
{
    h2o_req_t *h2o = exchange_of(req)->h2o;
    h2o_iovec_t lower = h2o_strdup(&h2o->pool, name, SIZE_MAX);
    h2o_iovec_t text = h2o_strdup(&h2o->pool, value, SIZE_MAX);

    /* h2o would write a line break as it is. */
    for (size_t i = 0; i < text.len; i++)
        if (g_ascii_iscntrl(text.base[i]))
            text.base[i] = ' ';
    h2o_strtolower(lower.base, lower.len);
    h2o_add_header_by_str(&h2o->pool, &h2o->res.headers, lower.base, lower.len, 1, NULL, text.base, text.len);
}

void request_stream_begin(Request *req, int status, const char *content_type, int64_t length,
                          void (*on_drain)(Request *req))
{
    Exchange *exchange = exchange_of(req);
    bool bodiless = status == 204 || status == 304;

    if (exchange->begun)
        return;
    set_status(exchange, status);
    exchange->on_drain = on_drain;
    exchange->remaining = bodiless ? 0 : length;
    exchange->h2o->res.content_length = bodiless || length < 0 ? SIZE_MAX : (size_t)length;
    if (content_type)
        request_add_header(req, "content-type", content_type);
    if (h2o_find_header(&exchange->h2o->res.headers, H2O_TOKEN_CACHE_CONTROL, -1) < 0)
        request_add_header(req, "cache-control", "no-store");
    request_add_header(req, "x-content-type-options", "nosniff");
    /* h2o sends no head without some of the body, and the first event may be long in coming. */
    if (length < 0 && str_equal(content_type, "text/event-stream"))
        request_stream_write(req, H2O_STRLIT(":\n\n"));
    flush_soon(exchange);
}

bool request_stream_write(Request *req, const char *bytes, size_t length)
{
    Exchange *exchange = exchange_of(req);

    if (exchange->ended)
        return false;
    /* Bytes past the stated length would read as the next reply on this connection. */
    if (exchange->remaining >= 0) {
        length = MIN(length, (size_t)exchange->remaining);
        exchange->remaining -= (int64_t)length;
    }
    if (length) {
        g_byte_array_append(exchange->unsent, (const uint8_t *)bytes, (guint)length);
        flush_soon(exchange);
    }
    return exchange->unsent->len < HIGH_WATER_BYTES;
}

void request_stream_end(Request *req)
{
    Exchange *exchange = exchange_of(req);

    if (exchange->ended)
        return;
    exchange->ended = true;
    exchange->broken = exchange->remaining > 0;
    exchange_release(exchange);
    flush_soon(exchange);
}

static void send_whole(Request *req, int status, const char *content_type, const char *body, size_t length)
{
    request_stream_begin(req, status, content_type, (int64_t)length, NULL);
    request_stream_write(req, body, length);
    request_stream_end(req);
}

typedef struct {
    Request *req;
    int status;
    const char *content_type;
    size_t length;
    char body[];
} Unsettled;

static void on_settled(void *data, const GError *error)
{
    Unsettled *reply = data;

    if (request_resume(reply->req, error))
        send_whole(reply->req, reply->status, reply->content_type, reply->body, reply->length);
}

bool request_reply(Request *req, int status, const char *content_type, const char *body, size_t length)
{
    Exchange *exchange = exchange_of(req);

    if (exchange->begun)
        return true;
    if (status >= 400 || str_equal(req->route->method, "GET") || req->route->flags & ROUTE_NO_SETTLE) {
        send_whole(req, status, content_type, body, length);
        return true;
    }

    Unsettled *reply = request_own(req, g_malloc(sizeof *reply + length), g_free);
    *reply = (Unsettled){
        .req = req, .status = status, .content_type = g_intern_string(content_type), .length = length};
    memcpy(reply->body, body, length);
    exchange_release(exchange);
    return request_await(req, core_settle(on_settled, reply));
}

bool request_reply_json(Request *req, int status, cJSON *json)
{
    g_autofree char *text = json_print(json);
    size_t length = strlen(text);

    if (status == HTTP_STATUS_CREATED)
        str_set(&req->created_id, json_string(json, "id"));
    cJSON_Delete(json);
    text[length] = '\n';
    return request_reply(req, status, "application/json", text, length + 1);
}

bool request_reply_wrapped(Request *req, int status, const char *key, cJSON *json)
{
    cJSON *wrapper = cJSON_CreateObject();

    json_add(wrapper, key, json);
    return request_reply_json(req, status, wrapper);
}

bool request_reply_empty(Request *req, int status)
{
    return request_reply(req, status, NULL, "", 0);
}

static bool has_plain_errors(const Request *req, const GError *error)
{
    const char *path = request_path(req);

    return !g_str_has_prefix(path, "/v1/") || g_str_has_prefix(path, "/v1/agents/") ||
           (error_is(error, ERROR_UNAUTHORIZED) && !req->principal &&
            (!req->route || req->route->access != ACCESS_OPEN));
}

void request_fail_with(Request *req, const GError *error, cJSON *fields)
{
    g_autoptr(cJSON) body = fields ? fields : cJSON_CreateObject();
    Exchange *exchange = exchange_of(req);
    int status = error_status(error);

    if (exchange->ended)
        return;
    if (status == 500)
        log_error("request failed", "request_id", req->id.text, "error", error->message);
    if (exchange->begun) {
        exchange_break(exchange);
        return;
    }
    if (has_plain_errors(req, error)) {
        bool is_capacity = error_is(error, ERROR_CAPACITY);

        /* Scripts compare the word before the colon, such as "low_memory". */
        json_add_text(body, "error", error->message, strcspn(error->message, is_capacity ? ":" : ""));
        if (is_capacity) {
            json_add_string(body, "message", error->message);
            if (runtime->host_memory)
                json_add_number(body, "mem_available_percent", pressure_available_percent());
        }
    } else {
        g_autoptr(cJSON) envelope = error_to_json(error);

        json_add(body, "error", cJSON_DetachItemFromArray(envelope, 0));
    }
    if (status == 503)
        request_add_header(req, "retry-after", error_is(error, ERROR_CAPACITY) ? "30" : "5");
    request_reply_json(req, status, g_steal_pointer(&body));
}

void request_fail(Request *req, const GError *error)
{
    request_fail_with(req, error, NULL);
}

static void on_heartbeat(struct ev_loop *loop, ev_timer *timer, int events)
{
    Exchange *exchange = timer->data;

    if (!exchange->unsent->len)
        request_stream_write(&exchange->request, H2O_STRLIT(": heartbeat\n\n"));
}

void request_sse_begin(Request *req, void (*on_drain)(Request *req))
{
    Exchange *exchange = exchange_of(req);

    if (exchange->begun)
        return;
    request_add_header(req, "x-accel-buffering", "no");
    request_stream_begin(req, 200, "text/event-stream", -1, on_drain);
    ev_timer_init(&exchange->heartbeat, on_heartbeat, HEARTBEAT_S, HEARTBEAT_S);
    exchange->heartbeat.data = exchange;
    ev_timer_start(EV_DEFAULT, &exchange->heartbeat);
}

bool request_sse_send(Request *req, int64_t id, const char *event, const char *json)
{
    g_autofree char *frame = g_strdup_printf("id: %" PRId64 "\nevent: %s\ndata: %s\n\n", id, event, json);

    return request_stream_write(req, frame, strlen(frame));
}

bool request_sse_start_id(Request *req, int64_t *out, GError **error)
{
    const char *last = request_header(req, "last-event-id");

    if (request_query(req, "since") || str_empty(last))
        return request_query_int(req, "since", 0, INT64_MAX, out, error);
    if (!g_ascii_string_to_signed(last, 10, -1, INT64_MAX - 1, out, NULL))
        return FAIL(error, ERROR_INVALID, "Last-Event-ID must be the id of an event");
    ++*out;
    return true;
}

typedef struct {
    UpgradedFn *done;
    void *data;
} Upgrade;

static void on_upgraded(void *data, h2o_socket_t *socket, size_t request_bytes)
{
    g_autofree Upgrade *upgrade = data;
    h2o_socket_export_t exported;

    if (!socket || h2o_socket_export(socket, &exported) != 0) {
        g_clear_pointer(&socket, h2o_socket_close);
        upgrade->done(upgrade->data, -1, "", 0);
        return;
    }
    upgrade->done(upgrade->data, exported.fd, exported.input->bytes + request_bytes,
                  exported.input->size - request_bytes);
    h2o_buffer_dispose(&exported.input);
}

void request_upgrade(Request *req, UpgradedFn *done, void *data)
{
    Exchange *exchange = exchange_of(req);

    set_status(exchange, 101);
    exchange->ended = true;
    exchange_release(exchange);
    ev_io_stop(EV_DEFAULT, &exchange->client_watcher);
    h2o_http1_upgrade(exchange->h2o, NULL, 0, on_upgraded,
                      g_memdup2(&(Upgrade){done, data}, sizeof(Upgrade)));
}
