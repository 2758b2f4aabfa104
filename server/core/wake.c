#include "core/lifecycle.h"

#include "core/environment.h"
#include "core/history.h"
#include "core/home_copy.h"
#include "core/link.h"
#include "core/metrics.h"
#include "core/mounts.h"
#include "core/pool.h"
#include "core/pressure.h"
#include "core/quota.h"
#include "core/reconcile.h"
#include "core/releases.h"
#include "core/repositories.h"
#include "core/standstill.h"
#include "core/tenant.h"
#include "core/trust.h"

static Call *step_start_clock(Transition *transition, GError **error)
{
    transition->sandbox->wake_began_us = g_get_monotonic_time();
    transition->sandbox->woken_from = transition->sandbox->record.state;
    return NULL;
}

static Call *step_require_active_tenant(Transition *transition, GError **error)
{
    if (transition->sandbox->record.tenant)
        tenant_require_active(transition->sandbox->record.tenant, error);
    return NULL;
}

static Call *step_skip_if_running(Transition *transition, GError **error)
{
    transition->skip_rest = transition->sandbox->record.state == SANDBOX_RUNNING;
    return transition->skip_rest ? step_configure_guest(transition, error) : NULL;
}

static void on_yielded(void *data, const GError *error)
{
    if (!error)
        transition_repeat_step(data);
    transition_next(data, NULL);
}

/* A tenant at its quota trades its own idle sandboxes for this one. */
static Call *step_pause_idle_sibling(Transition *transition, GError **error)
{
    Sandbox *idle = NULL;

    transition->sandbox->waking = quota_check_wake(transition->sandbox, &idle, NULL);
    return idle ? sandbox_pause(idle, SLEEP_IF_IDLE, "another sandbox needed its place in the quota",
                                on_yielded, transition)
                : NULL;
}

static Call *step_require_quota(Transition *transition, GError **error)
{
    Sandbox *sandbox = transition->sandbox;

    sandbox->waking = sandbox->waking || quota_check_wake(sandbox, &(Sandbox *){0}, error);
    return NULL;
}

static Call *step_make_room(Transition *transition, GError **error)
{
    return pressure_make_room(transition->sandbox, transition_next, transition);
}

static Call *step_admit(Transition *transition, GError **error)
{
    pressure_admit(transition->sandbox, error);
    return NULL;
}

static Call *step_create_home(Transition *transition, GError **error)
{
    Sandbox *sandbox = transition->sandbox;

    if (sandbox->record.state != SANDBOX_CREATING || !engine_attach(sandbox, error))
        return NULL;
    if (*sandbox->copy_of.text)
        return step_copy_home(transition, error);

    const char *source = pool_use_starter(sandbox->record.template);
    return runtime->volume_create(sandbox->record.id, source, sandbox->record.disk_mb, transition_next,
                                  transition);
}

static Call *step_limits(Transition *transition, GError **error)
{
    return apply_limits(transition, &transition->sandbox->record);
}

static Call *step_egress(Transition *transition, GError **error)
{
    return apply_egress(transition, &transition->sandbox->record);
}

static void on_resumed(void *data, const GError *error)
{
    Transition *transition = data;
    bool gone = error && !error_is(error, ERROR_UNAVAILABLE);

    transition->pending = NULL;
    if (gone)
        sandbox_enter(transition->sandbox, SANDBOX_STOPPED, "its container could not be resumed");
    transition_next(transition, gone ? NULL : error);
}

static Call *step_resume(Transition *transition, GError **error)
{
    const SandboxRecord *record = &transition->sandbox->record;

    return record->state == SANDBOX_PAUSED && runtime->resume
               ? runtime->resume(record->id, on_resumed, transition)
               : NULL;
}

static Call *step_start(Transition *transition, GError **error)
{
    Sandbox *sandbox = transition->sandbox;
    SandboxRecord *record = &sandbox->record;

    if (record->state == SANDBOX_PAUSED)
        return NULL;

    g_autofree char *token = sandbox_guest_token(sandbox);
    g_autofree char *data_volume = release_data_volume(record);
    sandbox->guest_current = sandbox->instance_absent = false;

    InstanceSpec spec = {.id = record->id,
                         .guest_token = token,
                         .authority = trust_certificate(),
                         .data_volume = data_volume,
                         .limits = sandbox_limits(record),
                         .egress = (EgressMode)record->egress};
    environment_fill(sandbox, &spec);
    return mounts_prepare(record, &spec, error) ? runtime->start(&spec, transition_next, transition) : NULL;
}

/* From here on the context is set, and a failure leaves a container running. */
static Call *step_note_live(Transition *transition, GError **error)
{
    transition->context = transition->sandbox;
    return NULL;
}

/* The guest runs none of its tenant's code before it is configured, and by then the address is known as its
 * own everywhere. */
static Call *step_claim_address(Transition *transition, GError **error)
{
    return runtime->address && engine_claim_address(transition->sandbox, error)
               ? link_barrier(transition_next, transition)
               : NULL;
}

static void finish_wake(Transition *transition, const GError *error)
{
    Sandbox *sandbox = transition->sandbox;

    standstill_leave(sandbox);
    if (sandbox->record.tenant && sandbox_exists(sandbox) && sandbox->woken_from != SANDBOX_RUNNING)
        metrics_count_start(sandbox->fresh, sandbox->woken_from, !error, sandbox->wake_began_us);
    sandbox->waking = sandbox->fresh = false;
    if (!sandbox_exists(sandbox) || error_is(error, ERROR_QUOTA) || error_is(error, ERROR_SUSPENDED))
        return;
    if (!error) {
        if (!transition->skip_rest)
            sandbox_enter(sandbox, SANDBOX_RUNNING, NULL);
        return;
    }
    log_warn("wake failed", "sandbox", sandbox->record.id, "error", error->message);
    if (error_is(error, ERROR_CAPACITY))
        return;
    if (sandbox->record.state == SANDBOX_STOPPED) {
        str_set(&sandbox->record.error_message, error->message);
        sandbox_save(sandbox);
    }
    /* It would run outside its tenant's quota, and a stream of other changes can keep reconciliation away. */
    if (transition->context && sandbox->record.state == SANDBOX_PAUSED)
        sandbox_enter(sandbox, SANDBOX_RUNNING, NULL);
    else if (transition->context && sandbox->record.state == SANDBOX_STOPPED)
        sandbox_drop_instance(sandbox, NULL, NULL);
    reconcile_soon(sandbox);
}

static const Plan WAKE = {
    .steps = (StepFn *const[]){step_start_clock,
                               step_require_existing,
                               step_require_active_tenant,
                               step_end_stale_mounts,
                               step_skip_if_running,
                               step_require_engine,
                               step_check_environment,
                               step_find_layers,
                               step_pause_idle_sibling,
                               step_require_quota,
                               step_make_room,
                               step_admit,
                               step_create_home,
                               step_copy_history,
                               step_create_release_data,
                               step_limits,
                               step_egress,
                               step_resume,
                               step_find_image,
                               step_begin_standstill,
                               step_start,
                               step_note_live,
                               step_end_standstill,
                               step_claim_address,
                               step_confirm_mounts,
                               step_configure_guest,
                               step_import_repositories,
                               NULL},
    .finish = finish_wake,
    .joinable = true,
};

Call *sandbox_wake(Sandbox *sandbox, DoneFn *done, void *data)
{
    sandbox_touch(sandbox);
    if (sandbox_is_awake(sandbox) && sandbox->guest_current && !transition_busy(sandbox))
        return call_later(NULL, done, data);
    return transition_start(sandbox, &WAKE, NULL, done, data);
}
