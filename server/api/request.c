/* A request's life, and what it asks. */
#include "api/exchange.h"

#include "api/caller.h"
#include "api/intake.h"
#include "core/gateways.h"
#include "core/lifecycle.h"
#include "core/metrics.h"
#include "lib/forwarded.h"

#include <errno.h>
#include <inttypes.h>

#define MAX_JSON_BYTES (2 * MIB)

typedef struct {
    void *resource;
    GDestroyNotify release;
} Owned;

static int waiting;

int exchanges_waiting(void)
{
    return waiting;
}

void exchange_begin_reply(Exchange *exchange)
{
    waiting -= !exchange->begun;
    exchange->begun = true;
}

void exchange_release(Exchange *exchange)
{
    g_clear_pointer(&exchange->pending, call_cancel);
    g_clear_pointer(&exchange->principal_watch, call_cancel);
    g_clear_pointer(&exchange->hold, hold_release);
    ev_timer_stop(EV_DEFAULT, &exchange->heartbeat);
}

static void log_request(const Exchange *exchange)
{
    int status = exchange->h2o->res.status;

    if (exchange->request.route)
        metrics_count_request(exchange->request.route->method, exchange->request.route->path, status,
                              exchange->started_us);
    /* Without the query, which may hold a token. */
    log_write(status >= 500 ? LOG_LEVEL_WARN : LOG_LEVEL_DEBUG, "request", "request_id",
              exchange->request.id.text, "method", exchange->method, "path", exchange->path, "status",
              LOG_INT(status), "tenant", exchange->request.tenant, "us",
              LOG_INT(g_get_monotonic_time() - exchange->started_us), NULL);
}

/* Runs when h2o is done with the request, however it ended. */
static void exchange_dispose(void *data)
{
    Exchange *exchange = data;

    log_request(exchange);
    intake_resume(exchange->socket);
    exchange_begin_reply(exchange);
    exchange->ended = true;
    exchange_release(exchange);
    ev_io_stop(EV_DEFAULT, &exchange->client_watcher);
    g_clear_pointer(&exchange->flush, call_cancel);
    for (size_t i = exchange->owned->len; i-- > 0;)
        g_array_index(exchange->owned, Owned, i).release(g_array_index(exchange->owned, Owned, i).resource);
    g_array_unref(exchange->owned);
    g_ptr_array_unref(exchange->params);
    g_ptr_array_unref(exchange->query);
    g_byte_array_unref(exchange->unsent);
    g_byte_array_unref(exchange->sending);
    g_clear_pointer(&exchange->request.stream_slot, stream_slot_free);
    g_clear_pointer(&exchange->request.principal, principal_unref);
    g_free(exchange->request.audit_detail);
    g_free(exchange->request.created_id);
    g_clear_pointer(&exchange->request.sandbox, sandbox_unref);
    cJSON_Delete(exchange->json);
}

/* h2o itself notices a client leaving only when a write fails. */
static void on_client_readable(struct ev_loop *loop, ev_io *watcher, int events)
{
    ssize_t length = recv(watcher->fd, &(char){0}, 1, MSG_PEEK | MSG_DONTWAIT);

    if (length < 0 && (errno == EAGAIN || errno == EINTR))
        return;
    ev_io_stop(loop, watcher);
    if (length <= 0 && !((Exchange *)watcher->data)->ended)
        exchange_break(watcher->data);
}

static char *copy_text(h2o_req_t *h2o, const char *text, size_t length)
{
    return h2o_strdup(&h2o->pool, text, length).base;
}

int exchange_start(h2o_handler_t *handler, h2o_req_t *h2o)
{
    Exchange *exchange = h2o_mem_alloc_shared(&h2o->pool, sizeof *exchange, exchange_dispose);
    const char *target = copy_text(h2o, h2o->input.path.base, h2o->input.path.len);

    *exchange = (Exchange){
        .request.id = id_new(),
        .h2o = h2o,
        .socket = h2o->conn->callbacks->get_socket(h2o->conn),
        .method = copy_text(h2o, h2o->input.method.base, h2o->input.method.len),
        .target = target,
        .path = copy_text(h2o, target, strcspn(target, "?")),
        .params = g_ptr_array_new_with_free_func(g_free),
        .query = g_ptr_array_new_with_free_func(g_free),
        .owned = g_array_new(false, false, sizeof(Owned)),
        .unsent = g_byte_array_new(),
        .sending = g_byte_array_new(),
        .started_us = g_get_monotonic_time(),
    };
    waiting++;
    intake_hand_over(exchange->socket, exchange);
    request_add_header(&exchange->request, "x-request-id", exchange->request.id.text);
    router_dispatch(&exchange->request);
    if (!exchange->ended) {
        ev_io_init(&exchange->client_watcher, on_client_readable, h2o_socket_get_fd(exchange->socket),
                   EV_READ);
        exchange->client_watcher.data = exchange;
        ev_io_start(EV_DEFAULT, &exchange->client_watcher);
    }
    return 0;
}

const char *request_method(const Request *req)
{
    return exchange_of(req)->method;
}

const char *request_path(const Request *req)
{
    return exchange_of(req)->path;
}

const char *request_target(const Request *req)
{
    return exchange_of(req)->target;
}

static const char *find_pair(const GPtrArray *pairs, const char *name)
{
    for (size_t i = 0; i < pairs->len; i += 2)
        if (str_equal(pairs->pdata[i], name) && !str_empty(pairs->pdata[i + 1]))
            return pairs->pdata[i + 1];
    return NULL;
}

void request_set_param(Request *req, char *name, char *value)
{
    g_ptr_array_add(exchange_of(req)->params, name);
    g_ptr_array_add(exchange_of(req)->params, value);
}

const char *request_param(const Request *req, const char *name)
{
    return find_pair(exchange_of(req)->params, name);
}

bool request_parse_query(Request *req, GError **error)
{
    Exchange *exchange = exchange_of(req);
    const char *mark = strchr(exchange->target, '?');
    g_auto(GStrv) pairs = g_strsplit(mark ? mark + 1 : "", "&", -1);
    g_autoptr(GString) target = g_string_new(exchange->path);
    char separator = '?';

    for (char **pair = pairs; *pair; pair++) {
        g_autofree char *as_sent = g_strdup(*pair);
        const char *equals = strchrnul(g_strdelimit(*pair, "+", ' '), '=');
        char *name = g_uri_unescape_segment(*pair, equals, NULL);
        char *value = g_uri_unescape_string(*equals ? equals + 1 : "", NULL);

        g_ptr_array_add(exchange->query, name);
        g_ptr_array_add(exchange->query, value);
        if (!name || !value)
            return FAIL(error, ERROR_INVALID, "the query's '%.64s' holds a NUL or a broken %% escape",
                        name ? name : *pair);
        if (str_index(CALLER_PARAMETERS, name) < 0) {
            g_string_append_printf(target, "%c%s", separator, as_sent);
            separator = '&';
        }
    }
    exchange->target = copy_text(exchange->h2o, target->str, target->len);
    return true;
}

const char *request_query(const Request *req, const char *name)
{
    return find_pair(exchange_of(req)->query, name);
}

bool request_query_int(const Request *req, const char *name, int64_t min, int64_t max, int64_t *out,
                       GError **error)
{
    const char *value = request_query(req, name);

    if (value && !g_ascii_string_to_signed(value, 10, min, max, out, NULL))
        return FAIL(error, ERROR_INVALID, "'%s' must be an integer from %" PRId64 " to %" PRId64, name, min,
                    max);
    return true;
}

const char *request_header(Request *req, const char *lower_case_name)
{
    h2o_req_t *h2o = exchange_of(req)->h2o;
    ssize_t at = h2o_find_header_by_str(&h2o->headers, lower_case_name, strlen(lower_case_name), -1);
    /* h2o takes these two out of the list. */
    h2o_iovec_t value = str_equal(lower_case_name, "host")      ? h2o->input.authority
                        : str_equal(lower_case_name, "upgrade") ? h2o->upgrade
                        : at >= 0                               ? h2o->headers.entries[at].value
                                                                : (h2o_iovec_t){0};

    return value.base ? copy_text(h2o, value.base, value.len) : NULL;
}

const char *request_client_ip(Request *req)
{
    const char *const *proxies = (const char *const *)config.trusted_proxies;
    h2o_req_t *h2o = exchange_of(req)->h2o;
    char *ip = h2o_mem_alloc_pool(&h2o->pool, INET6_ADDRSTRLEN);
    Address peer = {0};
    struct sockaddr_storage storage = {0};

    h2o->conn->callbacks->get_peername(h2o->conn, (struct sockaddr *)&storage);
    memcpy(&peer, &storage, sizeof peer);
    address_ip(&peer, ip);

    bool behind_proxy = forwarded_trusts(&peer, proxies) || gateways_include(&peer);
    for (size_t i = h2o->headers.size; behind_proxy && i-- > 0;) {
        const h2o_header_t *header = &h2o->headers.entries[i];

        if (header->name == &H2O_TOKEN_X_FORWARDED_FOR->buf)
            behind_proxy = forwarded_read(header->value.base, header->value.len, proxies, ip);
    }
    return ip;
}

bool request_is_same_origin(Request *req)
{
    const char *origin = request_header(req, "origin");
    const char *host = request_header(req, "host");
    const char *authority = origin ? strstr(origin, "://") : NULL;

    return !origin || (authority && host && g_ascii_strcasecmp(authority + 3, host) == 0);
}

const char *request_body(const Request *req, size_t *length)
{
    h2o_iovec_t body = exchange_of(req)->h2o->entity;

    *length = body.base ? body.len : 0;
    return body.base ? body.base : "";
}

const cJSON *request_json(Request *req, GError **error)
{
    Exchange *exchange = exchange_of(req);
    size_t length = 0;
    const char *body = request_body(req, &length);

    if (length > MAX_JSON_BYTES && !(req->route->flags & ROUTE_LARGE_JSON))
        return FAIL_NULL(error, ERROR_TOO_LARGE, "the body is larger than %zu MiB", MAX_JSON_BYTES / MIB);
    if (!exchange->json)
        exchange->json = length ? json_parse(body, length, error) : cJSON_CreateObject();
    if (exchange->json && !cJSON_IsObject(exchange->json))
        return FAIL_NULL(error, ERROR_INVALID, "the body must be a JSON object");
    return exchange->json;
}

void *request_own(Request *req, void *resource, GDestroyNotify release)
{
    if (resource)
        g_array_append_val(exchange_of(req)->owned, ((Owned){resource, release}));
    return resource;
}

bool request_await(Request *req, Call *call)
{
    Exchange *exchange = exchange_of(req);

    g_assert(!exchange->pending);
    exchange->pending = call;
    return true;
}

Call *request_pending(const Request *req)
{
    return exchange_of(req)->pending;
}

bool request_resume(Request *req, const GError *error)
{
    exchange_of(req)->pending = NULL;
    if (error)
        request_fail(req, error);
    return !error;
}

static void on_principal_ended(void *data, const GError *error)
{
    exchange_of(data)->principal_watch = NULL;
    request_fail(data, error);
}

void request_watch_principal(Request *req)
{
    exchange_of(req)->principal_watch = auth_watch(req->principal, on_principal_ended, req);
}

static void on_awake(void *data, const GError *error)
{
    Exchange *exchange = data;
    g_autoptr(GError) failure = NULL;

    if (!request_resume(data, error))
        return;
    /* Only now: a sandbox on its way to sleep waits for holds, while this waited for that sleep. */
    if (!exchange->hold)
        exchange->hold = sandbox_hold(exchange->request.sandbox, HOLD_COMMAND);
    if (!exchange->after_wake(data, &failure))
        request_fail(data, failure);
}

bool request_wake(Request *req, HandlerFn *next)
{
    if (str_equal(request_query(req, "wake"), "false") && !sandbox_is_awake(req->sandbox)) {
        g_autoptr(GError) error = NULL;

        error_set(&error, ERROR_UNAVAILABLE, "the sandbox is asleep, and the call has wake=false");
        request_fail(req, error);
        return true;
    }
    exchange_of(req)->after_wake = next;
    return request_await(req, sandbox_wake(req->sandbox, on_awake, req));
}

void request_let_sleep(Request *req)
{
    g_clear_pointer(&exchange_of(req)->hold, hold_release);
}
