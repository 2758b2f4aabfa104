/* What a sandbox and the host use: one reading, or a stream of them. Neither wakes a sandbox or keeps it
 * awake. */
#include "api/routes.h"

#include "api/sandbox_calls.h"
#include "core/disk_use.h"
#include "core/reconcile.h"

#define INTERVAL_S 2

typedef struct {
    HandlerFn *measure;
    int64_t sent;
    bool waiting; /* for the client to take the last reading */
} Feed;

static void on_due(void *data, const GError *unused)
{
    Request *req = data;
    g_autoptr(GError) error = NULL;

    if (request_resume(req, NULL) && !((Feed *)req->state)->measure(req, &error))
        request_fail(req, error);
}

static void on_drain(Request *req)
{
    Feed *feed = req->state;

    if (feed->waiting)
        request_await(req, call_after(INTERVAL_S, on_due, req));
    feed->waiting = false;
}

/* Takes the reading. */
static bool deliver(Request *req, cJSON *reading)
{
    Feed *feed = req->state;

    json_add_int(reading, "measured_at_ms", now_ms());
    if (!feed)
        return request_reply_json(req, 200, reading);

    g_autofree char *text = json_print(reading);
    cJSON_Delete(reading);
    if (!feed->sent)
        request_sse_begin(req, on_drain);
    feed->waiting = true;
    request_sse_send(req, ++feed->sent, "stats", text);
    return true;
}

static bool begin_feed(Request *req, HandlerFn *measure, GError **error)
{
    Feed *feed = req->state = request_own(req, g_new0(Feed, 1), g_free);

    feed->measure = measure;
    return measure(req, error);
}

static void on_usage(void *data, const InstanceUsage *usage, const GError *error)
{
    static const InstanceUsage STOPPED = {0};
    Request *req = data;

    if (!request_resume(req, error_is(error, ERROR_NOT_FOUND) ? NULL : error))
        return;
    if (error)
        usage = &STOPPED;

    g_autoptr(cJSON) disk = disk_use_describe(req->sandbox);
    cJSON *json = cJSON_CreateObject();
    if (json_item(disk, "measured_at"))
        json_add_int(json, "disk_bytes", json_int(disk, "workspace_bytes"));
    json_add_int(json, "memory_bytes", usage->memory_bytes);
    json_add_int(json, "memory_limit_bytes", req->sandbox->record.memory_mb * (int64_t)MIB);
    json_add_int(json, "swap_bytes", usage->swap_bytes);
    json_add_int(json, "cpu_usec", usage->cpu_usec);
    json_add_int(json, "pids", usage->pids);
    json_add_int(json, "oom_kills", usage->oom_kills);
    deliver(req, json);
}

static bool get_stats(Request *req, GError **error)
{
    return engine_require(runtime->usage, "a sandbox's stats", error) &&
           sandbox_find(req->tenant, req->sandbox->record.id, error) && require_created(req, error) &&
           engine_check(error) && request_await(req, runtime->usage(req->sandbox->record.id, on_usage, req));
}

static bool stream_stats(Request *req, GError **error)
{
    return begin_feed(req, get_stats, error);
}

static cJSON *count_sandboxes(void)
{
    g_autoptr(GPtrArray) sandboxes = sandbox_all();
    cJSON *json = cJSON_CreateObject();
    int running = 0;
    int paused = 0;
    int stopped = 0;

    for (unsigned i = 0; i < sandboxes->len; i++) {
        const Sandbox *sandbox = sandboxes->pdata[i];

        running += sandbox->record.state == SANDBOX_RUNNING;
        paused += sandbox->record.state == SANDBOX_PAUSED;
        stopped += sandbox->record.state == SANDBOX_STOPPED;
    }
    json_add_int(json, "running", running);
    json_add_int(json, "paused", paused);
    json_add_int(json, "stopped", stopped);
    return json;
}

static bool get_host_stats(Request *req, GError **error)
{
    HostMemory memory;
    if (!engine_require(runtime->host_memory, "a host's stats", error) ||
        !runtime->host_memory(&memory, error))
        return false;

    cJSON *json = cJSON_CreateObject();
    json_add_int(json, "memory_total_mb", memory.total_mb);
    json_add_int(json, "memory_available_mb", memory.available_mb);
    json_add_int(json, "swap_free_mb", memory.swap_free_mb);
    json_add(json, "sandboxes", count_sandboxes());
    return deliver(req, json);
}

static bool stream_host_stats(Request *req, GError **error)
{
    return begin_feed(req, get_host_stats, error);
}

const Route STATS_ROUTES[] = {
    {"GET", "/v1/sandboxes/{id}/stats", ACCESS_READ, get_stats, 0},
    {"GET", "/v1/sandboxes/{id}/stats/events", ACCESS_READ, stream_stats, 0},
    {"GET", "/v1/host/stats", ACCESS_OPERATOR, get_host_stats, 0},
    {"GET", "/v1/host/stats/events", ACCESS_OPERATOR, stream_host_stats, 0},
    {0},
};
