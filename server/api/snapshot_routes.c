#include "api/sandbox_calls.h"
#include "core/apps.h"
#include "core/disk_use.h"
#include "core/reconcile.h"
#include "core/snapshot_export.h"
#include "core/snapshot_import.h"
#include "core/snapshots.h"

#define MAX_SNAPSHOTS_A_PAGE 500

static cJSON *find_snapshot(Request *req, GError **error)
{
    return store_find_snapshot(req->tenant, req->state ?: request_param(req, "snapshot"), error);
}

static bool get_snapshot(Request *req, GError **error)
{
    g_autoptr(cJSON) snapshot = find_snapshot(req, error);

    return snapshot && request_reply_json(req, req->state ? 201 : 200, snapshot_to_json(snapshot));
}

static void on_changed(void *data, const GError *error)
{
    g_autoptr(GError) failure = NULL;

    if (request_resume(data, error) && !get_snapshot(data, &failure))
        request_fail(data, failure);
}

static bool create_snapshot(Request *req, GError **error)
{
    const cJSON *body = request_json(req, error);
    const char *source_id = NULL;

    if (!body || !json_require_string(body, "source_sandbox_id", MAX_LABEL_BYTES, &source_id, error))
        return false;

    g_autofree char *name = snapshot_read_name(body, error);
    Sandbox *source = name ? sandbox_find(req->tenant, source_id, error) : NULL;
    if (!source)
        return false;
    req->state = request_own(req, g_strdup(id_new().text), g_free);
    return request_await(req, snapshot_capture(source, req->state, name, false, on_changed, req));
}

static bool list_snapshots(Request *req, GError **error)
{
    SnapshotFilter filter = {.tenant = req->tenant,
                             .app_id = app_id(req->app),
                             .sandbox_id = req->sandbox && !req->app ? req->sandbox->record.id : NULL};
    int64_t limit = MAX_SNAPSHOTS_A_PAGE;
    int64_t before_created_at = 0;
    const char *before_id = NULL;

    if (!request_query_int(req, "limit", 1, MAX_SNAPSHOTS_A_PAGE, &limit, error) ||
        !call_read_cursor(req, &before_created_at, &before_id, error))
        return false;

    g_autoptr(cJSON) rows =
        store_list_snapshots(&filter, before_created_at, before_id, (int)limit + 1, error);
    if (!rows)
        return false;

    cJSON *page = cJSON_CreateObject();
    cJSON *list = cJSON_AddArrayToObject(page, "snapshots");
    for (const cJSON *row = rows->child; row && limit--; row = row->next) {
        json_add(list, NULL, snapshot_to_json(row));
        if (!limit && row->next)
            call_add_cursor(page, json_int(row, "created_at"), json_string(row, "id"));
    }
    return request_reply_json(req, 200, page);
}

static bool delete_snapshot(Request *req, GError **error)
{
    g_autoptr(cJSON) snapshot = find_snapshot(req, error);
    SnapshotFilter filter = {.tenant = req->tenant, .id = json_string(snapshot, "id")};

    return snapshot && request_await(req, snapshots_delete(&filter, NULL, call_reply_empty, req));
}

static void on_drain(Request *req)
{
    if (request_pending(req))
        export_resume(request_pending(req));
}

static bool on_archive_data(void *data, const char *bytes, size_t length)
{
    return request_stream_write(data, bytes, length);
}

static void on_exported(void *data, const GError *error)
{
    if (request_resume(data, error))
        request_stream_end(data);
}

static bool export_snapshot(Request *req, GError **error)
{
    g_autoptr(cJSON) snapshot = snapshot_find_ready(req->tenant, request_param(req, "snapshot"), error);
    Call *call = snapshot ? export_start(snapshot, on_archive_data, on_exported, req, error) : NULL;

    if (!call)
        return false;

    g_autofree char *disposition =
        g_strdup_printf("attachment; filename=\"%s.tar.gz\"", json_string(snapshot, "id"));
    request_await(req, call);
    request_add_header(req, "content-disposition", disposition);
    request_stream_begin(req, 200, "application/gzip", -1, on_drain);
    return true;
}

static bool begin_import(Request *req, GError **error)
{
    const cJSON *body = request_json(req, error);
    g_autoptr(cJSON) snapshot = body ? import_begin(req->tenant, body, error) : NULL;

    return snapshot && request_reply_json(req, 201, snapshot_to_json(snapshot));
}

static bool add_part(Request *req, GError **error)
{
    g_autoptr(cJSON) snapshot = find_snapshot(req, error);
    int64_t offset = 0;
    size_t length = 0;
    const char *bytes = request_body(req, &length);

    return snapshot && request_query_int(req, "offset", 0, INT64_MAX, &offset, error) &&
           request_await(req, import_add_part(snapshot, offset, bytes, length, on_changed, req));
}

static void on_measured(void *data, const GError *error)
{
    Request *req = data;

    if (request_resume(req, error))
        request_reply_json(req, 200, disk_use_describe(req->sandbox) ?: cJSON_CreateObject());
}

static bool get_disk_use(Request *req, GError **error)
{
    if (req->sandbox->record.state == SANDBOX_CREATING)
        return FAIL(error, ERROR_CONFLICT, "the sandbox is still being created");
    return engine_check(error) && request_await(req, disk_use_refresh(req->sandbox, on_measured, req));
}

const Route SNAPSHOT_ROUTES[] = {
    {"POST", "/v1/snapshots", ACCESS_WRITE, create_snapshot, 0},
    {"GET", "/v1/snapshots", ACCESS_READ, list_snapshots, 0},
    {"POST", "/v1/snapshots/imports", ACCESS_WRITE, begin_import, 0},
    {"GET", "/v1/snapshots/{snapshot}", ACCESS_READ, get_snapshot, 0},
    {"DELETE", "/v1/snapshots/{snapshot}", ACCESS_WRITE, delete_snapshot, 0},
    /* A home holds more than the scope `read` may see. */
    {"GET", "/v1/snapshots/{snapshot}/export", ACCESS_WRITE, export_snapshot, 0},
    {"PUT", "/v1/snapshots/{snapshot}/archive", ACCESS_WRITE, add_part, 0},
    {"GET", "/v1/apps/{id}/snapshots", ACCESS_READ, list_snapshots, 0},
    {"GET", "/v1/sandboxes/{id}/snapshots", ACCESS_READ, list_snapshots, 0},
    {"GET", "/v1/sandboxes/{id}/disk", ACCESS_READ, get_disk_use, 0},
    {0},
};
