#include "guest/agent/checks.h"

#include "guest/agent/agent_process.h"
#include "guest/agent/browser.h"
#include "guest/agent/tool_call.h"
#include "guest/ports.h"
#include "guest/proc.h"
#include "guest/supervisor.h"

#define PREVIEW_TIMEOUT_S 45
#define WORKER_POLL_S 0.1
#define MAX_MESSAGE_BYTES (8 * KIB)
#define LOG_TAIL_LINES 20

typedef struct {
    Call call;
    Journal *journal;
    cJSON *result;
    bool with_browser;
    cJSON *verification;
    Call *pending;
    DoneFn *done;
    void *data;
    int64_t deadline_ms;
} Checks;

static GQueue queue; /* the first is running */

static void on_turn(void *data, const GError *unused);

static void advance_queue(void)
{
    Checks *first = g_queue_peek_head(&queue);

    if (first && !first->pending)
        first->pending = call_later(NULL, on_turn, first);
}

static void cancel_checks(Call *call)
{
    Checks *checks = (Checks *)call;

    g_clear_pointer(&checks->pending, call_cancel);
    g_queue_remove(&queue, checks);
    cJSON_Delete(checks->verification);
    g_free(checks);
    advance_queue();
}

void checks_record_preview(cJSON *result)
{
    PreviewStatus status = supervisor_preview_status();
    bool build_failed = str_equal(json_string(result, "build_status"), "failed");

    json_set(result, "preview_status_after", cJSON_CreateString(preview_status_name(status)));
    json_set(result, "app_healthy", cJSON_CreateBool(!build_failed && supervisor_is_healthy()));
    cJSON_DeleteItemFromObjectCaseSensitive(result, "preview_error_message");
    if (status == PREVIEW_NONE)
        return;
    json_set(result, "preview_ok", cJSON_CreateBool(status == PREVIEW_READY));
    if (status == PREVIEW_READY)
        return;

    const char *problem = supervisor_manifest_error() ?: supervisor_preview_problem();
    g_autofree char *log = supervisor_log_tail("web", LOG_TAIL_LINES);
    g_autofree char *message = g_strdup_printf("%s\n%s", problem ?: "the app did not answer in time", log);
    set_clipped(result, "preview_error_message", g_strstrip(message), MAX_MESSAGE_BYTES);
}

/* One failure fails the whole, and one pass makes it more than skipped. */
static void record_check(Checks *checks, const char *name, const char *status, const char *message)
{
    cJSON *check = cJSON_CreateObject();

    json_add_string(check, "name", name);
    json_add_string(check, "status", status);
    json_add_string(check, "message", message);
    json_add(json_item(checks->verification, "checks"), NULL, check);
    if (!str_equal(status, "skipped") && !str_equal(json_string(checks->verification, "status"), "failed"))
        json_set(checks->verification, "status", cJSON_CreateString(status));
}

/* Says so if what answers is not the web process. Where that has nothing to run, the user may serve by hand.
 */
static char *describe_stray_server(const Process *web)
{
    if (supervisor_preview_status() != PREVIEW_READY)
        return NULL;

    g_autoptr(GArray) sockets = ports_find_sockets(web->port);
    pid_t pid = proc_find_socket_holder(sockets, web->child ? child_root_pid(web->child) : 0);
    if (!pid || (web->state == PROCESS_IDLE && !proc_has_variable(pid, AGENT_MARK)))
        return NULL;

    g_autofree char *command = proc_command_line(pid);
    g_autofree char *log = supervisor_log_tail(web->name, LOG_TAIL_LINES);
    return g_strstrip(g_strdup_printf("port %d is served by `%s`, which was started by hand and will be gone "
                                      "when the sandbox stops. End that "
                                      "process, and have web.command in " MANIFEST_FILE
                                      " start the server.\n%s",
                                      web->port, command, log));
}

static char *describe_stopped_worker(void)
{
    const Process *worker = supervisor_find_stopped();
    if (!worker)
        return g_strdup("no worker is running");

    g_autofree char *log = supervisor_log_tail(worker->name, LOG_TAIL_LINES);
    return g_strstrip(g_strdup_printf("'%s' %s\n%s", worker->name, worker->problem ?: "is not running", log));
}

static void record_app(Checks *checks)
{
    const Manifest *manifest = supervisor_manifest();
    const Process *web = manifest && manifest->web ? supervisor_find(MANIFEST_WEB_NAME) : NULL;
    g_autofree char *problem = web ? describe_stray_server(web) : describe_stopped_worker();

    if (web && problem)
        json_set(checks->result, "app_healthy", cJSON_CreateFalse());
    if (supervisor_manifest_error())
        record_check(checks, "app", "failed", supervisor_manifest_error());
    else if (web && problem)
        record_check(checks, "app", "failed", problem);
    else if (supervisor_is_healthy())
        record_check(checks, "app", "passed", NULL);
    else if (web ? web->state == PROCESS_IDLE : !manifest || manifest->processes->len == 0)
        record_check(checks, "app", "skipped", "there is no app to run");
    else
        record_check(checks, "app", "failed",
                     json_string(checks->result, "preview_error_message") ?: problem);
}

static void finish(Checks *checks)
{
    Checks copy = *checks;

    json_set(checks->result, "verification", g_steal_pointer(&checks->verification));
    checks->pending = NULL;
    cancel_checks(&checks->call);
    copy.done(copy.data, NULL);
}

static void on_browsed(void *data, const cJSON *report)
{
    Checks *checks = data;

    record_check(checks, "browser", json_string(report, "status") ?: "skipped",
                 json_string(report, "message"));
    json_set(checks->result, "screenshot", json_copy(json_item(report, "screenshot")));
    finish(checks);
}

static void on_preview_settled(void *data, const GError *unused)
{
    Checks *checks = data;

    checks_record_preview(checks->result);
    record_app(checks);
    cJSON_DeleteItemFromObjectCaseSensitive(checks->result, "screenshot");
    if (checks->with_browser && supervisor_preview_status() == PREVIEW_READY) {
        journal_add_phase(checks->journal, "browser_check");
        checks->pending = browser_check(supervisor_manifest()->web->port, on_browsed, checks);
    } else {
        record_check(checks, "browser", "skipped",
                     checks->with_browser ? "no web server answers" : "it is switched off");
        finish(checks);
    }
}

static void await_workers(void *data, const GError *unused)
{
    Checks *checks = data;

    if (supervisor_workers_are_starting() && now_ms() < checks->deadline_ms)
        checks->pending = call_after(WORKER_POLL_S, await_workers, checks);
    else
        on_preview_settled(checks, NULL);
}

static void check_health(Checks *checks)
{
    checks->deadline_ms = now_ms() + PREVIEW_TIMEOUT_S * 1000L;
    supervisor_after_task();
    journal_add_phase(checks->journal, "health_check");
    checks->pending = supervisor_await_preview(PREVIEW_TIMEOUT_S, await_workers, checks);
}

static void on_built(void *data, const RunResult *run, const GError *error)
{
    Checks *checks = data;
    g_autofree char *failure = run_describe_failure("the build", run, error);
    cJSON *build = cJSON_CreateObject();
    const cJSON *field = NULL;

    json_add_bool(build, "build_ok", !failure);
    json_add_string(build, "build_status", failure ? "failed" : "passed");
    json_add_string(build, "build_error_message", failure ?: "");
    cJSON_ArrayForEach (field, build)
        json_set(checks->result, field->string, json_copy(field));
    journal_add(checks->journal, "build", build);
    record_check(checks, "build", failure ? "failed" : "passed", failure);
    check_health(checks);
}

static void on_turn(void *data, const GError *unused)
{
    Checks *checks = data;

    supervisor_reload();
    checks->pending = supervisor_build(on_built, checks);
    if (checks->pending) {
        journal_add_phase(checks->journal, "build_check");
        return;
    }
    /* An earlier round may have had a build. */
    json_set(checks->result, "build_status", NULL);
    json_set(checks->result, "build_error_message", NULL);
    record_check(checks, "build", "skipped", "there is no build command");
    check_health(checks);
}

Call *checks_start(Journal *journal, cJSON *result, bool with_browser, DoneFn *done, void *data)
{
    Checks *checks = g_new(Checks, 1);

    *checks =
        (Checks){{cancel_checks}, journal, result, with_browser, cJSON_CreateObject(), NULL, done, data, 0};
    json_add_string(checks->verification, "status", "skipped");
    cJSON_AddArrayToObject(checks->verification, "checks");
    g_queue_push_tail(&queue, checks);
    advance_queue();
    return &checks->call;
}
