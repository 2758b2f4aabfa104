#include "guest/files/pump.h"

#include "lib/log.h"

#include <malloc.h>

#define TURN_BYTES (256 * KIB)
#define TURN_US 50000

typedef struct {
    PumpSpec spec;
    char *disposition;
    void *state;
    Request *req; /* NULL once the client has left */
    GString *out;
    bool working; /* a thread has `state`, `out` and `done` */
    bool begun;
    bool done;
} Pump;

static void take_turn(void *data);

static void pump_free(Pump *pump)
{
    pump->spec.free_state(pump->state);
    g_string_free(pump->out, true);
    g_free(pump->disposition);
    /* A large folder's names are many small blocks, which free alone does not give back. */
    if (pump->begun)
        malloc_trim(0);
    g_free(pump);
}

static bool run_turn(void *data, GError **error)
{
    Pump *pump = data;
    int64_t deadline_us = g_get_monotonic_time() + TURN_US;

    g_string_truncate(pump->out, 0);
    while (!pump->done && pump->out->len < TURN_BYTES && g_get_monotonic_time() < deadline_us)
        if (!pump->spec.step(pump->state, pump->out, &pump->done, error))
            return false;
    return true;
}

static void send_output(Pump *pump)
{
    Request *req = pump->req;

    if (!pump->begun && pump->disposition)
        request_add_header(req, "Content-Disposition", "%s", pump->disposition);
    if (!pump->begun && pump->done) {
        request_reply(req, 200, pump->spec.content_type, pump->out->str, pump->out->len);
        return;
    }
    if (!pump->begun)
        request_begin(req, 200, pump->spec.content_type);
    pump->begun = true;
    request_write(req, pump->out->str, pump->out->len);
    if (pump->done)
        request_end(req);
}

static void on_turn_done(void *data, const GError *error)
{
    Pump *pump = data;

    pump->working = false;
    if (pump->req && error) {
        if (pump->begun)
            log_warn("reply cut short", "error", error->message);
        request_fail(pump->req, error);
    } else if (pump->req && (pump->out->len || pump->done)) {
        send_output(pump);
    }

    if (!pump->req || error || pump->done)
        pump_free(pump);
    else if (!request_is_full(pump->req))
        take_turn(pump);
}

static void take_turn(void *data)
{
    Pump *pump = data;

    if (pump->working)
        return;
    pump->working = true;
    work_start(pump->spec.lane, run_turn, pump, NULL, on_turn_done, pump);
}

static void on_close(void *data)
{
    Pump *pump = data;

    pump->req = NULL;
    if (!pump->working)
        pump_free(pump);
}

bool pump_start(Request *req, const PumpSpec *spec, void *state)
{
    Pump *pump = g_new(Pump, 1);

    *pump = (Pump){.spec = *spec,
                   .disposition = g_strdup(spec->disposition),
                   .state = state,
                   .req = req,
                   .out = g_string_new(NULL)};
    request_on_close(req, on_close, pump);
    request_on_drain(req, take_turn, pump);
    take_turn(pump);
    return true;
}

void pump_open_object(GString *out, cJSON *object, const char *key)
{
    pump_append_json(out, object);
    g_string_append_printf(g_string_truncate(out, out->len - 1), ",\"%s\":", key);
}

void pump_append_json(GString *out, cJSON *json)
{
    g_autofree char *text = json_print(json);

    g_string_append(out, text);
    cJSON_Delete(json);
}
