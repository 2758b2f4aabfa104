#include "core/home_copy.h"

#include "core/lifecycle.h"
#include "core/snapshots.h"

typedef struct {
    Call call;
    char *volume;
    int64_t disk_mb;
    DoneFn *done; /* NULL after a cancel */
    void *data;
} HomeCopy;

bool home_check_source(const Sandbox *source, GError **error)
{
    if (source->record.state == SANDBOX_CREATING || source->record.replaces)
        return FAIL(error, ERROR_CONFLICT, "the sandbox is still being created");
    if (source->record.mounts)
        return FAIL(error, ERROR_CONFLICT, "a sandbox with paths of the host mounted cannot be copied");
    if (source->record.is_release)
        return FAIL(error, ERROR_CONFLICT, "a release cannot be copied; use the app's sandbox");
    return true;
}

static Call *step_copy(Transition *transition, GError **error)
{
    const HomeCopy *copy = transition->context;

    /* Whoever cancelled may have deleted the volume already. */
    return copy->done ? runtime->volume_create(copy->volume, transition->sandbox->record.id, copy->disk_mb,
                                               transition_next, transition)
                      : NULL;
}

static const Plan COPY = {.steps =
                              (StepFn *const[]){step_require_existing, step_require_engine, step_copy, NULL}};

static void on_copied(void *data, const GError *error)
{
    HomeCopy *copy = data;

    if (copy->done)
        copy->done(copy->data, error);
    g_free(copy->volume);
    g_free(copy);
}

static void copy_cancel(Call *call)
{
    ((HomeCopy *)call)->done = NULL;
}

Call *home_copy(Sandbox *source, const char *volume, int64_t disk_mb, DoneFn *done, void *data)
{
    HomeCopy *copy = g_new(HomeCopy, 1);

    *copy = (HomeCopy){{copy_cancel}, g_strdup(volume), disk_mb, done, data};
    transition_start(source, &COPY, copy, on_copied, copy);
    return &copy->call;
}

/* A snapshot that was deleted under the copy may have left it incomplete. */
static void on_snapshot_copied(void *data, const GError *error)
{
    const Sandbox *sandbox = ((Transition *)data)->sandbox;
    g_autoptr(GError) gone = NULL;

    cJSON_Delete(snapshot_find_ready(sandbox->record.tenant, sandbox->copy_of.text, &gone));
    transition_next(data, gone ?: error);
}

Call *step_copy_home(Transition *transition, GError **error)
{
    const Sandbox *sandbox = transition->sandbox;
    const SandboxRecord *record = &sandbox->record;

    if (sandbox->copy_is_of_snapshot) {
        g_autofree char *volume = snapshot_volume(sandbox->copy_of.text);

        return runtime->volume_create(record->id, volume, record->disk_mb, on_snapshot_copied, transition);
    }

    Sandbox *source = sandbox_find(record->tenant, sandbox->copy_of.text, error);
    return source ? home_copy(source, record->id, record->disk_mb, transition_next, transition) : NULL;
}
