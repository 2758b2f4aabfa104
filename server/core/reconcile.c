#include "core/reconcile.h"

#include "core/environment.h"
#include "core/guest.h"
#include "core/lifecycle.h"
#include "core/link.h"
#include "core/pool.h"
#include "core/settings.h"
#include "lib/limiter.h"

/* Our own calls cause most events; waiting lets one look cover them all. */
#define RECHECK_DELAY_S 0.25
#define RETRY_INTERVAL_S 30
#define LOST_ADDRESS "it lost its address"

typedef struct {
    Sandbox *sandbox;
    uint64_t transitions_begun;
} Recheck;

static RuntimeConfig runtime_config;
static char *engine_problem;
static bool ever_ready;
static ev_timer retry_timer;

bool engine_check(GError **error)
{
    return !engine_problem || FAIL(error, ERROR_UNAVAILABLE, "%s", engine_problem);
}

bool engine_require(bool supported, const char *feature, GError **error)
{
    return supported ||
           FAIL(error, ERROR_UNSUPPORTED, "the %s runtime does not support %s", runtime->name, feature);
}

bool engine_attach(Sandbox *sandbox, GError **error)
{
    SandboxRecord *record = &sandbox->record;

    if (!runtime->attach)
        return true;

    const char *address = runtime->attach(record->id, record->address, (EgressMode)record->egress, error);

    if (address && !str_equal(address, record->address)) {
        str_set(&record->address, address);
        sandbox_save(sandbox);
    }
    return address != NULL;
}

static void set_address(Sandbox *sandbox, const char *address)
{
    str_set(&sandbox->record.address, address);
    sandbox_save(sandbox);
}

bool engine_claim_address(Sandbox *sandbox, GError **error)
{
    const char *address = runtime->address(sandbox->record.id);
    g_autoptr(GPtrArray) all = sandbox_all();

    if (!address)
        return FAIL(error, ERROR_SANDBOX_UNAVAILABLE, "its container ended as soon as it had started");
    for (size_t i = 0; i < all->len; i++) {
        Sandbox *other = all->pdata[i];

        if (other == sandbox || !str_equal(other->record.address, address))
            continue;
        other->draining = other->record.state == SANDBOX_RUNNING;
        set_address(other, NULL);
        if (other->draining)
            sandbox_stop(other, SLEEP_BY_FORCE, LOST_ADDRESS, NULL, NULL);
    }
    set_address(sandbox, address);
    return true;
}

const char *engine_egress_address(void)
{
    return settings_recall("egress_address");
}

/* Takes up what failed earlier: a delete, or keeping an always-on sandbox running. */
static void retry(Sandbox *sandbox)
{
    const SandboxRecord *record = &sandbox->record;

    if (transition_busy(sandbox))
        return;
    if (record->state == SANDBOX_DELETING)
        sandbox_delete(sandbox, record->keep_workspace, NULL, NULL, NULL);
    else if (record->state == SANDBOX_STOPPED && record->always_on && record->error_message)
        sandbox_wake(sandbox, NULL, NULL);
}

/* One that keeps ending is left to the retry timer. */
static bool may_restart_now(const Sandbox *sandbox)
{
    static const Rate RATE = {.interval_s = RETRY_INTERVAL_S, .burst = 2};
    static Limiter limiter;

    if (!sandbox->record.always_on || limiter_wait(&limiter, sandbox->record.id, RATE, monotonic_s()) > 0)
        return false;
    limiter_spend(&limiter, sandbox->record.id, RATE, monotonic_s(), 1);
    return true;
}

static void adopt_end(Sandbox *sandbox)
{
    InstanceEnd end = runtime->explain_end ? runtime->explain_end(sandbox->record.id) : (InstanceEnd){0};
    const char *reason = end.reason ?: "its container ended unexpectedly";
    bool was_running = sandbox->record.state == SANDBOX_RUNNING;

    str_set(&sandbox->record.error_message, reason);
    sandbox_enter(sandbox, SANDBOX_STOPPED, reason);
    if ((end.displaced && was_running) || may_restart_now(sandbox))
        sandbox_wake(sandbox, NULL, NULL);
}

static bool has_moved(const SandboxRecord *record)
{
    return runtime->address && !str_equal(runtime->address(record->id), record->address);
}

static void adopt(Sandbox *sandbox, InstanceState real)
{
    SandboxRecord *record = &sandbox->record;
    bool live = real == INSTANCE_RUNNING || real == INSTANCE_PAUSED;

    sandbox->instance_absent = real == INSTANCE_ABSENT;
    if (!sandbox_exists(sandbox))
        return;
    if (record->state == SANDBOX_STOPPED) {
        if (live) /* a start that failed half-way */
            sandbox_drop_instance(sandbox, NULL, NULL);
    } else if (!live && !record->tenant) {
        sandbox_delete(sandbox, false, NULL, NULL, NULL);
    } else if (!live) {
        adopt_end(sandbox);
    } else if (has_moved(record)) {
        sandbox_stop(sandbox, SLEEP_BY_FORCE, LOST_ADDRESS, NULL, NULL);
    } else if (runtime->pause && (real == INSTANCE_PAUSED) != (record->state == SANDBOX_PAUSED)) {
        sandbox_enter(sandbox, real == INSTANCE_PAUSED ? SANDBOX_PAUSED : SANDBOX_RUNNING,
                      "its container was found paused");
        /* A pause that timed out can take effect later, under work that would hang. */
        if (real == INSTANCE_PAUSED && (sandbox->holds[HOLD_COMMAND] || sandbox->holds[HOLD_TASK]))
            sandbox_wake(sandbox, NULL, NULL);
    }
}

static void on_state(void *data, InstanceState state, const GError *error)
{
    g_autofree Recheck *recheck = data;
    g_autoptr(Sandbox) sandbox = recheck->sandbox;

    if (error)
        return;
    if (transition_busy(sandbox) || sandbox->transitions_begun != recheck->transitions_begun)
        reconcile_soon(sandbox);
    else
        adopt(sandbox, state);
}

static void on_recheck_due(void *data, const GError *error)
{
    Sandbox *sandbox = data;

    sandbox->recheck = NULL;
    if (!sandbox_exists(sandbox) || !engine_check(NULL))
        return;
    if (transition_busy(sandbox)) {
        reconcile_soon(sandbox);
        return;
    }

    Recheck recheck = {sandbox_ref(sandbox), sandbox->transitions_begun};
    runtime->state(sandbox->record.id, on_state, g_memdup2(&recheck, sizeof recheck));
}

void reconcile_soon(Sandbox *sandbox)
{
    if (!sandbox->recheck)
        sandbox->recheck = call_after(RECHECK_DELAY_S, on_recheck_due, sandbox);
}

static bool is_stray(const char *id)
{
    const Sandbox *sandbox = sandbox_lookup(id);

    return !sandbox || !sandbox_exists(sandbox);
}

static void on_change(const char *id);

static void on_stray_due(void *data, const GError *error)
{
    g_autofree char *id = data;

    on_change(id);
}

static void on_stray_state(void *data, InstanceState state, const GError *error)
{
    g_autofree char *id = data;
    const Sandbox *sandbox = sandbox_lookup(id);

    if (error || state == INSTANCE_ABSENT || !is_stray(id))
        return;
    /* The delete under way may have asked for the removal before a create that it cut short took effect. */
    if (sandbox && transition_busy(sandbox)) {
        call_after(RECHECK_DELAY_S, on_stray_due, g_steal_pointer(&id));
        return;
    }
    log_info("removing a container that belongs to no sandbox", "sandbox", id);
    runtime->remove(id, NULL, NULL);
}

static void on_change(const char *id)
{
    if (is_stray(id))
        runtime->state(id, on_stray_state, g_strdup(id));
    else
        reconcile_soon(sandbox_lookup(id));
}

static void on_reconfigured(void *data, const GError *error)
{
    g_autoptr(Sandbox) sandbox = data;

    if (sandbox->record.state != SANDBOX_RUNNING)
        return;
    guest_watch(sandbox);
    sandbox_notify(sandbox, SANDBOX_WOKE, NULL);
}

static void reconcile_at_ready(Sandbox *sandbox, InstanceState real)
{
    const SandboxRecord *record = &sandbox->record;

    /* A client that polls across a restart may be ahead of us; the guest must be followed all the same. */
    if (transition_busy(sandbox)) {
        if (record->state == SANDBOX_RUNNING)
            sandbox_reconfigure(sandbox, on_reconfigured, sandbox_ref(sandbox));
        reconcile_soon(sandbox);
        return;
    }
    /* Nobody was told of an unfinished create, and pool members may be of an older image or guest. */
    if (!ever_ready && sandbox_exists(sandbox) && (record->state == SANDBOX_CREATING || !record->tenant))
        sandbox_delete(sandbox, record->keep_workspace, NULL, NULL, NULL);
    adopt(sandbox, real);
    if (record->state == SANDBOX_RUNNING)
        sandbox_reconfigure(sandbox, on_reconfigured, sandbox_ref(sandbox));
    retry(sandbox);
}

static void on_ready(GHashTable *states)
{
    g_autoptr(GPtrArray) all = sandbox_all();
    g_autofree char *egress = g_strdup_printf("%s:%d", runtime->egress_address(), (int)config.egress_port);
    g_autoptr(GError) error = NULL;
    GHashTableIter instances;
    void *id = NULL;

    g_clear_pointer(&engine_problem, g_free);
    log_info("the container engine is ready");
    if (!str_equal(egress, engine_egress_address()) && settings_remember("egress_address", egress, &error))
        link_publish_all();

    /* Those with an address go first, so that none is given to another. */
    for (int has_address = 1; has_address >= 0; has_address--) {
        for (size_t i = 0; i < all->len; i++) {
            Sandbox *sandbox = all->pdata[i];

            if (sandbox->record.state != SANDBOX_RETAINED && (sandbox->record.address != NULL) == has_address)
                engine_attach(sandbox, error ? NULL : &error);
        }
    }
    if (error)
        log_error("reconciliation failed", "error", error->message);

    for (size_t i = 0; i < all->len; i++) {
        Sandbox *sandbox = all->pdata[i];

        reconcile_at_ready(sandbox,
                           (InstanceState)GPOINTER_TO_INT(g_hash_table_lookup(states, sandbox->record.id)));
        /* The grant may have been taken while the engine was away, or just before a crash. */
        environment_enforce_grant(sandbox);
    }
    g_hash_table_iter_init(&instances, states);
    while (g_hash_table_iter_next(&instances, &id, NULL))
        if (is_stray(id))
            on_change(id);
    ever_ready = true;
    pool_refill_soon();
}

static void on_lost(const GError *error)
{
    if (!str_equal(engine_problem, error->message))
        log_warn("the container engine is unavailable", "error", error->message);
    str_set(&engine_problem, error->message);
}

static void on_disk_exceeded(const char *id)
{
    Sandbox *sandbox = sandbox_lookup(id);

    if (sandbox && sandbox->record.state == SANDBOX_RUNNING)
        sandbox_stop(sandbox, SLEEP_BY_FORCE, "it went over its disk limit", NULL, NULL);
}

static void on_retry_tick(struct ev_loop *loop, ev_timer *watcher, int events)
{
    g_autoptr(GPtrArray) all = sandbox_all();

    for (size_t i = 0; i < all->len && engine_check(NULL); i++)
        retry(all->pdata[i]);
    sandbox_sync(NULL, NULL);
}

static bool reconcile_check(GError **error)
{
    /* Before any module starts, since some ask. */
    str_set(&engine_problem, "sandboxd is still connecting to the container engine");
    return runtime->check_settings(error);
}

static char *gateway_url(void)
{
    Address address;
    char ip[INET6_ADDRSTRLEN];

    address_parse(config.gateway_bind, &address, NULL);
    address_ip(&address, ip);
    if (str_equal(ip, "0.0.0.0") || str_equal(ip, "::"))
        g_strlcpy(ip, "127.0.0.1", sizeof ip);
    return g_strdup_printf(strchr(ip, ':') ? "http://[%s]:%d" : "http://%s:%d", ip, address_port(&address));
}

static int64_t disk_mb_of(const char *volume)
{
    const Sandbox *sandbox = sandbox_lookup(volume);

    return sandbox ? sandbox->record.disk_mb : 0;
}

static bool reconcile_start(GError **error)
{
    static const RuntimeHandler HANDLER = {.on_ready = on_ready,
                                           .on_lost = on_lost,
                                           .on_change = on_change,
                                           .on_disk_exceeded = on_disk_exceeded};

    if (!settings_recall("installation") && !settings_remember("installation", id_new().text, error))
        return false;
    runtime_config = (RuntimeConfig){
        .installation = g_strdup(settings_recall("installation")),
        .data_dir = config.data_dir,
        .gateway_url = gateway_url(),
        .private_allow = (const char *const *)config.reach.opened,
        .egress_port = (int)config.egress_port,
        .hosts = config.hosts,
        .disk_mb_of = disk_mb_of,
    };
    ev_timer_init(&retry_timer, on_retry_tick, RETRY_INTERVAL_S, RETRY_INTERVAL_S);
    ev_timer_start(EV_DEFAULT, &retry_timer);
    return runtime->open(&runtime_config, &HANDLER, error);
}

const Module RECONCILE_MODULE = {reconcile_check, reconcile_start};
