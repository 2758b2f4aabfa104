#include "core/lifecycle.h"

#include "core/attempts.h"
#include "core/history.h"
#include "core/reconcile.h"
#include "core/snapshots.h"

static Call *step_skip_if_done(Transition *transition, GError **error)
{
    Sandbox *sandbox = transition->sandbox;

    transition->skip_rest =
        sandbox_lookup(sandbox->record.id) != sandbox || sandbox->record.state != SANDBOX_DELETING;
    return NULL;
}

static Call *step_remove_instance(Transition *transition, GError **error)
{
    return runtime->remove(transition->sandbox->record.id, transition_next, transition);
}

static void on_home_deleted(void *data, int64_t bytes, const GError *error)
{
    Transition *transition = data;

    if (!error && transition->context)
        *(int64_t *)transition->context += bytes;
    transition_next(transition, error);
}

static Call *step_delete_home(Transition *transition, GError **error)
{
    const SandboxRecord *record = &transition->sandbox->record;

    if (runtime->detach)
        runtime->detach(record->id);
    return record->keep_workspace ? NULL : runtime->volume_delete(record->id, on_home_deleted, transition);
}

static Call *step_forget(Transition *transition, GError **error)
{
    Sandbox *sandbox = transition->sandbox;

    if (!sandbox->record.keep_workspace) {
        sandbox_forget(sandbox, error);
        return NULL;
    }
    sandbox->record.state = SANDBOX_RETAINED;
    str_set(&sandbox->record.address, NULL);
    str_set(&sandbox->record.sealed_env, NULL);
    sandbox_save(sandbox);
    return NULL;
}

static const Plan DELETE = {
    .steps = (StepFn *const[]){step_skip_if_done, step_require_engine, step_settle_store,
                               step_remove_instance, step_delete_home, step_discard_attempts,
                               step_delete_undo_snapshots, step_erase_history, step_forget, NULL},
    .free_context = g_rc_box_release,
};

/* From here on nobody finds the sandbox, whatever becomes of the rest. */
static void mark_deleting(Sandbox *sandbox, bool keep_workspace)
{
    SandboxRecord *record = &sandbox->record;
    bool existed = sandbox_exists(sandbox);

    record->keep_workspace = keep_workspace && (existed || record->keep_workspace);
    record->state = SANDBOX_DELETING;
    str_set(&record->idempotency_key, NULL);
    sandbox_save(sandbox);
    if (!existed)
        return;

    g_autoptr(GError) deleted = error_new(ERROR_NOT_FOUND, "the sandbox was deleted");
    transition_abort_all(sandbox, deleted);
    sandbox_notify(sandbox, SANDBOX_ENDED, "it was deleted");
    sandbox_announce(sandbox, "sandbox.deleted", NULL, "the sandbox was deleted");
}

Call *sandbox_delete(Sandbox *sandbox, bool keep_workspace, int64_t *freed_bytes, DoneFn *done, void *data)
{
    mark_deleting(sandbox, keep_workspace);
    return transition_start(sandbox, &DELETE, freed_bytes ? g_rc_box_acquire(freed_bytes) : NULL, done, data);
}
