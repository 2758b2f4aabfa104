#include "guest/agent/checks.h"

#include "guest/agent/tool_call.h"
#include "guest/supervisor.h"

#define PREVIEW_TIMEOUT_S 45
#define BUILD_TAIL_BYTES (4 * KIB)
#define LOG_TAIL_LINES 20

typedef struct {
    Call call;
    Journal *journal;
    cJSON *result;
    Call *pending;
    DoneFn *done;
    void *data;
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
    g_free(checks);
    advance_queue();
}

static void record_preview(cJSON *result)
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
    set_clipped(result, "preview_error_message", g_strstrip(message), 2 * BUILD_TAIL_BYTES);
}

static void on_preview_settled(void *data, const GError *unused)
{
    Checks *checks = data;
    Checks copy = *checks;

    record_preview(checks->result);
    checks->pending = NULL;
    cancel_checks(&checks->call);
    copy.done(copy.data, NULL);
}

static void check_health(Checks *checks)
{
    supervisor_after_task();
    journal_add_phase(checks->journal, "health_check");
    checks->pending = supervisor_await_preview(PREVIEW_TIMEOUT_S, on_preview_settled, checks);
}

/* NULL if the build passed. */
static char *describe_build(const RunResult *run)
{
    if (run->exit.code == 0 && !run->timed_out)
        return NULL;

    size_t length = MIN(run->out->len, BUILD_TAIL_BYTES);
    g_autofree char *tail = g_utf8_make_valid(run->out->str + run->out->len - length, (gssize)length);
    g_autofree char *how = run->timed_out ? g_strdup("timed out") : child_exit_describe(&run->exit);
    return g_strstrip(g_strdup_printf("the build %s\n%s", how, tail));
}

static void on_built(void *data, const RunResult *run, const GError *error)
{
    Checks *checks = data;
    g_autofree char *failure = error ? g_strdup(error->message) : describe_build(run);
    cJSON *build = cJSON_CreateObject();
    const cJSON *field = NULL;

    json_add_bool(build, "build_ok", !failure);
    json_add_string(build, "build_status", failure ? "failed" : "passed");
    json_add_string(build, "build_error_message", failure ?: "");
    cJSON_ArrayForEach (field, build)
        json_set(checks->result, field->string, json_copy(field));
    journal_add(checks->journal, "build", build);
    check_health(checks);
}

static void on_turn(void *data, const GError *unused)
{
    Checks *checks = data;

    supervisor_reload();
    checks->pending = supervisor_build(on_built, checks);
    if (checks->pending)
        journal_add_phase(checks->journal, "build_check");
    else
        check_health(checks);
}

Call *checks_start(Journal *journal, cJSON *result, DoneFn *done, void *data)
{
    Checks *checks = g_new(Checks, 1);

    *checks = (Checks){{cancel_checks}, .journal = journal, .result = result, .done = done, .data = data};
    g_queue_push_tail(&queue, checks);
    advance_queue();
    return &checks->call;
}
