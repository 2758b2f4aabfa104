#include "core/snapshot_import.h"

#include "core/apps.h"
#include "core/quota.h"
#include "core/reconcile.h"
#include "core/snapshot_label.h"
#include "core/snapshots.h"
#include "core/spec.h"
#include "core/tenant.h"
#include "lib/work.h"

#include <fcntl.h>

#define MAX_UPLOADS_PER_TENANT 4
#define SILENCE_S 900

typedef struct {
    cJSON *snapshot;
    int fd;
    int64_t size;
    int64_t received;
    Call *expiry; /* NULL while a part is written or the archive unpacked */
    bool abandoned;
    Waiters caller;

    GBytes *part;
    int64_t offset;
} Upload;

static GSList *uploads;

static const char *field(const Upload *upload, const char *key)
{
    return json_string(upload->snapshot, key);
}

static Upload *upload_find(const char *id)
{
    for (const GSList *item = uploads; item; item = item->next)
        if (str_equal(field(item->data, "id"), id))
            return item->data;
    return NULL;
}

static void on_ended(void *data, const GError *error)
{
    Upload *upload = data;

    uploads = g_slist_remove(uploads, upload);
    waiters_finish(&upload->caller, error);
    g_clear_pointer(&upload->expiry, call_cancel);
    fd_clear(&upload->fd);
    cJSON_Delete(upload->snapshot);
    g_free(upload);
}

static void upload_end(Upload *upload, const GError *error)
{
    snapshot_complete(json_copy(upload->snapshot), "snapshot.imported", error, on_ended, upload);
}

static void on_silence(void *data, const GError *unused)
{
    g_autoptr(GError) error = error_new(ERROR_INVALID, "no part of the archive came for %d s", SILENCE_S);

    ((Upload *)data)->expiry = NULL;
    upload_end(data, error);
}

int64_t import_received_bytes(const char *id)
{
    const Upload *upload = upload_find(id);

    return upload ? upload->received : 0;
}

void import_abandon(const char *id)
{
    Upload *upload = upload_find(id);

    if (upload && upload->expiry)
        on_ended(upload, NULL);
    else if (upload)
        upload->abandoned = true;
}

static bool check_room(const char *tenant, GError **error)
{
    int count = 0;

    for (const GSList *item = uploads; item; item = item->next)
        count += str_equal(field(item->data, "tenant_id"), tenant);
    return count < MAX_UPLOADS_PER_TENANT ||
           FAIL(error, ERROR_RATE_LIMITED, "%d imports are under way; finish one, or delete its snapshot",
                count);
}

static bool read_settings(const cJSON *fields, SandboxRecord *record, GError **error)
{
    const char *app = NULL;

    quota_fit_defaults(record);
    if (!json_check_keys(fields, (const char *[]){"name", "size", "app_id", "disk_mb", NULL}, error) ||
        !json_read_int(fields, "disk_mb", MIN_DISK_MB, spec_host().disk_mb, &record->disk_mb, error) ||
        !json_read_string(fields, "app_id", MAX_LABEL_BYTES, &app, error))
        return false;
    if (str_empty(app))
        return true;

    g_autoptr(cJSON) row = store_find_app(record->tenant, app, error);
    record->app_id = g_strdup(app_id(row));
    return row != NULL;
}

/* Beside the volumes, so that it cannot fill the database's disk. */
static int open_staging(GError **error)
{
    g_autofree char *folder = config_path("volumes");
    int fd = g_mkdir_with_parents(folder, 0700) < 0 ? -1 : open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);

    if (fd < 0)
        error_set_errno(error, "make room for the archive");
    return fd;
}

cJSON *import_begin(const char *tenant, const cJSON *fields, GError **error)
{
    g_auto(SandboxRecord) settings = spec_defaults("");
    g_autofree char *name = snapshot_read_name(fields, error);
    int64_t size = 0;

    settings.tenant = g_strdup(tenant);
    if (!name || !read_settings(fields, &settings, error) ||
        !json_read_int(fields, "size", 1, spec_host().disk_mb * (int64_t)MIB, &size, error))
        return NULL;
    if (!size)
        return FAIL_NULL(error, ERROR_INVALID, "'size' is required: the archive's length in bytes");
    if (size > settings.disk_mb * (int64_t)MIB)
        return FAIL_NULL(error, ERROR_TOO_LARGE, "the archive is larger than its 'disk_mb', %d MiB",
                         (int)settings.disk_mb);
    if (!engine_require(runtime->volume_import, "importing snapshots", error))
        return NULL;

    int64_t reserved = size + settings.disk_mb * (int64_t)MIB;
    if (!tenant_require_active(tenant, error) || !engine_check(error) || !check_room(tenant, error) ||
        !quota_check_snapshots(tenant, 1, reserved, error))
        return NULL;

    g_autoptr(cJSON) snapshot = snapshot_new(settings.id, name, &settings);
    autoclose int fd = open_staging(error);
    json_set(snapshot, "status", cJSON_CreateString("uploading"));
    json_add_int(snapshot, "size_bytes", reserved);
    if (fd < 0 || !store_add_snapshot(snapshot, error))
        return NULL;

    Upload *upload = g_new(Upload, 1);
    *upload = (Upload){.snapshot = g_steal_pointer(&snapshot),
                       .fd = fd_steal(&fd),
                       .size = size,
                       .expiry = call_after(SILENCE_S, on_silence, upload)};
    uploads = g_slist_prepend(uploads, upload);
    return store_find_snapshot(tenant, settings.id, error);
}

static void on_unpacked(void *data, const char *label, const GError *error)
{
    Upload *upload = data;
    g_auto(SandboxRecord) settings = sandbox_record_from_json(json_item(upload->snapshot, "settings"));
    g_autoptr(GError) failure = NULL;

    if (!error && label_apply(&settings, label, &failure))
        json_set(upload->snapshot, "settings", sandbox_record_to_json(&settings));
    upload_end(upload, error ?: failure);
}

static void unpack(Upload *upload)
{
    g_autofree char *volume = snapshot_volume(field(upload, "id"));
    g_autoptr(GError) error = NULL;

    json_set(upload->snapshot, "status", cJSON_CreateString("creating"));
    if (store_update_snapshot(upload->snapshot, &error))
        runtime->volume_import(volume, fd_steal(&upload->fd),
                               json_int(json_item(upload->snapshot, "settings"), "disk_mb"), on_unpacked,
                               upload);
    else
        upload_end(upload, error);
}

static bool write_part(void *data, GError **error)
{
    const Upload *upload = data;
    size_t length = 0;
    const char *bytes = g_bytes_get_data(upload->part, &length);

    for (size_t at = 0; at < length;) {
        ssize_t count = pwrite(upload->fd, bytes + at, length - at, upload->offset + (off_t)at);

        if (count < 0)
            return FAIL_ERRNO(error, "store the archive");
        at += (size_t)count;
    }
    return true;
}

static void on_part_written(void *data, const GError *error)
{
    Upload *upload = data;
    g_autoptr(GBytes) part = g_steal_pointer(&upload->part);
    g_autoptr(GError) deleted =
        upload->abandoned ? error_new(ERROR_NOT_FOUND, "the snapshot was deleted") : NULL;

    if (error || deleted) {
        upload_end(upload, error ?: deleted);
        return;
    }
    upload->received = MAX(upload->received, upload->offset + (int64_t)g_bytes_get_size(part));
    if (upload->received == upload->size) {
        unpack(upload);
        return;
    }
    upload->expiry = call_after(SILENCE_S, on_silence, upload);
    waiters_finish(&upload->caller, NULL);
}

static bool check_part(const Upload *upload, int64_t offset, size_t length, GError **error)
{
    if (!upload)
        return FAIL(error, ERROR_CONFLICT, "the snapshot is not waiting for an archive");
    if (!upload->expiry)
        return FAIL(error, ERROR_CONFLICT, "another part is being stored; send one at a time");
    if (offset > upload->received)
        return FAIL(error, ERROR_CONFLICT, "the next part begins at offset %s", LOG_INT(upload->received));
    if (!length || (int64_t)length > upload->size - offset)
        return FAIL(error, ERROR_INVALID, "the part is empty, or ends past the archive's 'size', %s",
                    LOG_INT(upload->size));
    return true;
}

Call *import_add_part(const cJSON *snapshot, int64_t offset, const char *bytes, size_t length, DoneFn *done,
                      void *data)
{
    Upload *upload = upload_find(json_string(snapshot, "id"));
    GError *error = NULL;

    if (!check_part(upload, offset, length, &error))
        return call_later(error, done, data);
    g_clear_pointer(&upload->expiry, call_cancel);
    upload->part = g_bytes_new(bytes, length);
    upload->offset = offset;
    work_start(WORK_STREAM, write_part, upload, NULL, on_part_written, upload);
    return waiters_add(&upload->caller, done, data);
}
