#include "runtime/engine.h"

#include "runtime/setup.h"

#include <string.h>

#define OLDEST_API_MINOR 41 /* Docker 20.10 */
#define NEWEST_API_MINOR 52 /* Docker 29 */
#define PING_TIMEOUT_S 10
#define MAX_WAITING 4096
#define MAX_REPLY_BYTES (128 * MIB)

typedef struct {
    unsigned width;
    double timeout_s; /* waiting in the queue included */
    GQueue running;
    GQueue waiting;
} Lane;

typedef struct {
    Call call;
    Lane *lane;
    GQueue *queue; /* the one of its lane that holds `link`, if any */
    GList link;
    const char *method;
    char *url;
    cJSON *body;
    Call *pending; /* the transfer, or a failure on its way */
    Call *deadline;
    EngineFn *done;
    void *data;
} EngineCall;

typedef struct {
    Call call;
    Call *transfer;
    DoneFn *done;
    void *data;
} Ping;

static Lane lanes[] = {
    [LANE_SETUP] = {.width = 1, .timeout_s = 60},
    [LANE_QUICK] = {.width = 64, .timeout_s = 20},
    [LANE_START] = {.width = 4, .timeout_s = 120},
    [LANE_STOP] = {.width = 8, .timeout_s = 120},
};
static void (*report_silence)(void); /* NULL while the engine is away */
static GError *away_reason;

static GError *silence_error(const char *cause)
{
    return error_new(ERROR_UNAVAILABLE, "Docker does not answer at %s: %s", docker.socket_path, cause);
}

static char *url_for(const char *path)
{
    return g_strdup_printf("http://docker/v1.%d%s", docker.api_minor, path);
}

static void enqueue(EngineCall *call, GQueue *queue)
{
    if (call->queue)
        g_queue_unlink(call->queue, &call->link);
    call->queue = queue;
    if (queue)
        g_queue_push_tail_link(queue, &call->link);
}

static void lane_advance(Lane *lane);

static void engine_call_free(Call *handle)
{
    EngineCall *call = (EngineCall *)handle;

    g_clear_pointer(&call->pending, call_cancel);
    g_clear_pointer(&call->deadline, call_cancel);
    enqueue(call, NULL);
    lane_advance(call->lane);
    cJSON_Delete(call->body);
    g_free(call->url);
    g_free(call);
}

static void finish(EngineCall *call, const cJSON *reply, const GError *error)
{
    EngineFn *done = call->done;
    void *data = call->data;

    engine_call_free(&call->call);
    done(data, reply, error);
}

static void finish_in_silence(EngineCall *call, const char *cause)
{
    g_autoptr(GError) error = silence_error(cause);

    if (report_silence)
        report_silence();
    finish(call, NULL, error);
}

static GError *refusal_error(int status, const cJSON *reply)
{
    const char *message = json_string(reply, "message");
    ErrorCode code = status == 404 ? ERROR_NOT_FOUND : status == 409 ? ERROR_CONFLICT : ERROR_INTERNAL;

    if (!message)
        return error_new(code, "Docker answered with status %d", status);
    return error_new(strstr(message, "no space left on device") ? ERROR_NO_SPACE : code, "Docker: %s",
                     message);
}

static void on_response(void *data, const HttpResponse *response, const GError *error)
{
    EngineCall *call = data;

    call->pending = NULL;
    if (error) {
        finish_in_silence(call, error->message);
        return;
    }

    g_autoptr(cJSON) reply = json_parse_lossy(response->body->str, response->body->len, NULL);
    g_autoptr(GError) refusal = NULL;

    if (response->status >= 400)
        refusal = refusal_error(response->status, reply);
    else if (response->body->len && !reply && !strstr(call->url, "/libpod/")) /* which may answer a bare id */
        refusal = error_new(ERROR_INTERNAL, "Docker's reply is not JSON");
    finish(call, refusal ? NULL : reply, refusal);
}

static void on_deadline(void *data, const GError *error)
{
    EngineCall *call = data;

    call->deadline = NULL;
    finish_in_silence(call, "the call took too long");
}

static void on_failed(void *data, const GError *error)
{
    EngineCall *call = data;

    call->pending = NULL;
    finish(call, NULL, error);
}

static void fail_soon(EngineCall *call, GError *error)
{
    g_clear_pointer(&call->pending, call_cancel);
    enqueue(call, NULL);
    call->pending = call_later(error, on_failed, call);
}

static void lane_advance(Lane *lane)
{
    while (lane->waiting.length && lane->running.length < lane->width) {
        EngineCall *call = g_queue_peek_head(&lane->waiting);
        HttpRequest request = {.method = call->method,
                               .url = call->url,
                               .unix_socket = docker.socket_path,
                               .json = call->body,
                               .max_body_bytes = MAX_REPLY_BYTES};

        enqueue(call, &lane->running);
        call->pending = http_start(&request, on_response, call);
    }
}

Call *engine_call(EngineLane lane, const char *method, const cJSON *body, EngineFn *done, void *data,
                  const char *path_format, ...)
{
    EngineCall *call = g_new(EngineCall, 1);
    va_list arguments;

    va_start(arguments, path_format);
    g_autofree char *path = g_strdup_vprintf(path_format, arguments);
    va_end(arguments);

    *call = (EngineCall){.call.cancel = engine_call_free,
                         .lane = &lanes[lane],
                         .link.data = call,
                         .method = method,
                         .url = url_for(path),
                         .body = json_copy(body),
                         .done = done,
                         .data = data};
    if (lane != LANE_SETUP && !report_silence) {
        fail_soon(call, away_reason ? g_error_copy(away_reason) : silence_error("not connected yet"));
    } else if (call->lane->waiting.length >= MAX_WAITING) {
        fail_soon(call, error_new(ERROR_UNAVAILABLE, "too many calls are waiting for Docker; try again"));
    } else {
        call->deadline = call_after(call->lane->timeout_s, on_deadline, call);
        enqueue(call, &call->lane->waiting);
        lane_advance(call->lane);
    }
    return &call->call;
}

void engine_set_away(const GError *reason)
{
    report_silence = NULL;
    g_clear_error(&away_reason);
    away_reason = g_error_copy(reason);
    for (Lane *lane = &lanes[LANE_QUICK]; lane <= &lanes[LANE_STOP]; lane++) {
        while (lane->waiting.length)
            fail_soon(g_queue_peek_head(&lane->waiting), g_error_copy(reason));
        while (lane->running.length)
            fail_soon(g_queue_peek_head(&lane->running), g_error_copy(reason));
    }
}

void engine_set_present(void (*on_silence)(void))
{
    report_silence = on_silence;
    lanes[LANE_START].width = MAX(4, g_get_num_processors());
}

static GError *settle_version(const HttpResponse *response)
{
    const char *version = http_header(response, "api-version");
    uint64_t minor = 0;

    if (response->status != 200 || !version || !g_str_has_prefix(version, "1.") ||
        !g_ascii_string_to_unsigned(version + 2, 10, 0, INT_MAX, &minor, NULL))
        return silence_error("something else does");
    if (minor < OLDEST_API_MINOR)
        return error_new(ERROR_UNAVAILABLE,
                         "Docker speaks API version %s; sandboxd needs Docker 20.10 or newer", version);
    docker.is_podman = http_header(response, "libpod-api-version") != NULL;
    docker.api_minor = (int)MIN(minor, NEWEST_API_MINOR);
    return NULL;
}

static void on_pong(void *data, const HttpResponse *response, const GError *error)
{
    g_autofree Ping *ping = data;
    g_autoptr(GError) result = error ? silence_error(error->message) : settle_version(response);

    ping->done(ping->data, result);
}

static void ping_cancel(Call *call)
{
    g_autofree Ping *ping = (Ping *)call;

    call_cancel(ping->transfer);
}

Call *engine_ping(DoneFn *done, void *data)
{
    HttpRequest request = {
        .url = "http://docker/_ping", .unix_socket = docker.socket_path, .timeout_s = PING_TIMEOUT_S};
    Ping *ping = g_new(Ping, 1);

    *ping = (Ping){.call.cancel = ping_cancel, .done = done, .data = data};
    ping->transfer = http_start(&request, on_pong, ping);
    return &ping->call;
}

Call *engine_stream(const char *path, HttpRequest request, HttpDoneFn *done, void *data)
{
    g_autofree char *url = url_for(path);

    request.url = url;
    request.unix_socket = docker.socket_path;
    return http_start(&request, done, data);
}
