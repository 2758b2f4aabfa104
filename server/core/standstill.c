#include "core/standstill.h"

#include "core/core.h"
#include "lib/paths.h"

#define POLL_S 0.02
#define DISTURBED "a sandbox that can write above this one's mounts could not be held still; try again"

/* Shared by the sandbox that starts and by the holds on the others. */
typedef struct {
    const Sandbox *starter; /* NULL once it is over */
    unsigned moving;
    bool disturbed;
    Waiters until_still;
    Waiters until_over;
} Standstill;

static Standstill *current;
/* Sandboxes that wait for their turn to start, and so run nothing. */
static GList *queued;

static const cJSON *innermost_mount(const cJSON *mounts, const char *path)
{
    const cJSON *found = NULL;
    const cJSON *mount = NULL;

    cJSON_ArrayForEach (mount, mounts)
        if (path_within(path, json_string(mount, "path")) &&
            (!found || path_within(json_string(mount, "path"), json_string(found, "path"))))
            found = mount;
    return found;
}

/* Whether a sandbox with these mounts can rename the path or a folder above it. A mount point stays put. */
static bool can_replace(const cJSON *mounts, const char *path)
{
    g_autofree char *part = g_strdup(path);

    for (const cJSON *mount; (mount = innermost_mount(mounts, part)); *strrchr(part, '/') = '\0')
        if (!json_bool(mount, "read_only") && !str_equal(part, json_string(mount, "path")))
            return true;
    return false;
}

static bool is_writer(const Sandbox *other, const Sandbox *starter)
{
    const cJSON *mount = NULL;

    if (other == starter || !other->record.mounts || g_list_find(queued, other))
        return false;
    cJSON_ArrayForEach (mount, starter->record.mounts)
        if (can_replace(other->record.mounts, json_string(mount, "path")))
            return true;
    return false;
}

static void on_paused(void *data, const GError *error)
{
    /* A conflict means that its container has ended. */
    transition_next(data, error_is(error, ERROR_CONFLICT) ? NULL : error);
}

static Call *step_pause(Transition *transition, GError **error)
{
    const SandboxRecord *record = &transition->sandbox->record;

    return record->state == SANDBOX_RUNNING ? runtime->pause(record->id, on_paused, transition) : NULL;
}

static Call *step_stand_still(Transition *transition, GError **error)
{
    Standstill *standstill = transition->context;

    if (--standstill->moving == 0)
        waiters_finish(&standstill->until_still, NULL);
    return standstill->starter ? waiters_add(&standstill->until_over, transition_next, transition) : NULL;
}

static Call *step_resume(Transition *transition, GError **error)
{
    const SandboxRecord *record = &transition->sandbox->record;

    return record->state == SANDBOX_RUNNING ? runtime->resume(record->id, transition_next, transition) : NULL;
}

/* The sandbox counts as running throughout. Reconciliation mends a pause that outlasts this. */
static const Plan HOLD = {.steps = (StepFn *const[]){step_pause, step_stand_still, step_resume, NULL}};

static void on_hold_ended(void *data, const GError *error)
{
    Standstill *standstill = data;
    g_autoptr(GError) failure = error_new(ERROR_CONFLICT, DISTURBED);

    standstill->disturbed = true;
    waiters_finish(&standstill->until_still, failure);
    g_rc_box_release(standstill);
}

Call *step_begin_standstill(Transition *transition, GError **error)
{
    const Sandbox *sandbox = transition->sandbox;

    if (!sandbox->record.mounts || sandbox->record.state == SANDBOX_PAUSED || !runtime->has_host_mounts)
        return NULL;

    g_autoptr(GPtrArray) all = sandbox_all();
    g_autoptr(GPtrArray) writers = g_ptr_array_new();
    bool must_wait = current != NULL;

    for (size_t i = 0; i < all->len; i++) {
        if (is_writer(all->pdata[i], sandbox)) {
            g_ptr_array_add(writers, all->pdata[i]);
            /* A hold that queued behind a start would wait for this standstill, and this for it. */
            must_wait |= transition_busy(all->pdata[i]);
        }
    }
    queued = g_list_remove(queued, sandbox);
    if (must_wait) {
        queued = g_list_prepend(queued, transition->sandbox);
        transition_repeat_step(transition);
        return call_after(POLL_S, transition_next, transition);
    }
    current = g_rc_box_new0(Standstill);
    current->starter = sandbox;
    current->moving = writers->len;
    for (size_t i = 0; i < writers->len; i++)
        transition_start(writers->pdata[i], &HOLD, current, on_hold_ended, g_rc_box_acquire(current));
    return writers->len ? waiters_add(&current->until_still, transition_next, transition) : NULL;
}

Call *step_end_standstill(Transition *transition, GError **error)
{
    if (current && current->starter == transition->sandbox && current->disturbed)
        error_set(error, ERROR_CONFLICT, DISTURBED);
    standstill_leave(transition->sandbox);
    return NULL;
}

void standstill_leave(const Sandbox *sandbox)
{
    queued = g_list_remove(queued, sandbox);
    if (!current || current->starter != sandbox)
        return;

    Standstill *standstill = g_steal_pointer(&current);
    standstill->starter = NULL;
    waiters_finish(&standstill->until_over, NULL);
    g_rc_box_release(standstill);
}
