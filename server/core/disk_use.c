#include "core/disk_use.h"

#include "core/reconcile.h"
#include "store/snapshots.h"

#define SWEEP_INTERVAL_S 30
/* Where measuring means walking, sweeps take at most one part in this many of the time. */
#define REST_FACTOR 20
/* How long a write may take to show in a size that is not fresh, with a margin. */
#define LAG_MS 40000

typedef struct {
    Sandbox *sandbox;
    int64_t began_at;
    Waiters callers;
} Measurement;

static GHashTable *refreshes; /* by sandbox */
static GPtrArray *left_to_sweep;
static double sweep_began_at;

cJSON *disk_use_describe(const Sandbox *sandbox)
{
    cJSON *use = store_disk_use(sandbox->record.tenant, sandbox->record.id, NULL);
    int64_t measured_at = json_int(use, "measured_at");

    if (!use)
        return NULL;
    json_add_int(use, "total_bytes", json_int(use, "workspace_bytes") + json_int(use, "snapshot_bytes"));
    json_set(use, "measured_at", NULL);
    json_add_time(use, "measured_at", measured_at);
    return use;
}

static void on_measured(void *data, int64_t bytes, const GError *error)
{
    g_autofree Measurement *measurement = data;
    g_autoptr(Sandbox) sandbox = measurement->sandbox;
    g_autoptr(GError) failure = error ? g_error_copy(error) : NULL;

    if (!failure && sandbox_exists(sandbox))
        store_save_home_size(sandbox->record.id, bytes, measurement->began_at, &failure);
    if (g_hash_table_lookup(refreshes, sandbox) == measurement)
        g_hash_table_remove(refreshes, sandbox);
    waiters_finish(&measurement->callers, failure);
}

static Measurement *measure(Sandbox *sandbox, bool fresh)
{
    Measurement *measurement = g_new(Measurement, 1);

    *measurement = (Measurement){.sandbox = sandbox_ref(sandbox), .began_at = now_ms()};
    runtime->volume_size(sandbox->record.id, fresh, on_measured, measurement);
    return measurement;
}

Call *disk_use_refresh(Sandbox *sandbox, DoneFn *done, void *data)
{
    Measurement *measurement = g_hash_table_lookup(refreshes, sandbox) ?: measure(sandbox, true);

    g_hash_table_insert(refreshes, sandbox, measurement);
    return waiters_add(&measurement->callers, done, data);
}

static bool may_have_changed(const Sandbox *sandbox)
{
    const SandboxRecord *record = &sandbox->record;

    if (!record->tenant || record->state == SANDBOX_CREATING || !sandbox_exists(sandbox))
        return false;
    if (record->state == SANDBOX_RUNNING)
        return true;

    g_autoptr(cJSON) use = store_disk_use(record->tenant, record->id, NULL);
    return json_int(use, "measured_at") < record->stopped_at + LAG_MS;
}

static void sweep(void *data, const GError *unused)
{
    if (!left_to_sweep) {
        left_to_sweep = sandbox_all();
        sweep_began_at = ev_now(EV_DEFAULT);
    }
    while (left_to_sweep->len && engine_check(NULL)) {
        g_autoptr(Sandbox) sandbox = g_ptr_array_steal_index(left_to_sweep, left_to_sweep->len - 1);

        if (may_have_changed(sandbox)) {
            waiters_add(&measure(sandbox, false)->callers, sweep, NULL);
            return;
        }
    }
    g_clear_pointer(&left_to_sweep, g_ptr_array_unref);
    call_after(MAX(SWEEP_INTERVAL_S, (ev_now(EV_DEFAULT) - sweep_began_at) * REST_FACTOR), sweep, NULL);
}

static bool disk_use_start(GError **error)
{
    refreshes = g_hash_table_new(NULL, NULL);
    if (!runtime->slow_copies)
        call_after(SWEEP_INTERVAL_S, sweep, NULL);
    return true;
}

const Module DISK_USE_MODULE = {.start = disk_use_start};
