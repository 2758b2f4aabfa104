#include "gateway/activity.h"

#include "gateway/link.h"

#define REPORT_INTERVAL_S 1.0
#define MAX_UNACKNOWLEDGED 64

typedef struct {
    Sandbox *sandbox;
    cJSON *answer;
    Call *quiet;
    Call *limit;
} Drain;

static GQueue listed; /* the sandboxes for the next report, each referenced */
static GQueue unacknowledged;
static int64_t last_seq;
static Call *next_report;

static void send_about(const Sandbox *sandbox, const char *type, bool lookup)
{
    g_autoptr(cJSON) message = link_message(type);

    json_add_string(message, "id", sandbox->id.text);
    if (lookup)
        json_add_bool(message, "lookup", true);
    link_send(message);
}

void activity_wake(Sandbox *sandbox)
{
    if (sandbox->waking || sandbox->awake || sandbox->removed)
        return;
    sandbox->waking = true;
    send_about(sandbox, "wake", !sandbox->known);
}

void activity_answered(Sandbox *sandbox)
{
    sandbox->waking = false;
    if (sandbox->awake)
        sandbox->drained = false;
}

void activity_unreachable(Sandbox *sandbox)
{
    if (ev_now(EV_DEFAULT) < sandbox->unreachable_at + REPORT_INTERVAL_S)
        return;
    sandbox->unreachable_at = ev_now(EV_DEFAULT);
    send_about(sandbox, "unreachable", false);
}

void activity_report(void)
{
    if (!listed.length || !link_is_up() || unacknowledged.length >= MAX_UNACKNOWLEDGED)
        return;

    cJSON *report = link_message("report");
    cJSON *active = cJSON_AddArrayToObject(report, "active");

    for (guint left = listed.length; left > 0; left--) {
        Sandbox *sandbox = g_queue_pop_head(&listed);

        json_add_string(active, NULL, sandbox->id.text);
        /* It was paused behind the control plane's back, with a request inside. */
        if (sandbox->in_flight && !sandbox->drained)
            activity_wake(sandbox);
        sandbox->touched = false;
        sandbox->listed = sandbox->waiting || sandbox->in_flight;
        if (sandbox->listed)
            g_queue_push_tail(&listed, sandbox);
        else
            sandbox_entry_unref(sandbox);
    }
    json_add_int(report, "seq", ++last_seq);
    g_queue_push_tail(&unacknowledged, report);
    link_send(report);
}

static void on_report_due(void *data, const GError *error)
{
    next_report = listed.length ? call_after(REPORT_INTERVAL_S, on_report_due, NULL) : NULL;
    activity_report();
}

void activity_touch(Sandbox *sandbox)
{
    sandbox->touched = true;
    if (sandbox->listed)
        return;
    sandbox->listed = true;
    g_queue_push_tail(&listed, sandbox_entry_ref(sandbox));
    if (!next_report)
        next_report = call_later(NULL, on_report_due, NULL);
}

void activity_count(Sandbox *sandbox, int waiting, int in_flight)
{
    sandbox->waiting += (unsigned)waiting;
    sandbox->in_flight += (unsigned)in_flight;
    activity_touch(sandbox);
    if (!sandbox->in_flight && waiters_count(&sandbox->quiet))
        waiters_finish(&sandbox->quiet, NULL);
}

static void answer_drain(Sandbox *sandbox, cJSON *taken, bool busy)
{
    g_autoptr(cJSON) answer = taken;

    if (sandbox)
        sandbox_entry_close_idle(sandbox);
    json_add_bool(answer, "busy", busy);
    link_send(answer);
}

static void drain_finish(Drain *drain)
{
    g_clear_pointer(&drain->quiet, call_cancel);
    g_clear_pointer(&drain->limit, call_cancel);
    answer_drain(drain->sandbox, drain->answer, drain->sandbox->in_flight);
    sandbox_entry_unref(drain->sandbox);
    g_free(drain);
}

static void on_quiet(void *data, const GError *error)
{
    ((Drain *)data)->quiet = NULL;
    drain_finish(data);
}

static void on_drain_limit(void *data, const GError *error)
{
    ((Drain *)data)->limit = NULL;
    drain_finish(data);
}

void activity_drain(Sandbox *sandbox, const cJSON *message)
{
    double wait_s = json_number(message, "wait_s");
    cJSON *answer = link_message("drained");

    json_add(answer, "ref", json_copy(json_item(message, "ref")));
    if (sandbox)
        sandbox->drained = true;
    if (!sandbox || wait_s <= 0 || !sandbox->in_flight) {
        answer_drain(sandbox, answer,
                     sandbox && wait_s <= 0 && (sandbox->in_flight || sandbox->waiting || sandbox->touched));
        return;
    }

    Drain *drain = g_new(Drain, 1);
    *drain = (Drain){.sandbox = sandbox_entry_ref(sandbox),
                     .answer = answer,
                     .quiet = waiters_add(&sandbox->quiet, on_quiet, drain),
                     .limit = call_after(wait_s, on_drain_limit, drain)};
}

void activity_acknowledge(int64_t seq)
{
    while (unacknowledged.length && json_int(g_queue_peek_head(&unacknowledged), "seq") <= seq)
        cJSON_Delete(g_queue_pop_head(&unacknowledged));
}

static void repeat_wake(void *id, void *entry, void *unused)
{
    const Sandbox *sandbox = entry;

    if (sandbox->waking)
        send_about(sandbox, "wake", !sandbox->known);
}

void activity_repeat(void)
{
    for (GList *link = unacknowledged.head; link; link = link->next)
        link_send(link->data);
    g_hash_table_foreach(table.sandboxes, repeat_wake, NULL);
}
