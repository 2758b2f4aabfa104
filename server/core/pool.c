#include "core/pool.h"

#include "core/environment.h"
#include "core/presets.h"
#include "core/pressure.h"
#include "core/settings.h"
#include "core/transition.h"
#include "core/trial.h"
#include "core/warm.h"
#include "lib/env.h"

#define MAX_SIZE 200
/* Users' creates and wakes come in bursts; a refill would take their CPU. */
#define QUIET_S 1.0
#define NEXT_S 0.1
#define RETRY_S 15.0
/* With quotas on, a btrfs snapshot takes longer the more others share its data, so a starter is renewed. */
#define STARTER_USES 32

typedef struct {
    const char *preset;
    const char *template;
    uint64_t size;
    GQueue ready;  /* references */
    char *starter; /* a volume's name */
    int starter_uses_left;
} Pool;

static GArray *pools;
static ev_timer timer;
static bool warming; /* one at a time */

static void schedule(double delay_s)
{
    timer.repeat = delay_s;
    ev_timer_again(EV_DEFAULT, &timer);
}

void pool_refill_soon(void)
{
    if (!warming && pools->len)
        schedule(QUIET_S);
}

static bool is_member(const Sandbox *sandbox)
{
    return !sandbox->record.tenant && sandbox->record.state == SANDBOX_PAUSED;
}

static void on_warmed(void *data, Sandbox *member, const GError *error)
{
    Pool *pool = data;

    warming = false;
    if (error)
        log_warn("the pool was not refilled", "preset", pool->preset, "error", error->message);
    else if (!member)
        pool->starter_uses_left = STARTER_USES;
    else if (is_member(member))
        g_queue_push_tail(&pool->ready, sandbox_ref(member));
    schedule(error ? RETRY_S : NEXT_S);
}

static bool users_are_waiting(void)
{
    g_autoptr(GPtrArray) all = sandbox_all();

    for (size_t i = 0; i < all->len; i++)
        if (transition_busy(all->pdata[i]))
            return true;
    return false;
}

static Pool *emptiest_pool(void)
{
    Pool *emptiest = NULL;

    for (size_t i = 0; i < pools->len; i++) {
        Pool *pool = &g_array_index(pools, Pool, i);

        if ((!pool->starter_uses_left || pool->ready.length < pool->size) &&
            (!emptiest || pool->ready.length < emptiest->ready.length))
            emptiest = pool;
    }
    return emptiest;
}

static void on_timer(struct ev_loop *loop, ev_timer *watcher, int events)
{
    Pool *pool = emptiest_pool();

    ev_timer_stop(loop, watcher);
    if (!pool)
        return;
    if (users_are_waiting() || trial_is_on()) {
        schedule(QUIET_S);
        return;
    }
    warming = pressure_has_spare_memory();
    if (!warming)
        schedule(RETRY_S);
    else if (pool->starter_uses_left)
        warm_member(pool->template, on_warmed, pool);
    else
        warm_starter(pool->template, pool->starter, on_warmed, pool);
}

const char *pool_use_starter(const char *template)
{
    for (size_t i = 0; i < pools->len; i++) {
        Pool *pool = &g_array_index(pools, Pool, i);

        if (pool->starter && pool->starter_uses_left && str_equal(pool->template, template)) {
            pool->starter_uses_left--;
            return pool->starter;
        }
    }
    return NULL;
}

static void on_sandbox(Sandbox *sandbox, SandboxChange change, const char *reason)
{
    if (change != SANDBOX_CHANGED || is_member(sandbox))
        return;
    for (size_t i = 0; i < pools->len; i++) {
        if (!g_queue_remove(&g_array_index(pools, Pool, i).ready, sandbox))
            continue;
        sandbox_unref(sandbox);
        pool_refill_soon();
    }
    if (sandbox->record.tenant && sandbox->record.state == SANDBOX_CREATING)
        pool_refill_soon();
}

void pool_claim(SandboxRecord *record)
{
    for (size_t i = 0; i < pools->len; i++) {
        Pool *pool = &g_array_index(pools, Pool, i);
        const Sandbox *member = g_queue_peek_head(&pool->ready);

        if (!member || record->repositories || record->mounts || !environment_is_default(record) ||
            !str_equal(pool->template, record->template))
            continue;
        if (runtime->stiff_limits &&
            (record->disk_mb != member->record.disk_mb || record->memory_mb < member->record.memory_mb))
            return;
        str_set(&record->id, member->record.id);
        str_set(&record->nonce, member->record.nonce);
        str_set(&record->address, member->record.address);
        record->state = member->record.state;
        record->web_port = member->record.web_port;
        return;
    }
}

static void describe(cJSON *into)
{
    cJSON *group = settings_group(into, "pool");

    for (size_t i = 0; i < pools->len; i++) {
        const Pool *pool = &g_array_index(pools, Pool, i);
        cJSON *entry = settings_group(group, pool->preset);

        json_add_int(entry, "size", (int64_t)pool->size);
        json_add_int(entry, "ready", pool->ready.length);
        json_add_bool(entry, "starter_ready", pool->starter_uses_left > 0);
    }
}

/* The same after a restart, so that the new starter replaces the old. */
static char *starter_name(const char *preset)
{
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, preset, -1);
    g_autofree char *digits = g_ascii_strup(hash, ID_LENGTH - 1);

    return g_strconcat(STARTER_PREFIX "0", digits, NULL);
}

static bool read_pool(const char *entry, GError **error)
{
    g_autofree char *lower = g_ascii_strdown(entry, -1);
    g_auto(GStrv) parts = g_strsplit(lower, "=", 2);
    Pool pool = {.preset = g_intern_string(g_strstrip(parts[0]))};

    if (str_equal(lower, "none"))
        return true;
    if (!parts[1] || !g_ascii_string_to_unsigned(g_strstrip(parts[1]), 10, 0, MAX_SIZE, &pool.size, NULL))
        return FAIL(error, ERROR_INVALID, "'%s' must be preset=size, with a size up to %d, or none", entry,
                    MAX_SIZE);
    for (size_t i = 0; i < pools->len; i++)
        if (g_array_index(pools, Pool, i).preset == pool.preset)
            return FAIL(error, ERROR_INVALID, "'%s' appears twice", pool.preset);
    pool.template = preset_template(pool.preset, error);
    if (!pool.template)
        return false;

    if (runtime->slow_copies)
        pool.starter_uses_left = 1; /* of none, so that it is never renewed */
    else
        pool.starter = starter_name(pool.preset);
    g_array_append_val(pools, pool);
    return true;
}

static bool pool_check(GError **error)
{
    g_auto(GStrv) entries = env_list("SANDBOXD_POOL", "react-vite=2");

    pools = g_array_new(false, false, sizeof(Pool));
    for (char **entry = entries; *entry; entry++) {
        if (!read_pool(*entry, error)) {
            g_prefix_error(error, "SANDBOXD_POOL: ");
            return false;
        }
    }
    return true;
}

/* None is used after a restart, and its preset may have left the pool. */
static void delete_old_starters(void *data, const GError *error)
{
    const cJSON *preset = NULL;

    cJSON_ArrayForEach (preset, presets_all()) {
        g_autofree char *name = starter_name(json_string(preset, "id"));

        runtime->volume_delete(name, NULL, NULL);
    }
}

static bool pool_start(GError **error)
{
    if (!runtime->slow_copies)
        call_later(NULL, delete_old_starters, NULL); /* once the runtime is open */
    ev_init(&timer, on_timer);
    sandbox_observe(on_sandbox);
    settings_extend(describe);
    return true;
}

const Module POOL_MODULE = {pool_check, pool_start};
