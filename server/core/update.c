/* The engine is told before the record changes, since it may refuse: a memory limit below present use, say.
 */
#include "core/lifecycle.h"

#include "core/guest.h"
#include "core/quota.h"
#include "core/reconcile.h"
#include "core/spec.h"

typedef struct {
    cJSON *fields;
    SandboxRecord target;
} Update;

static void update_free(void *data)
{
    Update *update = data;

    cJSON_Delete(update->fields);
    sandbox_record_clear(&update->target);
    g_free(update);
}

/* Runs twice, as activity and the guest's status change the record meanwhile. */
static Call *step_make_target(Transition *transition, GError **error)
{
    Update *update = transition->context;

    sandbox_record_clear(&update->target);
    update->target = sandbox_record_copy(&transition->sandbox->record);
    if (spec_apply(&update->target, update->fields, error))
        quota_check_record(&update->target, error);
    return NULL;
}

static Call *step_limits(Transition *transition, GError **error)
{
    Update *update = transition->context;

    if (!json_item(update->fields, "limits") || !engine_check(error))
        return NULL;
    return apply_limits(transition, &update->target);
}

static Call *step_egress(Transition *transition, GError **error)
{
    Update *update = transition->context;

    if (!json_item(update->fields, "egress") || !engine_check(error))
        return NULL;
    return apply_egress(transition, &update->target);
}

static Call *step_commit(Transition *transition, GError **error)
{
    if (sandbox_put(&((Update *)transition->context)->target, error)) {
        transition->sandbox->guest_current = false;
        sandbox_announce(transition->sandbox, "sandbox.updated", NULL, "the sandbox's settings changed");
    }
    return NULL;
}

static void on_configured(void *data, const GError *error)
{
    /* The change is stored, and the next call to the guest sends it again. */
    transition_next(data, NULL);
}

static Call *step_tell_running_guest(Transition *transition, GError **error)
{
    Sandbox *sandbox = transition->sandbox;

    if (sandbox->record.state != SANDBOX_RUNNING || sandbox->guest_current)
        return NULL;
    return guest_configure(sandbox, on_configured, transition);
}

static Call *step_restore_limits(Transition *transition, GError **error)
{
    return apply_limits(transition, &transition->sandbox->record);
}

static Call *step_restore_egress(Transition *transition, GError **error)
{
    return apply_egress(transition, &transition->sandbox->record);
}

static const Plan RESTORE = {
    .steps = (StepFn *const[]){step_require_existing, step_require_engine, step_restore_egress,
                               step_restore_limits, NULL},
};

Call *sandbox_reapply(Sandbox *sandbox, DoneFn *done, void *data)
{
    return transition_start(sandbox, &RESTORE, NULL, done, data);
}

static void finish_update(Transition *transition, const GError *error)
{
    if (error)
        sandbox_reapply(transition->sandbox, NULL, NULL);
}

static const Plan UPDATE = {
    .steps = (StepFn *const[]){step_require_existing, step_make_target, step_limits, step_egress,
                               step_make_target, step_commit, step_tell_running_guest, NULL},
    .finish = finish_update,
    .free_context = update_free,
};

Call *sandbox_update(Sandbox *sandbox, const cJSON *fields, DoneFn *done, void *data)
{
    Update *update = g_new0(Update, 1);

    update->fields = json_copy(fields);
    return transition_start(sandbox, &UPDATE, update, done, data);
}

static const Plan RECONFIGURE = {.steps =
                                     (StepFn *const[]){step_require_existing, step_tell_running_guest, NULL}};

Call *sandbox_reconfigure(Sandbox *sandbox, DoneFn *done, void *data)
{
    sandbox->guest_current = false;
    return transition_start(sandbox, &RECONFIGURE, NULL, done, data);
}
