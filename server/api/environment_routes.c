#include "api/routes.h"

#include "core/environment.h"
#include "core/environment_change.h"
#include "core/layers.h"

typedef struct {
    size_t offset;
    bool full;
} LogReader;

static bool list_choices(Request *req, GError **error)
{
    return request_reply_json(req, 200, environment_choices(req->tenant));
}

static void on_layer_ready(void *data, const GError *error)
{
    if (request_resume(data, error))
        request_reply_empty(data, 204);
}

static bool build_layer(Request *req, GError **error)
{
    return request_await(req, layer_ensure(request_param(req, "layer"), on_layer_ready, req));
}

static bool get_environment(Request *req, GError **error)
{
    return request_reply_json(req, 200, environment_describe(req->sandbox));
}

static void on_accepted(void *data, const GError *error)
{
    Request *req = data;

    if (request_resume(req, error))
        request_reply_json(req, 202, environment_describe(req->sandbox));
}

static bool put_environment(Request *req, GError **error)
{
    const cJSON *body = request_json(req, error);

    return body && request_await(req, environment_change(req->sandbox, body, on_accepted, req));
}

static void on_log_grown(void *data, const GError *error);

static void send_log(Request *req)
{
    LogReader *reader = req->state;
    const char *text = environment_log(req->sandbox, &reader->offset);

    reader->full = *text && !request_stream_write(req, text, strlen(text));
    if (reader->full)
        return;

    Call *waiting = environment_await_log(req->sandbox, on_log_grown, req);
    if (waiting)
        request_await(req, waiting);
    else
        request_stream_end(req);
}

static void on_log_grown(void *data, const GError *error)
{
    if (request_resume(data, error))
        send_log(data);
}

static void on_drain(Request *req)
{
    if (((LogReader *)req->state)->full)
        send_log(req);
}

static bool follow_log(Request *req, GError **error)
{
    req->stream_slot = stream_slot_take(req->principal, error);
    if (!req->stream_slot)
        return false;
    req->state = request_own(req, g_new0(LogReader, 1), g_free);
    request_stream_begin(req, 200, "text/plain; charset=utf-8", -1, on_drain);
    send_log(req);
    return true;
}

const Route ENVIRONMENT_ROUTES[] = {
    {"GET", "/v1/environments", ACCESS_READ, list_choices, 0},
    {"POST", "/v1/layers/{layer}", ACCESS_WRITE, build_layer, 0},
    {"GET", "/v1/sandboxes/{id}/environment", ACCESS_READ, get_environment, 0},
    {"PUT", "/v1/sandboxes/{id}/environment", ACCESS_WRITE, put_environment, 0},
    /* Commands print what they like, the sandbox's variables too. */
    {"GET", "/v1/sandboxes/{id}/environment/log", ACCESS_WRITE, follow_log, 0},
    {0},
};
