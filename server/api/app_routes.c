#include "api/app_json.h"
#include "api/sandbox_calls.h"
#include "api/sandbox_json.h"
#include "core/app_config.h"
#include "core/events.h"

#define MAX_APPS_A_PAGE 500
#define DEFAULT_EVENTS_A_PAGE 50
#define MAX_EVENTS_A_PAGE 200

static bool create_app(Request *req, GError **error)
{
    const cJSON *body = request_json(req, error);
    g_autoptr(cJSON) app = body ? app_create(req->tenant, body, error) : NULL;

    return app && request_reply_json(req, 201, app_to_json(app));
}

static bool adopt_sandbox(Request *req, GError **error)
{
    const cJSON *body = request_json(req, error);
    g_autoptr(cJSON) app = body ? app_adopt(req->sandbox, body, error) : NULL;

    return app && request_reply_json(req, 201, app_to_json(app));
}

static bool list_apps(Request *req, GError **error)
{
    AppFilter filter = {.external_user_id = request_query(req, "external_user_id"),
                        .external_project_id = request_query(req, "external_project_id")};
    int64_t limit = MAX_APPS_A_PAGE;

    if (!request_query_int(req, "limit", 1, MAX_APPS_A_PAGE, &limit, error) ||
        !call_read_cursor(req, &filter.before_created_at, &filter.before_id, error))
        return false;
    filter.limit = (int)limit + 1;

    g_autoptr(cJSON) apps = store_list_apps(req->tenant, &filter, error);
    if (!apps)
        return false;

    cJSON *page = cJSON_CreateObject();
    cJSON *list = cJSON_AddArrayToObject(page, "apps");
    for (const cJSON *app = apps->child; app && limit--; app = app->next) {
        const Sandbox *sandbox = app_sandbox(app);
        cJSON *json = app_to_json(app);

        json_add(json, "current_sandbox", sandbox ? sandbox_to_json(sandbox) : NULL);
        json_add(list, NULL, json);
        if (!limit && app->next)
            call_add_cursor(page, json_int(app, "created_at"), app_id(app));
    }
    return request_reply_json(req, 200, page);
}

static bool get_app(Request *req, GError **error)
{
    return request_reply_json(req, 200, app_to_json(req->app));
}

static bool patch_app(Request *req, GError **error)
{
    const cJSON *body = request_json(req, error);
    g_autoptr(cJSON) app = body ? app_update(req->app, body, error) : NULL;

    return app && request_reply_json(req, 200, app_to_json(app));
}

static bool delete_app(Request *req, GError **error)
{
    return request_await(req, app_delete(req->app, call_reply_empty, req));
}

static bool create_sandbox(Request *req, GError **error)
{
    g_autoptr(cJSON) fields = json_copy(request_json(req, error));

    if (!fields)
        return false;
    json_set(fields, "app_id", cJSON_CreateString(app_id(req->app)));
    g_clear_pointer(&req->sandbox, sandbox_unref);
    return call_create(req, (CreateRequest){.fields = fields, .default_port = true}, sandbox_to_row, error);
}

static bool reply_timeline(Request *req, TimelineQuery query, GError **error)
{
    query.limit = DEFAULT_EVENTS_A_PAGE;
    query.before = request_query(req, "before");
    if (!request_query_int(req, "limit", 1, INT32_MAX, &query.limit, error))
        return false;
    query.limit = MIN(query.limit, MAX_EVENTS_A_PAGE);

    cJSON *events = events_timeline(req->tenant, &query, error);
    if (!events)
        return false;

    cJSON *page = cJSON_CreateObject();
    json_add(page, "events", events);
    json_add_string(page, "next_before", events->child ? json_string(events->child->prev, "id") : NULL);
    return request_reply_json(req, 200, page);
}

static bool list_app_events(Request *req, GError **error)
{
    return reply_timeline(req, (TimelineQuery){.app_id = app_id(req->app)}, error);
}

static bool list_task_events(Request *req, GError **error)
{
    return reply_timeline(req, (TimelineQuery){.task_id = request_param(req, "task")}, error);
}

static bool list_config(Request *req, GError **error)
{
    cJSON *list = app_config_list(req->app, error);

    return list && request_reply_wrapped(req, 200, "config", list);
}

static void on_delivered(void *data, const GError *error)
{
    Request *req = data;

    if (request_resume(req, error))
        request_reply_json(req, str_equal(req->route->method, "POST") ? 201 : 200, json_copy(req->state));
}

static bool save_config(Request *req, GError **error)
{
    const cJSON *body = request_json(req, error);
    const char *key = request_param(req, "key");

    if (!body)
        return false;

    cJSON *entry =
        key ? app_config_update(req->app, key, body, error) : app_config_create(req->app, body, error);
    if (!entry)
        return false;
    req->state = request_own(req, entry, (GDestroyNotify)cJSON_Delete);
    return request_await(req, app_config_deliver(req->app, on_delivered, req));
}

static bool delete_config(Request *req, GError **error)
{
    return app_config_delete(req->app, request_param(req, "key"), error) &&
           request_await(req, app_config_deliver(req->app, call_reply_empty, req));
}

static bool get_manifest(Request *req, GError **error)
{
    return call_forward_or(req, "{\"present\":false,\"reason\":\"no_workspace\"}", error);
}

static bool inspect_runtime(Request *req, GError **error)
{
    return call_forward_or(
        req,
        "{\"existing_manifest\":{\"present\":false,\"authoritative\":false,\"valid\":false},"
        "\"suggestions\":[],\"warnings\":[\"the app has no sandbox yet\"]}",
        error);
}

const Route APP_ROUTES[] = {
    {"POST", "/v1/apps", ACCESS_WRITE, create_app, 0},
    {"POST", "/v1/sandboxes/{id}/app", ACCESS_WRITE, adopt_sandbox, 0},
    {"GET", "/v1/apps", ACCESS_READ, list_apps, 0},
    {"GET", "/v1/apps/{id}", ACCESS_READ, get_app, 0},
    {"PATCH", "/v1/apps/{id}", ACCESS_WRITE, patch_app, 0},
    {"DELETE", "/v1/apps/{id}", ACCESS_WRITE, delete_app, 0},
    {"POST", "/v1/apps/{id}/sandbox", ACCESS_WRITE, create_sandbox, 0},
    {"GET", "/v1/apps/{id}/events", ACCESS_READ, list_app_events, 0},
    {"GET", "/v1/tasks/{task}/events", ACCESS_READ, list_task_events, 0},
    {"GET", "/v1/apps/{id}/config", ACCESS_READ, list_config, 0},
    {"POST", "/v1/apps/{id}/config", ACCESS_WRITE, save_config, 0},
    {"PATCH", "/v1/apps/{id}/config/{key}", ACCESS_WRITE, save_config, 0},
    {"DELETE", "/v1/apps/{id}/config/{key}", ACCESS_WRITE, delete_config, 0},
    {"GET", "/v1/apps/{id}/runtime/manifest", ACCESS_READ, get_manifest, 0},
    {"GET", "/v1/apps/{id}/runtime-inspect", ACCESS_READ, inspect_runtime, 0},
    {0},
};
