/* Git for a sandbox, and for an app's current one. What needs no remote is the guest's work. */
#include "api/sandbox_calls.h"
#include "core/git_credentials.h"
#include "core/git_sync.h"

static bool create_credential(Request *req, GError **error)
{
    const cJSON *body = request_json(req, error);
    cJSON *credential = body ? git_credential_create(req->tenant, body, error) : NULL;

    return credential && request_reply_json(req, 201, credential);
}

static bool list_credentials(Request *req, GError **error)
{
    cJSON *list = git_credentials_list(req->tenant, error);

    return list && request_reply_wrapped(req, 200, "credentials", list);
}

static bool delete_credential(Request *req, GError **error)
{
    return store_delete_git_credential(req->tenant, request_param(req, "credential"), error) &&
           request_reply_empty(req, 204);
}

static bool ask(Request *req, GError **error)
{
    return call_forward_or(req, "{\"available\":false,\"reason\":\"no_sandbox\"}", error);
}

static bool commit(Request *req, GError **error)
{
    return call_forward_or(req, "{\"committed\":false,\"reason\":\"no_sandbox\"}", error);
}

static void on_synced(void *data, const cJSON *reply, const GError *error)
{
    if (request_resume(data, error))
        request_reply_json(data, 200, json_copy(reply));
}

static bool is_push(const Request *req)
{
    return g_str_has_suffix(req->route->path, "/push");
}

static bool sync_awake(Request *req, GError **error)
{
    GitSyncFn *start = is_push(req) ? git_push : git_pull;
    const cJSON *body = request_json(req, error);
    Call *call = body ? start(req->sandbox, request_query(req, "repo"), body, on_synced, req, error) : NULL;

    return call && request_await(req, call);
}

static bool pull_or_push(Request *req, GError **error)
{
    if (req->sandbox) {
        req->stream_slot = stream_slot_take(req->principal, error);
        return req->stream_slot && request_wake(req, sync_awake);
    }

    cJSON *reply = cJSON_CreateObject();
    json_add_bool(reply, is_push(req) ? "pushed" : "pulled", false);
    json_add_string(reply, "reason", json_item(req->app, "repositories") ? "no_workspace" : "no_repo_url");
    return request_reply_json(req, 200, reply);
}

const Route GIT_ROUTES[] = {
    {"POST", "/v1/git-credentials", ACCESS_ADMIN, create_credential, 0},
    {"GET", "/v1/git-credentials", ACCESS_READ, list_credentials, 0},
    {"DELETE", "/v1/git-credentials/{credential}", ACCESS_ADMIN, delete_credential, 0},
    {"GET", "/v1/apps/{id}/git/status", ACCESS_READ, ask, 0},
    {"GET", "/v1/apps/{id}/git/diff", ACCESS_READ, ask, 0},
    {"GET", "/v1/apps/{id}/git/log", ACCESS_READ, ask, 0},
    {"POST", "/v1/apps/{id}/git/init", ACCESS_WRITE, ask, 0},
    {"POST", "/v1/apps/{id}/git/commit", ACCESS_WRITE, commit, 0},
    {"POST", "/v1/apps/{id}/git/pull", ACCESS_WRITE, pull_or_push, 0},
    {"POST", "/v1/apps/{id}/git/push", ACCESS_WRITE, pull_or_push, 0},
    {"GET", "/v1/sandboxes/{id}/git/status", ACCESS_READ, ask, 0},
    {"GET", "/v1/sandboxes/{id}/git/diff", ACCESS_READ, ask, 0},
    {"GET", "/v1/sandboxes/{id}/git/log", ACCESS_READ, ask, 0},
    {"POST", "/v1/sandboxes/{id}/git/init", ACCESS_WRITE, ask, 0},
    {"POST", "/v1/sandboxes/{id}/git/commit", ACCESS_WRITE, commit, 0},
    {"POST", "/v1/sandboxes/{id}/git/pull", ACCESS_WRITE, pull_or_push, 0},
    {"POST", "/v1/sandboxes/{id}/git/push", ACCESS_WRITE, pull_or_push, 0},
    {0},
};
