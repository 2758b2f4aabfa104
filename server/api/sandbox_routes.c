#include "api/sandbox_calls.h"
#include "api/sandbox_json.h"
#include "core/lifecycle.h"
#include "core/mounts.h"
#include "core/reconcile.h"
#include "core/spec.h"

#define DEFAULT_PAGE 50
#define MAX_PAGE 200

static bool create_sandbox(Request *req, GError **error)
{
    const cJSON *body = request_json(req, error);

    return body &&
           call_create(req, (CreateRequest){.fields = body, .default_port = true, .one_per_project = true},
                       sandbox_to_json, error);
}

static bool list_sandboxes(Request *req, GError **error)
{
    const char *app = request_query(req, "app");
    SandboxFilter filter = {.without_app = app != NULL};
    int64_t limit = DEFAULT_PAGE;

    if (app && !str_equal(app, "none"))
        return FAIL(error, ERROR_INVALID, "'app' can only be 'none'");
    if (!request_query_int(req, "limit", 1, MAX_PAGE, &limit, error) ||
        !call_read_cursor(req, &filter.before_created_at, &filter.before_id, error))
        return false;
    filter.limit = (int)limit + 1;

    g_autoptr(GPtrArray) found = call_search(req, filter, error);
    if (!found)
        return false;

    cJSON *page = cJSON_CreateObject();
    cJSON *list = cJSON_AddArrayToObject(page, "sandboxes");
    for (int64_t i = 0; i < MIN(limit, found->len); i++)
        json_add(list, NULL, sandbox_to_json(found->pdata[i]));
    if (found->len > limit) {
        const SandboxRecord *last = &((Sandbox *)found->pdata[limit - 1])->record;

        call_add_cursor(page, last->created_at, last->id);
    }
    return request_reply_json(req, 200, page);
}

static bool reply_sandbox(Request *req, GError **error)
{
    return request_reply_json(req, 200, sandbox_to_json(req->sandbox));
}

static bool get_sandbox(Request *req, GError **error)
{
    return call_with_fresh_status(req, reply_sandbox, error);
}

static void on_changed(void *data, const GError *error)
{
    if (request_resume(data, error))
        reply_sandbox(data, NULL);
}

static bool patch_sandbox(Request *req, GError **error)
{
    const cJSON *body = request_json(req, error);

    if (!body || !json_check_keys(body, SPEC_FIELDS, error))
        return false;
    return request_await(req, sandbox_update(req->sandbox, body, on_changed, req));
}

static void on_started(void *data, const GError *error)
{
    if (call_resume_woken(data, error))
        reply_sandbox(data, NULL);
}

static bool start_sandbox(Request *req, GError **error)
{
    return require_created(req, error) && request_await(req, sandbox_wake(req->sandbox, on_started, req));
}

static bool stop_sandbox(Request *req, GError **error)
{
    return require_created(req, error) &&
           request_await(req, sandbox_stop(req->sandbox, SLEEP_ON_REQUEST, "on request", on_changed, req));
}

static void on_paused(void *data, const GError *error)
{
    Request *req = data;

    if (request_resume(req, error))
        request_await(req, sandbox_page_out(req->sandbox, "on request", on_changed, req));
}

static bool pause_sandbox(Request *req, GError **error)
{
    const cJSON *body = request_json(req, error);
    bool page_out = false;

    return body && json_read_bool(body, "page_out", &page_out, error) &&
           engine_require(runtime->pause, "pausing; stop the sandbox instead", error) &&
           require_created(req, error) &&
           request_await(req, sandbox_pause(req->sandbox, SLEEP_ON_REQUEST, "on request",
                                            page_out ? on_paused : on_changed, req));
}

static bool reply_deleted(Request *req, int64_t count, int64_t freed_bytes)
{
    return request_reply_empty(req, 204);
}

static bool delete_sandbox(Request *req, GError **error)
{
    return call_purge_one(req, reply_deleted, error);
}

static bool list_mount_roots(Request *req, GError **error)
{
    return request_reply_wrapped(req, 200, "roots", mounts_roots());
}

const Route SANDBOX_ROUTES[] = {
    {"GET", "/v1/mount-roots", ACCESS_OPERATOR, list_mount_roots, 0},
    {"POST", "/v1/sandboxes", ACCESS_WRITE, create_sandbox, 0},
    {"GET", "/v1/sandboxes", ACCESS_READ, list_sandboxes, 0},
    {"GET", "/v1/sandboxes/{id}", ACCESS_READ, get_sandbox, 0},
    {"PATCH", "/v1/sandboxes/{id}", ACCESS_WRITE, patch_sandbox, 0},
    {"DELETE", "/v1/sandboxes/{id}", ACCESS_WRITE, delete_sandbox, ROUTE_ANY_ID},
    {"POST", "/v1/sandboxes/{id}/start", ACCESS_WRITE, start_sandbox, ROUTE_NO_SETTLE},
    {"POST", "/v1/sandboxes/{id}/stop", ACCESS_WRITE, stop_sandbox, ROUTE_NO_SETTLE},
    {"POST", "/v1/sandboxes/{id}/pause", ACCESS_WRITE, pause_sandbox, ROUTE_NO_SETTLE},
    {"POST", "/v1/sandboxes/{id}/keepalive", ACCESS_WRITE, call_keepalive, 0},
    {0},
};
