#include "core/lifecycle.h"

#include "core/link.h"
#include "core/reconcile.h"

#define HOLD_POLL_S 0.005

typedef struct {
    SandboxState goal;
    SleepMode mode;
    const char *reason;
    int64_t active_at; /* when the caller found it idle */
    double deadline;
} Sleep;

/* How long work in flight may take to finish. */
static const double GRACE_S[] = {[SLEEP_IF_IDLE] = 0, [SLEEP_ON_REQUEST] = 3, [SLEEP_BY_FORCE] = 0.5};

static Call *step_skip_if_asleep(Transition *transition, GError **error)
{
    const Sleep *sleep = transition->context;

    transition->skip_rest = transition->sandbox->record.state >= sleep->goal;
    return NULL;
}

static Call *step_check_use(Transition *transition, GError **error)
{
    const Sleep *sleep = transition->context;
    const Sandbox *sandbox = transition->sandbox;

    if (sleep->mode != SLEEP_BY_FORCE && sandbox->holds[HOLD_TASK])
        error_set(error, ERROR_TASK_IN_PROGRESS,
                  "a task is running in the sandbox; cancel it or wait for it");
    else if (sleep->mode == SLEEP_IF_IDLE &&
             (sandbox->holds[HOLD_COMMAND] || sandbox->transitions.length > 1 ||
              sandbox->record.last_active_at != sleep->active_at))
        error_set(error, ERROR_CONFLICT, "the sandbox is in use");
    return NULL;
}

static void on_drained(void *data, const GError *error)
{
    Transition *transition = data;
    const Sleep *sleep = transition->context;

    if (error)
        sandbox_touch(transition->sandbox);
    transition_next(transition, sleep->mode == SLEEP_IF_IDLE ? error : NULL);
}

static Call *step_drain(Transition *transition, GError **error)
{
    Sleep *sleep = transition->context;
    Sandbox *sandbox = transition->sandbox;

    if (sandbox->record.state != SANDBOX_RUNNING)
        return NULL;
    sleep->deadline = ev_now(EV_DEFAULT) + GRACE_S[sleep->mode];
    sandbox->draining = true;
    sandbox_notify(sandbox, SANDBOX_CHANGED, NULL);
    return link_drain(sandbox, GRACE_S[sleep->mode], on_drained, transition);
}

static Call *step_wait_for_commands(Transition *transition, GError **error)
{
    const Sleep *sleep = transition->context;

    if (!transition->sandbox->holds[HOLD_COMMAND])
        return NULL;
    if (ev_now(EV_DEFAULT) < sleep->deadline) {
        transition_repeat_step(transition);
        return call_after(HOLD_POLL_S, transition_next, transition);
    }
    /* A stop ends the call with an error; a pause would leave it hanging. */
    if (sleep->goal == SANDBOX_PAUSED)
        error_set(error, ERROR_CONFLICT,
                  "a command or transfer is under way in the sandbox; wait for it, or stop the sandbox");
    return NULL;
}

static Call *step_sleep(Transition *transition, GError **error)
{
    const Sleep *sleep = transition->context;

    if (sleep->goal == SANDBOX_PAUSED && !runtime->pause)
        return NULL;
    return (sleep->goal == SANDBOX_PAUSED ? runtime->pause : runtime->stop)(transition->sandbox->record.id,
                                                                            transition_next, transition);
}

static void finish_sleep(Transition *transition, const GError *error)
{
    const Sleep *sleep = transition->context;
    Sandbox *sandbox = transition->sandbox;

    if (transition->skip_rest || !sandbox_exists(sandbox))
        return;
    if (!error) {
        sandbox_enter(sandbox, sleep->goal, sleep->reason);
    } else if (sandbox->draining) {
        sandbox->draining = false;
        sandbox_notify(sandbox, SANDBOX_CHANGED, NULL);
        reconcile_soon(sandbox);
    }
}

static const Plan SLEEP = {
    .steps =
        (StepFn *const[]){step_require_existing, step_skip_if_asleep, step_check_use, step_require_engine,
                          step_drain, step_wait_for_commands, step_check_use, step_sleep, NULL},
    .finish = finish_sleep,
    .free_context = g_free,
};

static bool is_being_forced(Sandbox *sandbox)
{
    const Transition *first = g_queue_peek_head(&sandbox->transitions);

    return first && first->plan == &SLEEP && ((const Sleep *)first->context)->mode == SLEEP_BY_FORCE;
}

static Call *sleep_start(Sandbox *sandbox, Sleep sleep, DoneFn *done, void *data)
{
    if (sleep.mode == SLEEP_BY_FORCE && sandbox->record.state == SANDBOX_RUNNING &&
        !is_being_forced(sandbox)) {
        g_autoptr(GError) error =
            error_new(ERROR_SANDBOX_UNAVAILABLE, "the sandbox is stopping: %s", sleep.reason);

        transition_abort_all(sandbox, error);
    }
    sleep.active_at = sandbox->record.last_active_at;
    return transition_start(sandbox, &SLEEP, g_memdup2(&sleep, sizeof sleep), done, data);
}

Call *sandbox_pause(Sandbox *sandbox, SleepMode mode, const char *reason, DoneFn *done, void *data)
{
    SandboxState goal = runtime->pause || !sandbox->record.tenant ? SANDBOX_PAUSED : SANDBOX_STOPPED;

    return sleep_start(sandbox, (Sleep){.goal = goal, .mode = mode, .reason = reason}, done, data);
}

Call *sandbox_stop(Sandbox *sandbox, SleepMode mode, const char *reason, DoneFn *done, void *data)
{
    return sleep_start(sandbox, (Sleep){.goal = SANDBOX_STOPPED, .mode = mode, .reason = reason}, done, data);
}

static Call *step_drop(Transition *transition, GError **error)
{
    const SandboxRecord *record = &transition->sandbox->record;

    transition->skip_rest = record->state != SANDBOX_STOPPED;
    return transition->skip_rest ? NULL : runtime->remove(record->id, transition_next, transition);
}

static void finish_drop(Transition *transition, const GError *error)
{
    if (!error && !transition->skip_rest)
        transition->sandbox->instance_absent = true;
}

static const Plan DROP = {.steps = (StepFn *const[]){step_require_engine, step_drop, NULL},
                          .finish = finish_drop};

Call *sandbox_drop_instance(Sandbox *sandbox, DoneFn *done, void *data)
{
    return transition_start(sandbox, &DROP, NULL, done, data);
}

typedef struct {
    Call call;
    Sandbox *sandbox;
    int64_t paused_at;
    const char *reason;
    DoneFn *done;
    void *data;
} PageOut;

static void page_out_cancel(Call *call)
{
    ((PageOut *)call)->done = NULL;
}

static void on_paged_out(void *data, const GError *error)
{
    g_autofree PageOut *page_out = data;
    g_autoptr(Sandbox) sandbox = page_out->sandbox;
    g_autofree char *message = g_strconcat("paged out: ", page_out->reason, NULL);

    if (!error && sandbox->record.state == SANDBOX_PAUSED &&
        sandbox->record.stopped_at == page_out->paused_at) {
        sandbox->paged_out = true;
        sandbox_announce(sandbox, "sandbox.paged_out", NULL, message);
    }
    if (page_out->done)
        page_out->done(page_out->data, error);
}

Call *sandbox_page_out(Sandbox *sandbox, const char *reason, DoneFn *done, void *data)
{
    HostMemory memory;

    if (sandbox->record.state != SANDBOX_PAUSED || sandbox->paged_out)
        return call_later(NULL, done, data);
    if (!runtime->host_memory(&memory, NULL) || !memory.swap_free_mb)
        return call_later(error_new(ERROR_CONFLICT,
                                    "the sandbox is paused, but the host has no free swap to page it out to"),
                          done, data);

    PageOut *page_out = g_new(PageOut, 1);
    *page_out = (PageOut){.call.cancel = page_out_cancel,
                          .sandbox = sandbox_ref(sandbox),
                          .paused_at = sandbox->record.stopped_at,
                          .reason = reason,
                          .done = done,
                          .data = data};
    runtime->page_out(sandbox->record.id, on_paged_out, page_out);
    return &page_out->call;
}
