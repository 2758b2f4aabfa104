#include "core/guest.h"

#include "lib/limiter.h"
#include "lib/lines.h"
#include "lib/wire.h"

#define MAX_STATUS_BYTES (256 * KIB)
/* After each status the stream rests, so a guest that floods costs little. */
#define REST_S 0.05
#define MAX_BYTES_PER_S (128.0 * KIB)
#define RECONNECT_S 1
#define MAX_STATUS_VALUES 2048

typedef struct {
    Call call;
    Sandbox *sandbox;
    Call *stream;
    Call *timer;
    Lines lines;
    GString *latest;
} Watch;

const char *guest_preview_status(const Sandbox *sandbox)
{
    static const char *const STATUSES[] = {"starting", "ready", "down", "error", "none", NULL};
    int position = str_index(STATUSES, json_string(json_item(sandbox->guest_status, "preview"), "status"));

    return position >= 0                              ? STATUSES[position]
           : sandbox->record.state == SANDBOX_STOPPED ? "down"
                                                      : "starting";
}

/* A guest chooses when its status changes, and must not fill the log or push out its tenant's events. */
static void announce(const Sandbox *sandbox, const char *type, const char *severity, const char *message)
{
    static const Rate RATE = {.interval_s = 10, .burst = 20};
    static Limiter limiter;
    g_autofree char *key = g_strconcat(sandbox->record.id, " ", type, NULL);

    if (limiter_wait(&limiter, key, RATE, monotonic_s()) > 0)
        return;
    limiter_spend(&limiter, key, RATE, monotonic_s(), 1);
    sandbox_announce(sandbox, type, severity, message);
}

/* The engine's own events for this do not come on every kernel. */
static void note_out_of_memory(Sandbox *sandbox, const cJSON *status)
{
    if (!sandbox->guest_status ||
        json_int(status, "oom_kills") <= json_int(sandbox->guest_status, "oom_kills"))
        return;

    g_autofree char *message = g_strdup_printf("a process was killed at the sandbox's memory limit of %d MB",
                                               (int)sandbox->record.memory_mb);
    sandbox->last_out_of_memory_at = now_ms();
    announce(sandbox, "sandbox.out_of_memory", "warning", message);
}

/* Takes its values out of the budget, and stops counting when that is spent. */
static bool fits(const cJSON *json, int *budget)
{
    for (const cJSON *child = json->child; child; child = child->next)
        if (--*budget < 0 || !fits(child, budget))
            return false;
    return true;
}

/* A guest with no valid manifest names none, and the last one stays. */
static int64_t web_port_in(const Sandbox *sandbox, const cJSON *status)
{
    return json_item(status, "web_port") ? json_int(status, "web_port") : sandbox->record.web_port;
}

void guest_accept_status(Sandbox *sandbox, const cJSON *status)
{
    /* It is kept, and goes into every list. A reply to a call may be far larger than a line of the stream. */
    g_autofree char *text = fits(status, &(int){MAX_STATUS_VALUES}) ? json_print(status) : NULL;
    if (!text || strlen(text) > MAX_STATUS_BYTES)
        return;

    const char *before = guest_preview_status(sandbox);
    int64_t web_port = web_port_in(sandbox, status);
    bool was_busy = json_int(sandbox->guest_status, "busy_commands") > 0;

    note_out_of_memory(sandbox, status);
    cJSON_Delete(sandbox->guest_status);
    sandbox->guest_status = json_copy(status);
    if (was_busy)
        sandbox_touch(sandbox);
    if (web_port != sandbox->record.web_port && web_port >= 0 && web_port <= UINT16_MAX &&
        web_port != GUEST_PORT) {
        g_autoptr(cJSON) ports_before = sandbox_exposed_ports(sandbox);

        sandbox->record.web_port = web_port;
        g_autoptr(cJSON) ports = sandbox_exposed_ports(sandbox);
        sandbox->guest_current &=
            cJSON_Compare(ports, ports_before, true) != 0; /* it is told its preview URLs */
        sandbox_save(sandbox);
    }

    const char *now = guest_preview_status(sandbox);
    if (!str_equal(now, before) && str_equal(now, "ready"))
        announce(sandbox, "preview.health.ok", NULL, "the app answers");
    else if (!str_equal(now, before) &&
             (str_equal(now, "error") || (str_equal(now, "down") && str_equal(before, "ready"))))
        announce(sandbox, "preview.health.failed", "warning", "the app does not answer");
    sandbox_notify(sandbox, SANDBOX_GUEST_STATUS, NULL);
}

static void watch_free(Call *call)
{
    Watch *watch = (Watch *)call;

    g_clear_pointer(&watch->stream, call_cancel);
    g_clear_pointer(&watch->timer, call_cancel);
    lines_clear(&watch->lines);
    g_string_free(watch->latest, true);
    g_free(watch);
}

static void watch_connect(void *data, const GError *error);

static void watch_retry(Watch *watch)
{
    g_clear_pointer(&watch->stream, call_cancel);
    g_clear_pointer(&watch->timer, call_cancel);
    lines_clear(&watch->lines);
    watch->timer = call_after(RECONNECT_S, watch_connect, watch);
}

static bool on_line(void *data, const char *line, size_t length)
{
    g_string_append_len(g_string_truncate(((Watch *)data)->latest, 0), line, (gssize)length);
    return true;
}

static void on_rested(void *data, const GError *error)
{
    Watch *watch = data;

    watch->timer = NULL;
    guest_resume(watch->stream);
}

/* A new web port is stored and sent to the gateways, so the stream rests longer if it keeps changing. */
static double rest_after_port_s(const Sandbox *sandbox, const cJSON *status)
{
    static const Rate RATE = {.interval_s = 3, .burst = 10};
    static Limiter limiter;

    if (web_port_in(sandbox, status) == sandbox->record.web_port)
        return 0;
    limiter_spend(&limiter, sandbox->record.id, RATE, monotonic_s(), 1);
    return limiter_wait(&limiter, sandbox->record.id, RATE, monotonic_s());
}

static bool on_data(void *data, const char *bytes, size_t length)
{
    Watch *watch = data;

    g_string_truncate(watch->latest, 0);
    if (!lines_feed(&watch->lines, bytes, length, on_line, watch, NULL)) {
        watch_retry(watch);
        return false;
    }

    g_autoptr(cJSON) status = json_parse_lossy(watch->latest->str, watch->latest->len, NULL);
    double rest_s = rest_after_port_s(watch->sandbox, status);

    watch->timer = call_after(MAX(MAX(REST_S, rest_s), (double)length / MAX_BYTES_PER_S), on_rested, watch);
    /* Last, since observers may end the watch. */
    if (cJSON_IsObject(status))
        guest_accept_status(watch->sandbox, status);
    return false;
}

static void on_closed(void *data, const HttpResponse *response, const GError *error)
{
    ((Watch *)data)->stream = NULL;
    watch_retry(data);
}

static void watch_connect(void *data, const GError *error)
{
    Watch *watch = data;

    watch->timer = NULL;
    watch->stream =
        guest_request(watch->sandbox, &(HttpRequest){.url = "/watch", .on_data = on_data}, on_closed, watch);
}

void guest_watch(Sandbox *sandbox)
{
    if (sandbox->guest_watch)
        return;

    Watch *watch = g_new(Watch, 1);
    *watch = (Watch){.call.cancel = watch_free,
                     .sandbox = sandbox,
                     .lines.max_bytes = MAX_STATUS_BYTES,
                     .latest = g_string_new(NULL)};
    sandbox->guest_watch = &watch->call;
    watch_connect(watch, NULL);
}
