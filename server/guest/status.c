#include "guest/status.h"

#include "guest/command.h"
#include "guest/health.h"
#include "guest/ports.h"
#include "guest/proc.h"
#include "guest/routes.h"
#include "guest/supervisor.h"

/* Changes are sent at once, and slowed to one an interval only after a burst. */
#define INTERVAL_S 0.05
#define BURST 4

static int64_t booted_at_ms;
static GQueue watchers;
static Call *publishing;
static ev_tstamp credit_used_until;
static char *published;

void status_init(void)
{
    booted_at_ms = now_ms();
}

/* The part whose changes are announced. */
static cJSON *state_to_json(void)
{
    cJSON *status = cJSON_CreateObject();

    supervisor_to_json(status);
    json_add_int(status, "busy_commands", commands_count_busy());
    json_add_int(status, "oom_kills", proc_oom_kills());
    return status;
}

cJSON *status_to_json(void)
{
    cJSON *status = state_to_json();
    cJSON *guest = cJSON_AddObjectToObject(status, "runtimed");

    json_add_string(guest, "version", GUEST_VERSION);
    json_add_time(guest, "booted_at", booted_at_ms);
    json_add_int(guest, "uptime_s", (now_ms() - booted_at_ms) / 1000);
    json_add_time(json_item(status, "preview"), "last_checked_at", health_checked_at_ms());
    json_add(status, "listening_ports", ports_listening());
    return status;
}

/* A watcher that is behind gets only the latest status, once it has caught up. */
static void send_status(void *data)
{
    Request *req = data;
    bool behind = request_is_full(req);

    request_on_drain(req, behind ? send_status : NULL, req);
    if (!behind)
        request_write_json(req, status_to_json());
}

static void publish(void *data, const GError *error)
{
    g_autoptr(cJSON) state = state_to_json();
    g_autofree char *text = json_print(state);

    publishing = NULL;
    if (str_equal(text, published))
        return;
    str_set(&published, text);
    credit_used_until = MAX(credit_used_until, ev_now(EV_DEFAULT)) + INTERVAL_S;
    for (GList *link = watchers.head; link; link = link->next)
        send_status(link->data);
}

void status_changed(void)
{
    double delay_s = credit_used_until - BURST * INTERVAL_S - ev_now(EV_DEFAULT);

    if (!publishing)
        publishing = call_after(MIN(delay_s, INTERVAL_S), publish, NULL);
}

static bool get_status(Request *req, GError **error)
{
    health_refresh();
    request_reply_json(req, 200, status_to_json());
    return true;
}

static void on_watcher_left(void *data)
{
    g_queue_remove(&watchers, data);
}

static bool watch_status(Request *req, GError **error)
{
    /* What this watcher sees now may be a state that is gone before the next announcement. */
    if (publishing)
        str_set(&published, NULL);
    request_begin(req, 200, "application/x-ndjson");
    request_on_close(req, on_watcher_left, req);
    g_queue_push_tail(&watchers, req);
    send_status(req);
    return true;
}

const Route STATUS_ROUTES[] = {
    {"GET", "/status", get_status, 0},
    {"GET", "/watch", watch_status, 0},
    {0},
};
