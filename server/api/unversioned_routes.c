/* The sandbox routes outside /v1. */
#include "api/sandbox_calls.h"
#include "api/sandbox_json.h"
#include "core/lifecycle.h"
#include "core/reconcile.h"

static bool create_sandbox(Request *req, GError **error)
{
    const cJSON *body = request_json(req, error);

    return body && call_create(req, (CreateRequest){.fields = body}, sandbox_to_row, error);
}

static bool list_sandboxes(Request *req, GError **error)
{
    g_autoptr(GPtrArray) found = call_search(req, (SandboxFilter){0}, error);

    if (!found)
        return false;

    cJSON *rows = cJSON_CreateArray();
    for (size_t i = 0; i < found->len; i++)
        json_add(rows, NULL, sandbox_to_row(found->pdata[i]));
    return request_reply_json(req, 200, rows);
}

static void on_described(void *data, const cJSON *description, const GError *error)
{
    Request *req = data;

    if (!request_resume(req, error))
        return;

    cJSON *json = cJSON_CreateObject();
    cJSON *row = sandbox_to_row(req->sandbox);

    json_add_string(row, "container_id", json_string(description, "Id"));
    json_add(json, "row", row);
    json_add(json, "live_state", description ? json_copy(description) : cJSON_CreateNull());
    json_add(json, "runtime", sandbox_runtime_to_json(req->sandbox));
    request_reply_json(req, 200, json);
}

static bool describe_sandbox(Request *req, GError **error)
{
    return engine_check(error) &&
           request_await(req, runtime->describe(req->sandbox->record.id, on_described, req));
}

static bool get_sandbox(Request *req, GError **error)
{
    return call_with_fresh_status(req, describe_sandbox, error);
}

static bool reply_purged(Request *req, int64_t count, int64_t freed_bytes)
{
    cJSON *json = cJSON_CreateObject();

    if (request_param(req, "id"))
        json_add_bool(json, "purged", true);
    else
        json_add_int(json, "purged_count", count);
    json_add_int(json, "freed_bytes", freed_bytes);
    return request_reply_json(req, 200, json);
}

static bool purge_sandbox(Request *req, GError **error)
{
    return call_purge_one(req, reply_purged, error);
}

static bool purge_by_external_id(Request *req, GError **error)
{
    SandboxFilter filter = {.external_user_id = request_param(req, "user_id"),
                            .external_project_id = request_param(req, "project_id"),
                            .with_deleted = true};
    g_autoptr(GPtrArray) found = sandbox_search(req->tenant, &filter, error);

    return found && call_purge(req, found, reply_purged, error);
}

static void on_woken(void *data, const GError *error)
{
    Request *req = data;

    if (!call_resume_woken(req, error))
        return;

    cJSON *json = cJSON_CreateObject();
    json_add_string(json, "id", req->sandbox->record.id);
    json_add_string(json, "status", "running");
    json_add_int(json, "wake_duration_ms", (g_get_monotonic_time() - *(int64_t *)req->state) / 1000);
    request_reply_json(req, 200, json);
}

static bool wake_sandbox(Request *req, GError **error)
{
    Sandbox *sandbox = sandbox_find(req->tenant, request_param(req, "id"), NULL);

    if (!sandbox)
        return FAIL(error, ERROR_NOT_FOUND, "not_found");
    req->sandbox = sandbox_ref(sandbox);
    req->state = request_own(req, g_memdup2(&(int64_t){g_get_monotonic_time()}, sizeof(int64_t)), g_free);
    return request_await(req, sandbox_wake(sandbox, on_woken, req));
}

const Route UNVERSIONED_ROUTES[] = {
    {"POST", "/sandbox", ACCESS_WRITE, create_sandbox, 0},
    {"GET", "/sandboxes", ACCESS_READ, list_sandboxes, 0},
    {"GET", "/sandbox/{id}", ACCESS_READ, get_sandbox, 0},
    {"DELETE", "/sandbox/{id}", ACCESS_WRITE, call_delete_keeping_workspace, 0},
    {"POST", "/sandbox/{id}/purge", ACCESS_WRITE, purge_sandbox, ROUTE_ANY_ID},
    {"POST", "/sandbox/{id}/keepalive", ACCESS_WRITE, call_keepalive, 0},
    {"POST", "/sandbox/{id}/exec", ACCESS_WRITE, forward_to_guest, 0},
    {"POST", "/wake/{id}", ACCESS_WRITE, wake_sandbox, ROUTE_NO_SETTLE},
    {"POST", "/external-users/{user_id}/purge", ACCESS_WRITE, purge_by_external_id, 0},
    {"POST", "/external-projects/{project_id}/purge", ACCESS_WRITE, purge_by_external_id, 0},
    {0},
};
