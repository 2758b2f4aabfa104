#include "core/warm.h"

#include "core/create.h"
#include "core/guest.h"
#include "core/lifecycle.h"
#include "core/spec.h"

#define POLL_S 0.25
#define DEADLINE_MS 120000
/* A dev server goes on compiling for a moment after its first answer. */
#define POLLS_WHILE_READY 4
#define CLEAN_TIMEOUT_S 30

typedef struct {
    Sandbox *sandbox;
    char *starter;
    int ready_polls;
    WarmFn *done;
    void *data;
} Warm;

static void on_finished(void *data, const GError *error)
{
    g_autofree Warm *warm = data;
    g_autoptr(Sandbox) sandbox = warm->sandbox;
    g_autofree char *starter = warm->starter;

    if (sandbox && (error || starter) && sandbox_exists(sandbox))
        sandbox_delete(sandbox, false, NULL, NULL, NULL);
    warm->done(warm->data, error || starter ? NULL : sandbox, error);
}

static void on_old_starter_deleted(void *data, int64_t bytes, const GError *error)
{
    transition_next(data, error);
}

static Call *step_delete_old_starter(Transition *transition, GError **error)
{
    return runtime->volume_delete(transition->context, on_old_starter_deleted, transition);
}

static Call *step_copy_home(Transition *transition, GError **error)
{
    return runtime->volume_create(transition->context, transition->sandbox->record.id, 0, transition_next,
                                  transition);
}

static const Plan KEEP_HOME = {
    .steps = (StepFn *const[]){step_require_existing, step_delete_old_starter, step_copy_home, NULL},
};

static void on_stopped(void *data, const GError *error)
{
    Warm *warm = data;

    if (error)
        on_finished(warm, error);
    else
        transition_start(warm->sandbox, &KEEP_HOME, warm->starter, on_finished, warm);
}

static void on_logs_removed(void *data, const cJSON *reply, const GError *error)
{
    Warm *warm = data;

    if (error)
        on_finished(warm, error);
    else
        sandbox_stop(warm->sandbox, SLEEP_BY_FORCE, "its home becomes a starter", on_stopped, warm);
}

static void on_app_ready(Warm *warm)
{
    if (!warm->starter) {
        sandbox_pause(warm->sandbox, SLEEP_ON_REQUEST, "it waits in the pool", on_finished, warm);
        return;
    }

    g_autoptr(cJSON) command = cJSON_Parse("{\"cmd\":\"rm -f ~/.runtimed/*.log*\"}");
    guest_call(warm->sandbox, "POST", "/exec", command, CLEAN_TIMEOUT_S, on_logs_removed, warm);
}

static void on_poll(void *data, const GError *error)
{
    Warm *warm = data;
    const SandboxRecord *record = &warm->sandbox->record;
    const char *status = guest_preview_status(warm->sandbox);
    bool has_app = *record->template && !str_equal(status, "none");
    bool ready = sandbox_is_awake(warm->sandbox) && (!has_app || str_equal(status, "ready"));

    if (record->state > SANDBOX_RUNNING || now_ms() - record->created_at > DEADLINE_MS)
        call_later(error_new(ERROR_SANDBOX_UNAVAILABLE, "its app did not start"), on_finished, warm);
    else if (ready && ++warm->ready_polls >= POLLS_WHILE_READY)
        on_app_ready(warm);
    else
        call_after(POLL_S, on_poll, warm);
}

void warm_starter(const char *template, const char *name, WarmFn *done, void *data)
{
    g_auto(SandboxRecord) record = spec_defaults(template);
    GError *error = NULL;
    Sandbox *sandbox = sandbox_launch(&record, &error);
    Warm *warm = g_new(Warm, 1);

    *warm = (Warm){.sandbox = sandbox ? sandbox_ref(sandbox) : NULL,
                   .starter = g_strdup(name),
                   .done = done,
                   .data = data};
    if (sandbox)
        call_after(POLL_S, on_poll, warm);
    else
        call_later(error, on_finished, warm);
}

void warm_member(const char *template, WarmFn *done, void *data)
{
    warm_starter(template, NULL, done, data);
}
