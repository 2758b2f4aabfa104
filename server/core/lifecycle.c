/* What the plans in wake.c, sleep.c, update.c and delete.c share. */
#include "core/lifecycle.h"

#include "core/guest.h"
#include "core/reconcile.h"

void sandbox_enter(Sandbox *sandbox, SandboxState state, const char *reason)
{
    sandbox->record.state = state;
    sandbox->record.stopped_at = state == SANDBOX_RUNNING ? 0 : now_ms();
    sandbox->draining = sandbox->paged_out = false;
    if (state == SANDBOX_RUNNING) {
        sandbox->record.last_active_at = now_ms();
        str_set(&sandbox->record.error_message, NULL);
    }
    if (state == SANDBOX_STOPPED && runtime->address)
        str_set(&sandbox->record.address, NULL);
    sandbox_save(sandbox);

    if (state == SANDBOX_RUNNING) {
        guest_watch(sandbox);
        sandbox_announce(sandbox, "sandbox.started", NULL, "the sandbox is running");
        sandbox_notify(sandbox, SANDBOX_WOKE, NULL);
        return;
    }

    g_autofree char *message = g_strconcat(state == SANDBOX_PAUSED ? "paused: " : "stopped: ", reason, NULL);
    if (state == SANDBOX_STOPPED)
        sandbox_notify(sandbox, SANDBOX_ENDED, reason);
    sandbox_announce(sandbox, state == SANDBOX_PAUSED ? "sandbox.paused" : "sandbox.stopped",
                     sandbox->record.error_message ? "warning" : NULL, message);
}

Call *step_require_existing(Transition *transition, GError **error)
{
    if (!sandbox_exists(transition->sandbox))
        error_set(error, ERROR_NOT_FOUND, "the sandbox was deleted");
    return NULL;
}

Call *step_require_engine(Transition *transition, GError **error)
{
    engine_check(error);
    return NULL;
}

Call *step_settle_store(Transition *transition, GError **error)
{
    return sandbox_sync(transition_next, transition);
}

Call *step_configure_guest(Transition *transition, GError **error)
{
    Sandbox *sandbox = transition->sandbox;

    return sandbox->guest_current ? NULL : guest_configure(sandbox, transition_next, transition);
}

static void on_limits_applied(void *data, const GError *error)
{
    Transition *transition = data;

    if (error)
        transition->sandbox->applied_limits = (Limits){0}; /* unknown, so the next comparison differs */
    transition_next(transition, error);
}

Call *apply_limits(Transition *transition, const SandboxRecord *target)
{
    Limits *applied = &transition->sandbox->applied_limits;

    if (applied->cpus == target->cpus && applied->memory_mb == target->memory_mb &&
        applied->disk_mb == target->disk_mb)
        return NULL;
    *applied = sandbox_limits(target);
    return runtime->set_limits(target->id, applied, on_limits_applied, transition);
}

static void on_egress_applied(void *data, const GError *error)
{
    Transition *transition = data;

    if (error)
        transition->sandbox->applied_egress = (EgressMode)-1;
    transition_next(transition, error);
}

Call *apply_egress(Transition *transition, const SandboxRecord *target)
{
    EgressMode *applied = &transition->sandbox->applied_egress;

    if (*applied == (EgressMode)target->egress)
        return NULL;
    *applied = (EgressMode)target->egress;
    return runtime->set_egress(target->id, *applied, on_egress_applied, transition);
}
