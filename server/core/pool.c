#include "core/pool.h"

#include "core/create.h"
#include "core/guest.h"
#include "core/lifecycle.h"
#include "core/presets.h"
#include "core/pressure.h"
#include "core/settings.h"
#include "core/spec.h"
#include "lib/env.h"

#define MAX_SIZE 200
/* Users' creates and wakes come in bursts; a refill would take their CPU. */
#define QUIET_S 1.0
#define RETRY_S 15.0
#define WARM_POLL_S 0.25
#define WARM_DEADLINE_MS 120000
/* A dev server goes on compiling for a moment after its first answer. */
#define POLLS_WHILE_READY 4

typedef struct {
    const char *preset;
    const char *template;
    uint64_t size;
    GQueue ready; /* references */
} Pool;

static GArray *pools;
static ev_timer timer;
/* One member is made at a time. */
static Sandbox *warming;
static Pool *warming_for;
static int ready_polls;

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

static void give_up(const char *why)
{
    g_autoptr(Sandbox) member = g_steal_pointer(&warming);

    log_warn("pool member discarded", "preset", warming_for->preset, "error", why);
    if (sandbox_exists(member))
        sandbox_delete(member, false, NULL, NULL, NULL);
    schedule(RETRY_S);
}

static void on_paused(void *data, const GError *error)
{
    if (error || !is_member(warming)) {
        give_up(error ? error->message : "it stopped");
        return;
    }
    g_queue_push_tail(&warming_for->ready, g_steal_pointer(&warming));
    schedule(WARM_POLL_S);
}

static void watch_warming(void)
{
    const char *status = guest_preview_status(warming);
    bool has_app = *warming->record.template && !str_equal(status, "none");
    bool ready = sandbox_is_awake(warming) && (!has_app || str_equal(status, "ready"));

    if (warming->record.state > SANDBOX_RUNNING || now_ms() - warming->record.created_at > WARM_DEADLINE_MS)
        give_up("its app did not start");
    else if (ready && ++ready_polls >= POLLS_WHILE_READY)
        sandbox_pause(warming, SLEEP_ON_REQUEST, "it waits in the pool", on_paused, NULL);
    else
        schedule(WARM_POLL_S);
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

        if (pool->ready.length < pool->size && (!emptiest || pool->ready.length < emptiest->ready.length))
            emptiest = pool;
    }
    return emptiest;
}

static void begin_warming(Pool *pool)
{
    g_auto(SandboxRecord) record = spec_defaults(pool->template);
    Sandbox *member = pressure_has_spare_memory() ? sandbox_launch(&record, NULL) : NULL;

    warming = member ? sandbox_ref(member) : NULL;
    warming_for = pool;
    ready_polls = 0;
    schedule(member ? WARM_POLL_S : RETRY_S);
}

static void on_timer(struct ev_loop *loop, ev_timer *watcher, int events)
{
    Pool *pool = emptiest_pool();

    ev_timer_stop(loop, watcher);
    if (warming)
        watch_warming();
    else if (pool && users_are_waiting())
        schedule(QUIET_S);
    else if (pool)
        begin_warming(pool);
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

        if (!member || !str_equal(pool->template, record->template))
            continue;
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
    }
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
    if (pool.template)
        g_array_append_val(pools, pool);
    return pool.template != NULL;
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

static bool pool_start(GError **error)
{
    ev_init(&timer, on_timer);
    sandbox_observe(on_sandbox);
    settings_extend(describe);
    return true;
}

const Module POOL_MODULE = {pool_check, pool_start};
