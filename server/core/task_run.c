#include "core/task_run.h"

#include "core/events.h"
#include "core/guest.h"
#include "core/history.h"
#include "core/link.h"
#include "core/tasks.h"
#include "core/trial.h"
#include "store/tasks.h"
#include "store/threads.h"

#include <string.h>

#define MAX_PENDING_DECISIONS 32
/* Or one sandbox could push all else out of its tenant's feed. */
#define MAX_ANNOUNCED_DECISIONS 1000

GQueue runs;

static const char *const PHASES[] = {"queued",        "starting",    "checkpoint",
                                     "agent_running", "build_check", "health_check",
                                     "browser_check", "repairing",   NULL};

/* Keeps `phase` and `decisions` in step with the events. True for a new decision. */
static bool apply_event(Run *run, const char *type, const cJSON *data)
{
    int phase = str_equal(type, "status") ? str_index(PHASES, json_string(data, "phase")) : -1;
    const char *id = json_string(data, "id");

    if (phase >= 0)
        run->phase = PHASES[phase];
    if (id && str_equal(type, "decision_closed"))
        json_set(run->decisions, id, NULL);
    if (!id || !str_equal(type, "decision") || cJSON_GetArraySize(run->decisions) >= MAX_PENDING_DECISIONS)
        return false;
    json_set(run->decisions, id, json_copy(data));
    return true;
}

Run *run_load(cJSON *row, GError **error)
{
    g_autoptr(cJSON) progress = store_task_progress(json_int(row, "number"), error);
    const cJSON *event = NULL;
    if (!progress) {
        cJSON_Delete(row);
        return NULL;
    }

    Run *run = g_new(Run, 1);
    *run = (Run){
        .row = row,
        .id = json_string(row, "id"),
        .tenant = json_string(row, "tenant_id"),
        .thread_id = json_string(row, "thread_id"),
        .options = json_item(row, "options"),
        .number = json_int(row, "number"),
        .sandbox = sandbox_ref(sandbox_lookup(json_string(row, "sandbox_id"))),
        .agent = agent_find(json_string(row, "agent"), NULL),
        .started_at = json_int(row, "started_at"),
        .next_event = json_int(progress, "next_n"),
        .phase = "queued",
        .decisions = cJSON_CreateObject(),
        .checkpoint_id = g_strdup(json_string(row, "checkpoint_id")),
        .next_guest_event = json_int(progress, "next_guest_n"),
        .guest_bytes = (size_t)json_int(progress, "bytes"),
    };
    cJSON_ArrayForEach (event, json_item(progress, "changes"))
        apply_event(run, json_string(event, "type"), json_item(event, "data"));
    g_queue_push_tail(&runs, run);
    return run;
}

Run *run_find(const char *task_id)
{
    for (GList *link = runs.head; link; link = link->next)
        if (str_equal(((Run *)link->data)->id, task_id))
            return link->data;
    return NULL;
}

void run_announce(const Run *run, const char *type, const char *severity, const char *message, cJSON *details)
{
    g_autoptr(cJSON) payload = details ?: cJSON_CreateObject();

    json_add_string(payload, "thread_id", run->thread_id);
    json_add_string(payload, "agent", json_string(run->row, "agent"));
    log_info(type, "task", run->id, "sandbox", run->sandbox->record.id, "tenant", run->tenant);
    events_emit(&(Event){.tenant = run->tenant,
                         .type = type,
                         .severity = severity,
                         .message = message,
                         .sandbox_id = run->sandbox->record.id,
                         .task_id = run->id,
                         .payload = payload});
}

static const char *short_string(const cJSON *data, const char *key, size_t max_bytes)
{
    const char *text = json_string(data, key);

    return !str_empty(text) && strlen(text) <= max_bytes ? text : NULL;
}

bool run_record(Run *run, int64_t guest_n, const char *type, const cJSON *data, GError **error)
{
    const char *session =
        str_equal(type, "status") ? short_string(data, "session_id", MAX_SESSION_ID_BYTES) : NULL;
    const char *checkpoint = str_equal(type, "checkpoint") ? short_string(data, "id", 64) : NULL;
    g_autofree char *text = json_print(data);
    g_autoptr(Txn) txn = txn_begin(error);

    if (!txn || !store_add_task_event(run->number, run->next_event, guest_n, type, text, error) ||
        (session && !store_set_thread_session(run->thread_id, session, error)) ||
        (checkpoint && !store_set_task_checkpoint(run->number, checkpoint, error)) || !txn_commit(txn, error))
        return false;
    g_clear_pointer(&txn, txn_free);

    run->next_event++;
    if (checkpoint)
        str_set(&run->checkpoint_id, checkpoint);

    int pending = cJSON_GetArraySize(run->decisions);
    if (apply_event(run, type, data) && run->announced_decisions++ < MAX_ANNOUNCED_DECISIONS) {
        cJSON *details = cJSON_CreateObject();
        json_add_string(details, "decision_id", short_string(data, "id", ID_LENGTH));
        run_announce(run, "decision.needed", NULL, "the agent asks for a permission", details);
    } else if (pending && !run->decisions->child && run->announced_decisions <= MAX_ANNOUNCED_DECISIONS) {
        run_announce(run, "decision.closed", NULL, "the agent no longer waits for a permission", NULL);
    }
    waiters_finish(&run->watchers, NULL);
    return true;
}

static void announce_result(const Run *run)
{
    static const char *const FIELDS[] = {"status",       "failure_reason", "failure_cause",
                                         "build_status", "app_healthy",    "duration_ms"};
    const cJSON *result = run->result;
    const char *status = json_string(result, "status");
    cJSON *details = cJSON_CreateObject();

    for (size_t i = 0; i < G_N_ELEMENTS(FIELDS); i++)
        json_add(details, FIELDS[i], json_copy(json_item(result, FIELDS[i])));
    json_add_string(details, "verification", json_string(json_item(result, "verification"), "status"));
    if (str_equal(json_string(result, "build_status"), "failed"))
        run_announce(run, "task.build.failed", "warning", "the build failed after the task", NULL);
    if (str_equal(status, "succeeded"))
        run_announce(run, "task.completed", NULL, "the task is done", details);
    else
        run_announce(run, "task.failed", str_equal(status, "failed") ? "error" : "warning",
                     json_string(result, "error_message") ?: "the task failed", details);
}

static void run_free(Run *run)
{
    g_queue_remove(&runs, run);
    waiters_finish(&run->watchers, NULL);
    sandbox_unref(run->sandbox);
    cJSON_Delete(run->row);
    cJSON_Delete(run->decisions);
    cJSON_Delete(run->result);
    cJSON_Delete(run->stop);
    g_free(run->checkpoint_id);
    g_free(run);
    queue_changed();
}

static bool store_result(Run *run, GError **error)
{
    g_autofree char *text = json_print(run->result);
    g_autoptr(Txn) txn = txn_begin(error);

    return txn && store_add_task_event(run->number, run->next_event, -1, "done", text, error) &&
           store_finish_task(run->number, run->result, error) && txn_commit(txn, error);
}

static void on_store_due(void *data, const GError *unused)
{
    Run *run = data;
    g_autoptr(GError) error = NULL;
    bool has_row = sandbox_lookup(run->sandbox->record.id) == run->sandbox;

    run->pending = NULL;
    /* A rollback would lose the result, and by then the guest would have forgotten it. */
    if (trial_is_on()) {
        run->pending = call_after(STORE_RETRY_S, on_store_due, run);
        return;
    }
    if (has_row && !store_result(run, &error)) {
        log_error("task's result not stored yet", "task", run->id, "error", error->message);
        run->pending = call_after(STORE_RETRY_S, on_store_due, run);
        return;
    }
    if (run->started_at)
        tell_guest(run->sandbox, "DELETE", "/tasks/%s", run->id);
    announce_result(run);
    history_trim(run->sandbox);
    run_free(run);
}

void run_finish(Run *run, const cJSON *outcome)
{
    if (run->state == RUN_FINISHING)
        return;
    g_clear_pointer(&run->pending, call_cancel);
    g_clear_pointer(&run->deadline, call_cancel);
    g_clear_pointer(&run->stopping, call_cancel);
    g_clear_pointer(&run->fault_timer, call_cancel);
    g_clear_pointer(&run->hold, hold_release);
    lines_clear(&run->lines);

    run->result = task_result_new(run, outcome);
    faults_explain(run, run->result);
    for (GSList *link = task_extensions; link; link = link->next)
        if (((const TaskExtension *)link->data)->result)
            ((const TaskExtension *)link->data)->result(run->row, outcome, run->result);
    if (run->state != RUN_QUEUED)
        queue_release(run, str_equal(json_string(run->result, "status"), "succeeded"));
    run->state = RUN_FINISHING;
    if (sandbox_exists(run->sandbox))
        link_publish_sandbox(run->sandbox);
    on_store_due(run, NULL);
}

void run_fail(Run *run, const char *reason, const char *cause, const char *message)
{
    g_autoptr(cJSON) outcome = cJSON_CreateObject();

    json_add_string(outcome, "status", str_equal(reason, "cancelled") ? "cancelled" : "failed");
    json_add_string(outcome, "failure_reason", reason);
    json_add_string(outcome, "failure_cause", cause);
    json_add_string(outcome, "error_message", message);
    run_finish(run, outcome);
}

static void on_guest_told(void *data, const cJSON *reply, const GError *error)
{
    if (error)
        log_debug("guest not told", "error", error->message);
}

void tell_guest(Sandbox *sandbox, const char *method, const char *path_format, ...)
{
    va_list arguments;

    va_start(arguments, path_format);
    g_autofree char *path = g_strdup_vprintf(path_format, arguments);
    va_end(arguments);
    if (sandbox_is_awake(sandbox))
        guest_call(sandbox, method, path, NULL, 10, on_guest_told, NULL);
}
