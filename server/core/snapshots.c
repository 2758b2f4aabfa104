#include "core/snapshots.h"

#include "core/apps.h"
#include "core/create.h"
#include "core/events.h"
#include "core/fork.h"
#include "core/home_copy.h"
#include "core/quota.h"
#include "core/snapshot_import.h"
#include "core/tenant.h"

#define RETRY_S 10

typedef struct {
    cJSON *snapshot;
    const char *event;
    GError *error;
    Waiters caller;
} Making;

typedef struct {
    char *id;
    int64_t *freed_bytes;
    Batch *batch;
} Erasure;

static Call *retry;

char *snapshot_volume(const char *id)
{
    return g_strconcat("snap-", id, NULL);
}

cJSON *snapshot_find_ready(const char *tenant, const char *id, GError **error)
{
    g_autoptr(cJSON) snapshot = store_find_snapshot(tenant, id, error);

    if (snapshot && !str_equal(json_string(snapshot, "status"), "ready"))
        return FAIL_NULL(error, ERROR_CONFLICT, "the snapshot is not ready: it is still %s",
                         json_string(snapshot, "status"));
    return g_steal_pointer(&snapshot);
}

cJSON *snapshot_to_json(const cJSON *snapshot)
{
    static const char *const SHOWN[] = {"id", "name", "status", "kind", "source_sandbox_id", "base_image"};
    const char *owner = json_string(snapshot, "sandbox_id");
    cJSON *json = cJSON_CreateObject();

    for (size_t i = 0; i < G_N_ELEMENTS(SHOWN); i++)
        json_add(json, SHOWN[i], json_copy(json_item(snapshot, SHOWN[i])));
    if (owner && sandbox_find(json_string(snapshot, "tenant_id"), owner, NULL))
        json_add_string(json, "sandbox_id", owner);
    json_add_string(json, "source_app_id", json_string(snapshot, "app_id"));
    json_add_string(json, "visibility", "private");
    if (str_equal(json_string(snapshot, "status"), "ready"))
        json_add_int(json, "size_bytes", json_int(snapshot, "size_bytes"));
    if (str_equal(json_string(snapshot, "status"), "uploading"))
        json_add_int(json, "received_bytes", import_received_bytes(json_string(snapshot, "id")));
    json_add_time(json, "created_at", json_int(snapshot, "created_at"));
    return json;
}

char *snapshot_read_name(const cJSON *fields, GError **error)
{
    const char *given = NULL;

    if (!json_require_string(fields, "name", MAX_LABEL_BYTES, &given, error))
        return NULL;

    g_autofree char *name = g_strstrip(g_strdup(given));
    return *name ? g_steal_pointer(&name) : FAIL_NULL(error, ERROR_INVALID, "'name' is blank");
}

static void announce(const cJSON *snapshot, const char *type, const char *severity, const char *message)
{
    events_emit(&(Event){.tenant = json_string(snapshot, "tenant_id"),
                         .type = type,
                         .severity = severity,
                         .message = message,
                         .app_id = json_string(snapshot, "app_id"),
                         .sandbox_id = json_string(snapshot, "sandbox_id"),
                         .snapshot_id = json_string(snapshot, "id")});
}

static void erase_abandoned(void *data, const GError *unused);

static void retry_later(void)
{
    if (!retry)
        retry = call_after(RETRY_S, erase_abandoned, NULL);
}

static void on_erased(void *data, int64_t bytes, const GError *error)
{
    Erasure *erasure = data;
    g_autoptr(GError) failure = error ? g_error_copy(error) : NULL;

    if (failure || !store_delete_snapshot(erasure->id, &failure)) {
        log_warn("snapshot not deleted yet", "snapshot", erasure->id, "error", failure->message);
        retry_later();
    } else if (erasure->freed_bytes) {
        *erasure->freed_bytes += bytes;
    }
    batch_done(erasure->batch, failure);
    g_clear_pointer(&erasure->freed_bytes, g_rc_box_release);
    g_free(erasure->id);
    g_free(erasure);
}

static void erase(const char *id, int64_t *freed_bytes, Batch *batch)
{
    g_autofree char *volume = snapshot_volume(id);
    Erasure *erasure = g_new(Erasure, 1);

    *erasure = (Erasure){g_strdup(id), freed_bytes ? g_rc_box_acquire(freed_bytes) : NULL, batch_add(batch)};
    import_abandon(id);
    runtime->volume_delete(volume, on_erased, erasure);
}

static void erase_abandoned(void *data, const GError *unused)
{
    g_autoptr(cJSON) rows = store_abandoned_snapshots(false, NULL);
    Batch *batch = batch_new();
    const cJSON *row = NULL;

    retry = NULL;
    if (!rows)
        retry_later();
    cJSON_ArrayForEach (row, rows)
        erase(json_string(row, "id"), NULL, batch);
    batch_wait(batch, NULL, NULL);
}

Call *snapshots_delete(const SnapshotFilter *filter, int64_t *freed_bytes, DoneFn *done, void *data)
{
    GError *error = NULL;
    g_autoptr(cJSON) rows = store_mark_snapshots_deleting(filter, &error);
    const cJSON *row = NULL;

    if (!rows)
        return call_later(error, done, data);

    Batch *batch = batch_new();
    cJSON_ArrayForEach (row, rows) {
        if (str_equal(json_string(row, "status"), "ready"))
            announce(row, "snapshot.deleted", NULL, "the snapshot was deleted");
        erase(json_string(row, "id"), freed_bytes, batch);
    }
    return batch_wait(batch, done, data);
}

Call *step_delete_undo_snapshots(Transition *transition, GError **error)
{
    const SandboxRecord *record = &transition->sandbox->record;
    SnapshotFilter filter = {.tenant = record->tenant, .sandbox_id = record->id, .kind = "undo"};

    return snapshots_delete(&filter, transition->context, transition_next, transition);
}

static void on_made(void *data, const GError *unused)
{
    Making *making = data;

    waiters_finish(&making->caller, making->error);
    g_clear_error(&making->error);
    cJSON_Delete(making->snapshot);
    g_free(making);
}

/* The volume is erased even if the row is gone, since a delete may have come before the copy. */
static void give_up(Making *making, const GError *error)
{
    const cJSON *snapshot = making->snapshot;
    SnapshotFilter filter = {.tenant = json_string(snapshot, "tenant_id"), .id = json_string(snapshot, "id")};
    Batch *batch = batch_new();

    making->error = g_error_copy(error);
    if (!error_is(error, ERROR_NOT_FOUND))
        announce(snapshot, "snapshot.capture.failed", "error", error->message);
    cJSON_Delete(store_mark_snapshots_deleting(&filter, NULL));
    erase(filter.id, NULL, batch);
    batch_wait(batch, on_made, making);
}

static void on_measured(void *data, int64_t bytes, const GError *error)
{
    Making *making = data;
    cJSON *snapshot = making->snapshot;
    g_autoptr(GError) failure = error ? g_error_copy(error) : NULL;
    int64_t growth =
        str_equal(json_string(snapshot, "kind"), "undo") ? 0 : bytes - json_int(snapshot, "size_bytes");

    json_set(snapshot, "status", cJSON_CreateString("ready"));
    json_set(snapshot, "size_bytes", NULL);
    json_add_int(snapshot, "size_bytes", bytes);
    if (failure || !quota_check_snapshots(json_string(snapshot, "tenant_id"), 0, growth, &failure) ||
        !store_update_snapshot(snapshot, &failure)) {
        give_up(making, failure);
        return;
    }
    announce(snapshot, making->event, NULL, "the snapshot is ready");
    on_made(making, NULL);
}

static void on_volume_made(void *data, const GError *error)
{
    Making *making = data;
    g_autofree char *volume = snapshot_volume(json_string(making->snapshot, "id"));

    if (error)
        give_up(making, error);
    else
        runtime->volume_size(volume, false, on_measured, making);
}

static Making *making_new(cJSON *snapshot, const char *event)
{
    Making *making = g_new(Making, 1);

    *making = (Making){.snapshot = snapshot, .event = event};
    return making;
}

Call *snapshot_complete(cJSON *snapshot, const char *event, const GError *error, DoneFn *done, void *data)
{
    Making *making = making_new(snapshot, event);

    on_volume_made(making, error);
    return waiters_add(&making->caller, done, data);
}

cJSON *snapshot_new(const char *id, const char *name, const SandboxRecord *settings)
{
    cJSON *snapshot = cJSON_CreateObject();

    json_add_string(snapshot, "id", id);
    json_add_string(snapshot, "tenant_id", settings->tenant);
    json_add_string(snapshot, "app_id", settings->app_id);
    json_add_string(snapshot, "status", "creating");
    json_add_string(snapshot, "kind", "named");
    json_add_string(snapshot, "name", name);
    json_add(snapshot, "settings", sandbox_record_to_json(settings));
    return snapshot;
}

Call *snapshot_capture(Sandbox *source, const char *id, const char *name, bool undo, DoneFn *done, void *data)
{
    g_autoptr(cJSON) snapshot = snapshot_new(id, name, &source->record);
    g_autofree char *volume = snapshot_volume(id);
    GError *error = NULL;

    json_add_string(snapshot, "sandbox_id", source->record.id);
    if (undo)
        json_set(snapshot, "kind", cJSON_CreateString("undo"));
    if (!home_check_source(source, &error) || !tenant_require_active(source->record.tenant, &error) ||
        !quota_check_snapshots(source->record.tenant, !undo, 0, &error) ||
        !store_add_snapshot(snapshot, &error))
        return call_later(error, done, data);

    Making *making = making_new(g_steal_pointer(&snapshot), "snapshot.captured");
    home_copy(source, volume, 0, on_volume_made, making);
    return waiters_add(&making->caller, done, data);
}

SandboxRecord snapshot_record(const cJSON *snapshot)
{
    g_auto(SandboxRecord) source = sandbox_record_from_json(json_item(snapshot, "settings"));

    return fork_record(&source);
}

Sandbox *snapshot_launch(const cJSON *snapshot, SandboxRecord *record, GError **error)
{
    int64_t size_mb = json_int(snapshot, "size_bytes") / (int64_t)MIB;

    /* A home that was full may be a little over its own limit. */
    if (record->disk_mb < MIN(size_mb, json_int(json_item(snapshot, "settings"), "disk_mb")))
        return FAIL_NULL(error, ERROR_CONFLICT, "the snapshot holds %d MiB, and the sandbox's disk_mb is %d",
                         (int)size_mb, (int)record->disk_mb);

    Sandbox *sandbox = sandbox_launch(record, error);
    if (sandbox) {
        g_strlcpy(sandbox->copy_of.text, json_string(snapshot, "id"), sizeof sandbox->copy_of.text);
        sandbox->copy_is_of_snapshot = true;
    }
    return sandbox;
}

static Call *erase_of_app(const char *tenant, const char *id, DoneFn *done, void *data)
{
    return snapshots_delete(&(SnapshotFilter){.tenant = tenant, .app_id = id}, NULL, done, data);
}

static Call *erase_of_tenant(const char *tenant, DoneFn *done, void *data)
{
    return snapshots_delete(&(SnapshotFilter){.tenant = tenant}, NULL, done, data);
}

static bool snapshots_start(GError **error)
{
    g_autoptr(cJSON) unfinished = store_abandoned_snapshots(true, error);

    app_add_eraser(erase_of_app);
    tenant_add_eraser(erase_of_tenant);
    retry = call_later(NULL, erase_abandoned, NULL);
    return unfinished != NULL;
}

const Module SNAPSHOTS_MODULE = {.start = snapshots_start};
