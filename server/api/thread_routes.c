#include "core/threads.h"

#include "api/routes.h"

static cJSON *find_thread(Request *req, GError **error)
{
    return thread_find(req->sandbox, request_param(req, "thread"), error);
}

static bool create_thread(Request *req, GError **error)
{
    const cJSON *body = request_json(req, error);
    g_autoptr(cJSON) thread = body ? thread_create(req->sandbox, body, error) : NULL;

    return thread && request_reply_json(req, 201, thread_to_json(req->sandbox, thread));
}

static bool list_threads(Request *req, GError **error)
{
    g_autoptr(cJSON) threads = thread_list(req->sandbox, true, error);
    const cJSON *thread = NULL;
    if (!threads)
        return false;

    cJSON *list = cJSON_CreateArray();
    cJSON_ArrayForEach (thread, threads)
        json_add(list, NULL, thread_to_json(req->sandbox, thread));
    return request_reply_wrapped(req, 200, "threads", list);
}

static bool get_thread(Request *req, GError **error)
{
    g_autoptr(cJSON) thread = find_thread(req, error);

    return thread && request_reply_json(req, 200, thread_to_json(req->sandbox, thread));
}

static bool update_thread(Request *req, GError **error)
{
    g_autoptr(cJSON) thread = find_thread(req, error);
    const cJSON *body = thread ? request_json(req, error) : NULL;

    return body && thread_update(thread, body, error) &&
           request_reply_json(req, 200, thread_to_json(req->sandbox, thread));
}

static bool end_thread(Request *req, GError **error)
{
    g_autoptr(cJSON) thread = find_thread(req, error);

    return thread && thread_end(req->sandbox, thread, error) && request_reply_empty(req, 204);
}

static void on_forked(void *data, const GError *fork_error)
{
    Request *req = data;
    g_autoptr(GError) error = NULL;
    if (!request_resume(req, fork_error))
        return;

    g_autoptr(cJSON) thread = thread_find(req->sandbox, req->state, &error);
    if (thread)
        request_reply_json(req, 201, thread_to_json(req->sandbox, thread));
    else
        request_fail(req, error);
}

static bool fork_awake(Request *req, GError **error)
{
    g_autoptr(cJSON) parent = find_thread(req, error);
    Id id = id_new();

    req->state = request_own(req, g_strdup(id.text), g_free);
    return parent && request_await(req, thread_fork(req->sandbox, parent, id.text, request_json(req, NULL),
                                                    on_forked, req));
}

static bool fork_thread(Request *req, GError **error)
{
    g_autoptr(cJSON) parent = find_thread(req, error);

    return parent && request_json(req, error) && request_wake(req, fork_awake);
}

const Route THREAD_ROUTES[] = {
    {"POST", "/v1/sandboxes/{id}/threads", ACCESS_WRITE, create_thread, 0},
    {"GET", "/v1/sandboxes/{id}/threads", ACCESS_READ, list_threads, 0},
    {"GET", "/v1/sandboxes/{id}/threads/{thread}", ACCESS_READ, get_thread, 0},
    {"PATCH", "/v1/sandboxes/{id}/threads/{thread}", ACCESS_WRITE, update_thread, 0},
    {"DELETE", "/v1/sandboxes/{id}/threads/{thread}", ACCESS_WRITE, end_thread, 0},
    {"POST", "/v1/sandboxes/{id}/threads/{thread}/fork", ACCESS_WRITE, fork_thread, 0},
    {0},
};
