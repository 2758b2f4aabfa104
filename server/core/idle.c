#include "core/idle.h"

#include "core/lifecycle.h"
#include "core/quota.h"
#include "core/reconcile.h"
#include "core/settings.h"
#include "lib/env.h"

#define DAY_S 86400
#define YEAR_S INT64_C(31536000)
/* Traefik inspects every container, stopped ones too, whenever any starts or exits. */
#define MAX_STOPPED_CONTAINERS 20

const char *const AWAKE_REASON_NAMES[] = {"task",     "command",    "keepalive", "always_on",
                                          "activity", "reaper_off", NULL};

static int64_t interval_s = 30;
static int64_t stop_after_s = DAY_S;
static int64_t remove_after_s = 3600;
static ev_timer timer;

static int64_t idle_at(const Sandbox *sandbox)
{
    return sandbox->record.last_active_at +
           (int64_t)settings_number("lifecycle.idle_threshold_seconds") * 1000;
}

AwakeReasons idle_reasons(const Sandbox *sandbox)
{
    bool command = sandbox->holds[HOLD_COMMAND] || json_int(sandbox->guest_status, "busy_commands") > 0;

    return (sandbox->holds[HOLD_TASK] ? AWAKE_TASK : 0) | (command ? AWAKE_COMMAND : 0) |
           (sandbox->record.keepalive_until > now_ms() ? AWAKE_KEEPALIVE : 0) |
           (sandbox->record.always_on ? AWAKE_ALWAYS_ON : 0) |
           (idle_at(sandbox) > now_ms() ? AWAKE_ACTIVITY : 0) |
           (settings_bool("lifecycle.idle_reap_enabled") ? 0 : AWAKE_REAPER_OFF);
}

bool idle_can_yield(const Sandbox *sandbox, int64_t grace_s)
{
    return !(idle_reasons(sandbox) & ~(AWAKE_ACTIVITY | AWAKE_REAPER_OFF)) &&
           now_ms() - sandbox->record.last_active_at >= grace_s * 1000;
}

int64_t idle_sleeps_at(const Sandbox *sandbox)
{
    if (idle_reasons(sandbox) & ~(AWAKE_ACTIVITY | AWAKE_KEEPALIVE))
        return 0;
    return MAX(idle_at(sandbox), sandbox->record.keepalive_until);
}

void idle_keep_alive(Sandbox *sandbox, int64_t until_ms)
{
    double longest_s = quota_clamp(sandbox->record.tenant, "max_keepalive_seconds",
                                   settings_number("lifecycle.keepalive_max_seconds"));
    int64_t latest = now_ms() + (int64_t)longest_s * 1000;

    sandbox->record.keepalive_until = MIN(until_ms, latest);
    sandbox_save(sandbox);
}

static int latest_asleep_first(const void *a, const void *b)
{
    int64_t first = (*(Sandbox *const *)a)->record.stopped_at;
    int64_t second = (*(Sandbox *const *)b)->record.stopped_at;

    return (first < second) - (first > second);
}

static void on_tick(struct ev_loop *loop, ev_timer *watcher, int events)
{
    g_autoptr(GPtrArray) all = sandbox_all();
    int stopped_containers = 0;

    g_ptr_array_sort(all, latest_asleep_first);
    for (size_t i = 0; i < all->len && engine_check(NULL); i++) {
        Sandbox *sandbox = all->pdata[i];
        const SandboxRecord *record = &sandbox->record;
        int64_t asleep_s = (now_ms() - record->stopped_at) / 1000;

        if (!record->tenant || transition_busy(sandbox))
            continue;
        if (record->state == SANDBOX_RUNNING && !idle_reasons(sandbox))
            sandbox_pause(sandbox, SLEEP_IF_IDLE, "it was idle", NULL, NULL);
        else if (record->state == SANDBOX_PAUSED && asleep_s >= stop_after_s)
            sandbox_stop(sandbox, SLEEP_IF_IDLE, "it had long been paused", NULL, NULL);
        else if (record->state == SANDBOX_STOPPED && !sandbox->instance_absent &&
                 (++stopped_containers > MAX_STOPPED_CONTAINERS || asleep_s >= remove_after_s))
            sandbox_drop_instance(sandbox, NULL, NULL);
    }
}

static bool idle_check(GError **error)
{
    int64_t threshold_s = 2100;
    int64_t keepalive_s = DAY_S;

    if (!env_read_int("SANDBOXD_IDLE_THRESHOLD_SECONDS", 1, YEAR_S, &threshold_s, error) ||
        !env_read_int("SANDBOXD_IDLE_REAP_INTERVAL_SECONDS", 0, DAY_S, &interval_s, error) ||
        !env_read_int("SANDBOXD_KEEPALIVE_MAX_SECONDS", 0, YEAR_S, &keepalive_s, error) ||
        !env_read_int("SANDBOXD_STOP_AFTER_SECONDS", 1, YEAR_S, &stop_after_s, error) ||
        !env_read_int("SANDBOXD_REMOVE_AFTER_SECONDS", 1, YEAR_S, &remove_after_s, error))
        return false;
    settings_define((Setting){.path = "lifecycle.idle_reap_enabled", .type = SETTING_BOOL},
                    cJSON_CreateBool(interval_s > 0));
    settings_define((Setting){"lifecycle.idle_threshold_seconds", SETTING_INT, 60, DAY_S, NULL},
                    cJSON_CreateNumber((double)threshold_s));
    settings_define((Setting){"lifecycle.keepalive_max_seconds", SETTING_INT, 0, 7 * DAY_S, NULL},
                    cJSON_CreateNumber((double)keepalive_s));
    /* The timer runs even so, as the setting can be switched on later. */
    if (!interval_s)
        interval_s = 30;
    interval_s = MIN(interval_s, threshold_s);
    return true;
}

static bool idle_start(GError **error)
{
    ev_timer_init(&timer, on_tick, (double)interval_s, (double)interval_s);
    ev_timer_start(EV_DEFAULT, &timer);
    return true;
}

const Module IDLE_MODULE = {idle_check, idle_start};
