#include "core/relief.h"

#include "core/idle.h"
#include "core/lifecycle.h"

/* A Linux bridge has 1,023 ports; the rest are for starts under way. */
#define MAX_LIVE 1000
#define MIN_SWAP_FREE_MB 64
#define REASON "the host was short of memory"

/* In the order that they are taken. */
typedef enum {
    ACT_DELETE,
    ACT_PAGE_OUT,
    ACT_STOP,
    ACT_PAUSE,
    ACT_FORCE,
    ACT_FORCE_TASK,
    ACT_NONE
} Action;

static struct {
    bool under_way;
    ReliefGoal goal;
    Waiters waiters;
    GHashTable *tried; /* sandbox id -> a bit for each Action tried; none is tried twice in a pass */
    GHashTable *sizes; /* sandbox id -> MB, measured in an emergency only */
} pass;

bool relief_under_way(void)
{
    return pass.under_way;
}

bool relief_slots_full(void)
{
    return sandbox_count_live() >= MAX_LIVE;
}

static int lookup(GHashTable *table, const Sandbox *sandbox)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(table, sandbox->record.id));
}

static bool was_tried(const Sandbox *sandbox, Action action)
{
    return lookup(pass.tried, sandbox) & (1 << action);
}

static Action action_for(const Sandbox *sandbox, const HostMemory *memory)
{
    const SandboxRecord *record = &sandbox->record;
    bool can_page = memory->swap_free_mb >= MIN_SWAP_FREE_MB && memory->available_mb < pass.goal.available_mb;

    if (!record->tenant)
        return sandbox_exists(sandbox) && !transition_busy(sandbox) ? ACT_DELETE : ACT_NONE;
    if (record->state == SANDBOX_PAUSED && !transition_busy(sandbox))
        return can_page && !sandbox->paged_out && !was_tried(sandbox, ACT_PAGE_OUT) ? ACT_PAGE_OUT : ACT_STOP;
    if (record->state != SANDBOX_RUNNING)
        return ACT_NONE;
    if (!transition_busy(sandbox) && idle_can_yield(sandbox, pass.goal.grace_s) &&
        !was_tried(sandbox, ACT_PAUSE))
        return ACT_PAUSE;
    /* Being busy spares none here, or a tenant could have every other sandbox stopped in place of its own. */
    if (memory->available_mb >= pass.goal.emergency_mb)
        return ACT_NONE;
    return sandbox->holds[HOLD_TASK] ? ACT_FORCE_TASK : ACT_FORCE;
}

static bool goes_before(const Sandbox *a, const Sandbox *b, Action action)
{
    if (action < ACT_FORCE)
        return a->record.last_active_at < b->record.last_active_at;
    /* One that is not measured yet comes first, to be measured. */
    return !lookup(pass.sizes, a) || (lookup(pass.sizes, b) && lookup(pass.sizes, a) > lookup(pass.sizes, b));
}

static Sandbox *choose(const HostMemory *memory, Action *chosen)
{
    g_autoptr(GPtrArray) all = sandbox_all();
    Sandbox *victim = NULL;

    *chosen = ACT_NONE;
    for (size_t i = 0; i < all->len; i++) {
        Sandbox *sandbox = all->pdata[i];
        Action action = action_for(sandbox, memory);

        if (action == ACT_NONE || was_tried(sandbox, action))
            continue;
        if (action < *chosen || (action == *chosen && goes_before(sandbox, victim, action))) {
            victim = sandbox;
            *chosen = action;
        }
    }
    return victim;
}

static void take_next(void *data, const GError *error);

static void on_measured(void *data, const InstanceUsage *usage, const GError *error)
{
    g_hash_table_insert(pass.sizes, data,
                        GINT_TO_POINTER(1 + (error ? 0 : usage->memory_bytes / (int64_t)MIB)));
    take_next(NULL, NULL);
}

static void take(Sandbox *victim, Action action)
{
    const char *id = victim->record.id;

    if (action >= ACT_FORCE && !lookup(pass.sizes, victim)) {
        runtime->usage(id, on_measured, g_strdup(id));
        return;
    }
    g_hash_table_insert(pass.tried, g_strdup(id), GINT_TO_POINTER(lookup(pass.tried, victim) | 1 << action));
    /* Marks the stop as unwanted, so that it is started again once there is room. */
    if (action >= ACT_FORCE && victim->record.always_on)
        str_set(&victim->record.error_message, REASON);
    if (action == ACT_DELETE)
        sandbox_delete(victim, false, NULL, take_next, NULL);
    else if (action == ACT_PAGE_OUT)
        sandbox_page_out(victim, REASON, take_next, NULL);
    else if (action == ACT_PAUSE)
        sandbox_pause(victim, SLEEP_IF_IDLE, REASON, take_next, NULL);
    else
        sandbox_stop(victim, action == ACT_STOP ? SLEEP_IF_IDLE : SLEEP_BY_FORCE, REASON, take_next, NULL);
}

static void take_next(void *data, const GError *error)
{
    HostMemory memory;
    Action action = ACT_NONE;
    Sandbox *victim = NULL;

    if (error)
        log_warn("memory not freed", "error", error->message);
    if (runtime->host_memory(&memory, NULL) &&
        (memory.available_mb < pass.goal.available_mb || relief_slots_full()))
        victim = choose(&memory, &action);
    if (victim) {
        take(victim, action);
        return;
    }
    pass.under_way = false;
    g_clear_pointer(&pass.tried, g_hash_table_unref);
    g_clear_pointer(&pass.sizes, g_hash_table_unref);
    waiters_finish(&pass.waiters, NULL);
}

Call *relief_start(ReliefGoal goal, DoneFn *done, void *data)
{
    if (pass.under_way) {
        pass.goal.available_mb = MAX(pass.goal.available_mb, goal.available_mb);
    } else {
        pass.under_way = true;
        pass.goal = goal;
        pass.tried = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        pass.sizes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        call_later(NULL, take_next, NULL);
    }
    return waiters_add(&pass.waiters, done, data);
}
