/* Hands a task to its guest and copies the guest's journal. The next number wanted is always the one after
 * the last stored, so a broken connection or a restart neither loses nor repeats an event. */
#include "core/guest.h"
#include "core/lifecycle.h"
#include "core/link.h"
#include "core/quota.h"
#include "core/task_run.h"
#include "core/threads.h"
#include "lib/task_limits.h"
#include "store/tasks.h"

#define CALL_TIMEOUT_S 60
#define RETRY_S 0.5
#define MAX_FAILED_ATTEMPTS 120
#define NO_MEMORY_RETRY_MS 2000
/* The guest keeps a task's time. These bound a guest that does not: after its timeout, and after a stop. */
#define CHECKS_ALLOWANCE_S 1800
#define STOP_ALLOWANCE_S 30

static const char *const GUEST_EVENTS[] = {
    "status",   "checkpoint",      "text",   "thought", "message",      "tool", "plan", "usage",
    "decision", "decision_closed", "notice", "build",   "verification", NULL};

static void contact_guest(void *data, const GError *unused);

static void give_up(Run *run, const char *reason, const char *message)
{
    tell_guest(run->sandbox, "POST", "/tasks/%s/stop", run->id);
    run_fail(run, reason, NULL, message);
}

static void on_deadline(void *data, const GError *unused)
{
    Run *run = data;

    run->deadline = NULL;
    if (run->stop && !run->stop->child)
        give_up(run, "cancelled", "the task was cancelled, but the sandbox did not confirm that");
    else
        give_up(run, "agent_timeout", "the sandbox did not finish the task in time");
}

static void set_deadline(Run *run, double after_s)
{
    g_clear_pointer(&run->deadline, call_cancel);
    run->deadline = call_after(after_s, on_deadline, run);
}

static void on_interrupted(Run *run, const GError *error)
{
    run->pending = NULL;
    lines_clear(&run->lines);
    if (error_is(error, ERROR_NOT_FOUND)) {
        run_fail(run, "sandbox_unavailable", NULL, "the sandbox was restarted under the task");
    } else if (++run->failed_attempts < MAX_FAILED_ATTEMPTS && (!error || error_status(error) >= 500)) {
        run->pending = call_after(RETRY_S, contact_guest, run);
    } else {
        g_autofree char *message =
            g_strconcat("the sandbox could not run the task: ", error ? error->message : "it hung up", NULL);
        give_up(run, "sandbox_unavailable", message);
    }
}

static bool on_line(void *data, const char *line, size_t length)
{
    Run *run = data;
    g_autoptr(cJSON) event = json_parse(line, length, NULL);
    g_autoptr(GError) error = NULL;
    const char *type = json_string(event, "type");
    const cJSON *content = json_item(event, "data");

    if (!type || !cJSON_IsObject(content) || json_int(event, "n") != run->next_guest_event ||
        run->next_guest_event >= TASK_MAX_EVENTS || run->guest_bytes + length > TASK_MAX_JOURNAL_BYTES) {
        give_up(run, "internal", "the sandbox sent events that are malformed or too many");
        return false;
    }
    if (str_equal(type, "done")) {
        run_finish(run, content);
        return false;
    }
    /* A type that we do not know is skipped: the guest may be of another release. */
    if (str_index(GUEST_EVENTS, type) >= 0 &&
        !run_record(run, run->next_guest_event, type, content, &error)) {
        log_error("task's event not stored yet", "task", run->id, "error", error->message);
        /* The guest keeps its events, so a full disk can be waited out until the task's deadline. */
        call_cancel(run->pending);
        lines_clear(&run->lines);
        run->pending = call_after(STORE_RETRY_S, contact_guest, run);
        return false;
    }
    run->next_guest_event++;
    run->guest_bytes += length;
    run->failed_attempts = 0;
    return true;
}

static bool on_journal_data(void *data, const char *bytes, size_t length)
{
    Run *run = data;
    g_autoptr(GError) error = NULL;

    if (!lines_feed(&run->lines, bytes, length, on_line, run, &error) && error)
        give_up(run, "internal", "the sandbox sent an event that is too large");
    return true;
}

static void on_journal_end(void *data, const HttpResponse *response, const GError *error)
{
    on_interrupted(data, error);
}

/* A failure is not retried here: the journal's connection fails too, and the stop is repeated after that. */
static void on_stop_sent(void *data, const cJSON *reply, const GError *error)
{
    Run *run = data;

    run->stopping = NULL;
    /* The guest ignores a cause between two prompts. Kept, it would mask the next, or end a later repair. */
    if (!error && run->stop->child)
        g_clear_pointer(&run->stop, cJSON_Delete);
}

static void send_stop(Run *run)
{
    g_autofree char *path = g_strdup_printf("/tasks/%s/stop", run->id);

    g_clear_pointer(&run->stopping, call_cancel);
    run->stopping = guest_call(run->sandbox, "POST", path, run->stop, CALL_TIMEOUT_S, on_stop_sent, run);
}

void run_stop(Run *run, const char *cause)
{
    if (run->stop && (cause || !run->stop->child))
        return;
    cJSON_Delete(run->stop);
    run->stop = cJSON_CreateObject();
    json_add_string(run->stop, "cause", cause);
    if (!cause)
        set_deadline(run, STOP_ALLOWANCE_S);
    send_stop(run);
}

static void on_accepted(void *data, const cJSON *reply, const GError *error)
{
    Run *run = data;
    if (error) {
        on_interrupted(run, error);
        return;
    }

    g_autofree char *path = g_strdup_printf("/tasks/%s/journal?from=%d", run->id, (int)run->next_guest_event);
    run->lines.max_bytes = TASK_MAX_EVENT_BYTES;
    run->pending = guest_request(run->sandbox, &(HttpRequest){.url = path, .on_data = on_journal_data},
                                 on_journal_end, run);
    if (run->stop)
        send_stop(run);
}

static cJSON *guest_request_for(const Run *run, GError **error)
{
    g_autoptr(cJSON) thread = thread_find(run->sandbox, run->thread_id, error);
    g_autoptr(cJSON) request = thread ? thread_session(run->sandbox, thread, run->options, error) : NULL;
    g_autoptr(cJSON) stored = request ? store_task_images(run->number, error) : NULL;
    if (!stored)
        return NULL;

    json_add(request, "images", cJSON_DetachItemFromObjectCaseSensitive(stored, "images"));
    json_add(request, "options", json_copy(run->options));
    json_add_string(request, "prompt", json_string(run->row, "prompt"));
    json_add_string(request, "note", json_string(thread, "note"));
    return g_steal_pointer(&request);
}

/* Until an event proves that the guest has the task, it is sent again; the guest ignores a repeat. */
static void contact_guest(void *data, const GError *unused)
{
    Run *run = data;
    g_autoptr(GError) error = NULL;

    run->pending = NULL;
    if (run->next_guest_event > 0) {
        on_accepted(run, NULL, NULL);
        return;
    }

    g_autoptr(cJSON) request = guest_request_for(run, &error);
    g_autofree char *path = g_strconcat("/tasks/", run->id, NULL);
    if (request)
        run->pending = guest_call(run->sandbox, "PUT", path, request, CALL_TIMEOUT_S, on_accepted, run);
    else if (error_is(error, ERROR_UNAVAILABLE))
        on_interrupted(run, error);
    else if (error_is(error, ERROR_CONFLICT))
        run_fail(run, "agent_error", "no_provider", error->message);
    else
        run_fail(run, "internal", NULL, error->message);
}

static void enter_running(Run *run)
{
    int64_t allowed_s = json_int(run->options, "timeout_s") +
                        CHECKS_ALLOWANCE_S * (1 + json_int(run->options, "repair_attempts"));

    if (str_equal(json_string(run->options, "permissions"), "ask"))
        allowed_s += TASK_MAX_DECISION_WAIT_S;
    run->state = RUN_RUNNING;
    run->hold = sandbox_hold(run->sandbox, HOLD_TASK);
    link_publish_sandbox(run->sandbox);
    /* After a long absence there is still time to fetch what the guest has finished. */
    set_deadline(run, (double)MAX(allowed_s - (now_ms() - run->started_at) / 1000, CALL_TIMEOUT_S));
}

static void on_awake(void *data, const GError *wake_error)
{
    Run *run = data;
    g_autoptr(GError) error = NULL;

    run->pending = NULL;
    if (error_is(wake_error, ERROR_CAPACITY) ||
        (error_is(wake_error, ERROR_QUOTA) && queue_awaits_quota(run))) {
        queue_release(run, false);
        run->state = RUN_QUEUED;
        run->phase = "queued";
        run->not_before = now_ms() + NO_MEMORY_RETRY_MS;
        queue_changed();
        waiters_finish(&run->watchers, NULL);
    } else if (wake_error) {
        run_fail(run, "sandbox_unavailable", NULL, wake_error->message);
    } else if (!quota_check_history(run->tenant, 0, &error)) { /* those ahead of it have filled it */
        run_fail(run, "sandbox_unavailable", NULL, error->message);
    } else if (!store_start_task(run->number, run->started_at = now_ms(), &error)) {
        run_fail(run, "internal", NULL, error->message);
    } else {
        enter_running(run);
        run_announce(run, "task.started", NULL, "the task has started", NULL);
        waiters_finish(&run->watchers, NULL);
        contact_guest(run, NULL);
    }
}

void run_start(Run *run)
{
    run->state = RUN_WAKING;
    run->phase = "starting";
    run->pending = sandbox_wake(run->sandbox, on_awake, run);
}

void run_reattach(Run *run)
{
    enter_running(run);
    run->pending = call_later(NULL, contact_guest, run);
}
