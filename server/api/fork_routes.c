/* The routes that make one sandbox from another or from a snapshot: fork, restore and attempts. */
#include "api/app_json.h"
#include "api/sandbox_calls.h"
#include "api/sandbox_json.h"
#include "core/attempts.h"
#include "core/events.h"
#include "core/fork.h"
#include "core/lifecycle.h"
#include "core/snapshots.h"
#include "core/spec.h"

static void switch_to(Request *req, Sandbox *sandbox)
{
    g_clear_pointer(&req->sandbox, sandbox_unref);
    req->sandbox = sandbox ? sandbox_ref(sandbox) : NULL;
}

static void on_forked(void *data, const GError *error)
{
    Request *req = data;

    if (request_resume(req, error))
        request_reply_json(req, 201, sandbox_to_json(req->sandbox));
}

static bool fork_sandbox(Request *req, GError **error)
{
    g_autoptr(cJSON) fields = json_copy(request_json(req, error));
    bool threads = false;

    if (!fields || !json_read_bool(fields, "threads", &threads, error))
        return false;
    json_set(fields, "threads", NULL);

    Sandbox *fork = json_check_keys(fields, SPEC_FIELDS, error)
                        ? sandbox_fork(req->sandbox, fields, threads ? FORK_HISTORY : FORK_FILES, NULL, error)
                        : NULL;
    if (!fork)
        return false;
    switch_to(req, fork);
    return request_await(req, sandbox_wake(fork, on_forked, req));
}

static cJSON *read_snapshot(Request *req, GError **error)
{
    const cJSON *body = request_json(req, error);
    const char *id = NULL;

    return body && json_require_string(body, "snapshot_id", MAX_LABEL_BYTES, &id, error)
               ? snapshot_find_ready(req->tenant, id, error)
               : NULL;
}

static cJSON *fields_from(const cJSON *snapshot, const cJSON *app)
{
    cJSON *fields = cJSON_CreateObject();

    json_add_string(fields, "from_snapshot", json_string(snapshot, "id"));
    json_add_string(fields, "app_id", app_id(app));
    return fields;
}

static void announce_use(const cJSON *snapshot, const cJSON *app, const char *type, const char *message)
{
    events_emit(&(Event){.tenant = app_tenant(app),
                         .type = type,
                         .message = message,
                         .app_id = app_id(app),
                         .snapshot_id = json_string(snapshot, "id")});
}

/* As in the original, the app stays even if its sandbox fails. */
static void on_app_forked(void *data, const GError *error)
{
    Request *req = data;
    g_autoptr(GError) failure = NULL;
    g_autoptr(cJSON) app = store_find_app(req->tenant, req->state, &failure);

    if (!request_resume(req, failure))
        return;

    cJSON *json = cJSON_CreateObject();
    json_add(json, "app", app_to_json(app));
    if (error)
        json_add_string(json, "sandbox_error", error->message);
    else
        json_add(json, "sandbox", sandbox_to_row(req->sandbox));
    request_reply_json(req, 201, json);
}

static bool fork_whole_app(Request *req, GError **error)
{
    const cJSON *body = request_json(req, error);
    if (!body)
        return false;

    bool live = req->sandbox && !json_item(body, "snapshot_id");
    g_autoptr(cJSON) snapshot = live ? NULL : read_snapshot(req, error);
    g_autoptr(cJSON) app = live || snapshot ? fork_app(req->app, body, error) : NULL;
    if (!app)
        return false;

    g_autoptr(cJSON) fields = fields_from(snapshot, app);
    GError *failure = NULL;
    switch_to(req, live ? sandbox_fork(req->sandbox, NULL, FORK_FILES, app, &failure)
                        : sandbox_create(&(CreateRequest){.tenant = req->tenant, .fields = fields},
                                         &(CreateOutcome){0}, &failure));
    if (snapshot)
        announce_use(snapshot, app, "snapshot.forked", "the app was forked from a snapshot");
    req->state = request_own(req, g_strdup(app_id(app)), g_free);
    return request_await(req, failure ? call_later(failure, on_app_forked, req)
                                      : sandbox_wake(req->sandbox, on_app_forked, req));
}

static void on_replaced(void *data, const GError *error)
{
    Request *req = data;
    const Replaced *replaced = req->state;
    g_autoptr(GError) gone = NULL;
    const Sandbox *sandbox = sandbox_find(req->tenant, replaced->sandbox.text, &gone);

    if (!request_resume(req, error ?: gone))
        return;

    cJSON *json = req->app ? sandbox_to_row(sandbox) : sandbox_to_json(sandbox);
    json_add_string(json, "undo_snapshot_id", replaced->undo_snapshot.text);
    request_reply_json(req, request_param(req, "set") ? 200 : 201, json);
}

static bool restore(Request *req, GError **error)
{
    g_autoptr(cJSON) snapshot = read_snapshot(req, error);

    if (!snapshot)
        return false;
    if (!req->sandbox) {
        g_autoptr(cJSON) fields = fields_from(snapshot, req->app);

        if (!call_create(req, (CreateRequest){.fields = fields}, sandbox_to_row, error))
            return false;
        announce_use(snapshot, req->app, "snapshot.restored", "the app's sandbox is made from the snapshot");
        return true;
    }
    req->state = request_own(req, g_new(Replaced, 1), g_free);

    Call *call = replace_with_snapshot(req->sandbox, snapshot, req->state, on_replaced, req, error);
    return call && request_await(req, call);
}

static void on_attempts_begun(void *data, const GError *error)
{
    Request *req = data;
    g_autoptr(GError) failure = NULL;
    cJSON *set = error ? NULL : attempts_find(req->sandbox, ((const Id *)req->state)->text, &failure);

    if (request_resume(req, error ?: failure))
        request_reply_json(req, 201, set);
}

static bool begin_attempts(Request *req, GError **error)
{
    const cJSON *body = request_json(req, error);

    req->state = request_own(req, g_new(Id, 1), g_free);

    Call *call = body ? attempts_start(req->sandbox, body, req->state, on_attempts_begun, req, error) : NULL;
    return call && request_await(req, call);
}

static bool list_attempts(Request *req, GError **error)
{
    cJSON *sets = attempts_list(req->sandbox, error);

    return sets && request_reply_wrapped(req, 200, "attempt_sets", sets);
}

static bool get_attempts(Request *req, GError **error)
{
    cJSON *set = attempts_find(req->sandbox, request_param(req, "set"), error);

    return set && request_reply_json(req, 200, set);
}

static bool keep_attempt(Request *req, GError **error)
{
    const cJSON *body = request_json(req, error);
    const char *id = NULL;

    if (!body || !json_require_string(body, "sandbox_id", MAX_LABEL_BYTES, &id, error))
        return false;
    req->state = request_own(req, g_new(Replaced, 1), g_free);

    Call *call =
        attempts_keep(req->sandbox, request_param(req, "set"), id, req->state, on_replaced, req, error);
    return call && request_await(req, call);
}

static bool discard_attempts(Request *req, GError **error)
{
    const char *id = request_param(req, "set");
    g_autoptr(cJSON) set = attempts_find(req->sandbox, id, error);

    return set && request_await(req, attempts_discard(req->sandbox, id, call_reply_empty, req));
}

const Route FORK_ROUTES[] = {
    {"POST", "/v1/sandboxes/{id}/fork", ACCESS_WRITE, fork_sandbox, 0},
    {"POST", "/v1/apps/{id}/fork", ACCESS_WRITE, fork_whole_app, 0},
    {"POST", "/v1/sandboxes/{id}/restore", ACCESS_WRITE, restore, 0},
    {"POST", "/v1/apps/{id}/restore", ACCESS_WRITE, restore, 0},
    {"POST", "/v1/sandboxes/{id}/attempts", ACCESS_WRITE, begin_attempts, ROUTE_LARGE_JSON},
    {"GET", "/v1/sandboxes/{id}/attempts", ACCESS_READ, list_attempts, 0},
    {"GET", "/v1/sandboxes/{id}/attempts/{set}", ACCESS_READ, get_attempts, 0},
    {"DELETE", "/v1/sandboxes/{id}/attempts/{set}", ACCESS_WRITE, discard_attempts, 0},
    {"POST", "/v1/sandboxes/{id}/attempts/{set}/keep", ACCESS_WRITE, keep_attempt, 0},
    {0},
};
