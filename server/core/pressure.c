#include "core/pressure.h"

#include "core/reconcile.h"
#include "core/relief.h"
#include "lib/env.h"

/* A sandbox that has just started does not show in the host's figures yet. */
#define STARTING_MB 150
#define STARTING_S 3
#define PAGE_IN_MB 150
/* Once wakes are refused, this much more must be free before they are admitted again. */
#define HYSTERESIS_PERCENT 2

static int64_t interval_s = 10;
static int64_t wake_cost_mb = 800;
static int64_t grace_s = 60;
static double headroom_percent = 15;
static double refuse_percent = 10;
static double emergency_percent = 5;

static ev_timer timer;
static int starting;
static bool refusing;

static HostMemory measure(void)
{
    g_autoptr(GError) error = NULL;
    HostMemory memory = {.total_mb = 1};

    if (runtime->host_memory && !runtime->host_memory(&memory, &error))
        log_error("the host's memory is unknown", "error", error->message);
    return memory;
}

static int64_t share_mb(const HostMemory *memory, double percent)
{
    return (int64_t)((double)memory->total_mb * percent / 100);
}

double pressure_available_percent(void)
{
    HostMemory memory = measure();
    int64_t per_mille = memory.available_mb * 1000 / MAX(memory.total_mb, 1);

    return (double)per_mille / 10;
}

static bool is_resident(const Sandbox *sandbox)
{
    return sandbox->record.state == SANDBOX_PAUSED && !sandbox->paged_out;
}

static int64_t needed_mb(const Sandbox *sandbox, const HostMemory *memory)
{
    /* The cost is capped so that a host of 1 or 2 GB can start anything at all. */
    int64_t cost = sandbox->paged_out ? PAGE_IN_MB : MIN(wake_cost_mb, memory->total_mb / 5);

    return share_mb(memory, refuse_percent + (refusing ? HYSTERESIS_PERCENT : 0)) + cost +
           (int64_t)starting * STARTING_MB;
}

static ReliefGoal goal_for(const HostMemory *memory, int64_t available_mb)
{
    return (ReliefGoal){.available_mb = available_mb,
                        .emergency_mb = share_mb(memory, emergency_percent),
                        .grace_s = grace_s};
}

static bool needs_slot(const Sandbox *sandbox)
{
    return sandbox->record.state != SANDBOX_PAUSED && relief_slots_full();
}

Call *pressure_make_room(const Sandbox *sandbox, DoneFn *done, void *data)
{
    if (!runtime->host_memory || is_resident(sandbox))
        return NULL;

    HostMemory memory = measure();
    int64_t needed = needed_mb(sandbox, &memory);
    return memory.available_mb >= needed && !needs_slot(sandbox)
               ? NULL
               : relief_start(goal_for(&memory, needed), done, data);
}

static void on_started_long_ago(void *data, const GError *error)
{
    starting--;
}

bool pressure_admit(const Sandbox *sandbox, GError **error)
{
    if (!runtime->host_memory || is_resident(sandbox))
        return true;

    HostMemory memory = measure();
    int64_t needed = needed_mb(sandbox, &memory);

    if (memory.available_mb < needed) {
        refusing |= memory.available_mb < share_mb(&memory, refuse_percent);
        return FAIL(error, ERROR_CAPACITY,
                    "%s: the host has %d MB of memory available and needs %d MB to start a sandbox",
                    refusing ? "wakes_refused" : "low_memory", (int)memory.available_mb, (int)needed);
    }
    if (needs_slot(sandbox))
        return FAIL(error, ERROR_CAPACITY, "the host holds as many awake sandboxes as its network allows");
    refusing = false;
    starting++;
    call_after(STARTING_S, on_started_long_ago, NULL);
    return true;
}

bool pressure_has_spare_memory(void)
{
    if (!runtime->host_memory)
        return true;

    HostMemory memory = measure();
    return !relief_slots_full() &&
           memory.available_mb >= share_mb(&memory, MAX(headroom_percent, refuse_percent)) +
                                      MIN(wake_cost_mb, memory.total_mb / 5) +
                                      (int64_t)(starting + 1) * STARTING_MB;
}

static void on_tick(struct ev_loop *loop, ev_timer *watcher, int events)
{
    HostMemory memory = measure();
    int64_t wanted = share_mb(&memory, headroom_percent);

    if (memory.available_mb < wanted && engine_check(NULL) && !relief_under_way())
        relief_start(goal_for(&memory, wanted), NULL, NULL);
}

static bool pressure_check(GError **error)
{
    if (!env_read_int("SANDBOXD_PRESSURE_INTERVAL_SECONDS", 0, 3600, &interval_s, error) ||
        !env_read_int("SANDBOXD_WAKE_COST_MB", 0, 1 << 20, &wake_cost_mb, error) ||
        !env_read_int("SANDBOXD_WAKE_GRACE_SECONDS", 0, 86400, &grace_s, error) ||
        !env_read_number("SANDBOXD_MEM_HEADROOM_PCT", 0, 100, &headroom_percent, error) ||
        !env_read_number("SANDBOXD_MEM_REFUSE_WAKES_PCT", 0, 100, &refuse_percent, error) ||
        !env_read_number("SANDBOXD_MEM_EMERGENCY_PCT", 0, 100, &emergency_percent, error))
        return false;
    if (emergency_percent > headroom_percent)
        return FAIL(error, ERROR_INVALID,
                    "SANDBOXD_MEM_EMERGENCY_PCT (%g) is above SANDBOXD_MEM_HEADROOM_PCT (%g)",
                    emergency_percent, headroom_percent);
    return true;
}

static bool pressure_start(GError **error)
{
    ev_timer_init(&timer, on_tick, 0, (double)interval_s);
    if (runtime->host_memory)
        ev_timer_again(EV_DEFAULT, &timer);
    return true;
}

const Module PRESSURE_MODULE = {pressure_check, pressure_start};

int64_t pressure_grace_s(void)
{
    return grace_s;
}
