/* Tasks, their events, and their changes to the files. */
#include "core/tasks.h"

#include "api/routes.h"
#include "api/sandbox_calls.h"
#include "api/task_routes.h"
#include "core/history.h"
#include "core/task_revert.h"

#define MAX_LISTED 100
#define EVENT_PAGE 16
#define NAMED_CONFLICTS 5

typedef struct {
    const cJSON *task;
    int64_t next;
    bool watching;
} Follower;

static void free_json(void *json)
{
    cJSON_Delete(json);
}

/* The task in the path, which becomes the request's state. */
static const cJSON *find_task(Request *req, GError **error)
{
    cJSON *task = task_find(req->sandbox, request_param(req, "task"), error);

    req->state = task ? request_own(req, task, free_json) : NULL;
    return task;
}

static const char *task_id(const Request *req)
{
    return json_string(req->state, "id");
}

static void reply_accepted(void *data, const GError *error)
{
    Request *req = data;
    if (!request_resume(req, error))
        return;

    cJSON *json = task_to_json(req->state);
    g_autofree char *url =
        g_strdup_printf("/v1/sandboxes/%s/tasks/%s/events", req->sandbox->record.id, task_id(req));
    json_set(json, "prompt", NULL);
    json_add_string(json, "events_url", url);
    request_reply_json(req, 202, json);
}

bool reply_task_accepted(Request *req, cJSON *task)
{
    req->state = request_own(req, task, free_json);
    return request_await(req, task_is_waking(task_id(req)) ? task_watch(task_id(req), reply_accepted, req)
                                                           : call_later(NULL, reply_accepted, req));
}

static bool create_task(Request *req, GError **error)
{
    const cJSON *body = request_json(req, error);
    cJSON *task = body ? task_submit(req->sandbox, body, error) : NULL;

    return task && reply_task_accepted(req, task);
}

static bool list_tasks(Request *req, GError **error)
{
    int64_t limit = MAX_LISTED;
    if (!request_query_int(req, "limit", 1, MAX_LISTED, &limit, error))
        return false;

    g_autoptr(cJSON) tasks = task_list(req->sandbox, request_query(req, "thread_id"),
                                       request_query(req, "before"), (int)limit, error);
    const cJSON *task = NULL;
    if (!tasks)
        return false;

    cJSON *list = cJSON_CreateArray();
    cJSON_ArrayForEach (task, tasks)
        json_add(list, NULL, task_to_summary(task));
    return request_reply_wrapped(req, 200, "tasks", list);
}

static bool delete_tasks(Request *req, GError **error)
{
    const char *id = request_query(req, "before");
    g_autoptr(cJSON) before = id ? task_find(req->sandbox, id, error) : NULL;

    return (before || !id) && request_await(req, history_erase(req->sandbox, before, call_reply_empty, req));
}

static bool get_task(Request *req, GError **error)
{
    return find_task(req, error) && request_reply_json(req, 200, task_to_json(req->state));
}

static void send_events(Request *req);

static void on_task_changed(void *data, const GError *error)
{
    Request *req = data;

    ((Follower *)req->state)->watching = false;
    if (request_resume(req, error))
        send_events(req);
}

/* Past and live events alike come from the store, so a slow client costs no memory. */
static void send_events(Request *req)
{
    Follower *follower = req->state;
    const char *id = json_string(follower->task, "id");

    for (bool more = !follower->watching; more;) {
        g_autoptr(GError) error = NULL;
        g_autoptr(cJSON) events = task_events(follower->task, follower->next, EVENT_PAGE, &error);
        const cJSON *event = NULL;

        if (!events) {
            request_fail(req, error);
            return;
        }
        cJSON_ArrayForEach (event, events) {
            follower->next = json_int(event, "n") + 1;
            if (!request_sse_send(req, follower->next - 1, json_string(event, "type"),
                                  json_string(event, "data")))
                return;
        }
        more = cJSON_GetArraySize(events) == EVENT_PAGE;
    }
    if (follower->watching)
        return;
    if (task_is_finished(id)) {
        request_stream_end(req);
    } else {
        follower->watching = true;
        request_await(req, task_watch(id, on_task_changed, req));
    }
}

static bool get_events(Request *req, GError **error)
{
    Follower *follower = request_own(req, g_new0(Follower, 1), g_free);

    follower->task = find_task(req, error);
    if (!follower->task || !request_sse_start_id(req, &follower->next, error))
        return false;
    req->state = follower;
    request_sse_begin(req, send_events);
    send_events(req);
    return true;
}

static bool cancel_task(Request *req, GError **error)
{
    if (!find_task(req, error))
        return false;

    cJSON *json = cJSON_CreateObject();
    task_cancel(task_id(req));
    json_add_string(json, "id", task_id(req));
    json_add_string(json, "status", "cancelling");
    return request_reply_json(req, 200, json);
}

static bool answer_decision(Request *req, GError **error)
{
    if (!find_task(req, error))
        return false;
    if (task_is_finished(task_id(req)))
        return FAIL(error, ERROR_NOT_FOUND, "no such decision is pending: the task has ended");
    return forward_to_guest(req, error);
}

static bool get_diff(Request *req, GError **error)
{
    if (!find_task(req, error))
        return false;
    if (!json_item(req->state, "checkpoint_id"))
        return FAIL(error, ERROR_NOT_FOUND, "the task has no checkpoint");
    return forward_to_guest(req, error);
}

static cJSON *conflict_to_json(const cJSON *paths)
{
    g_autoptr(GString) names = g_string_new(NULL);
    int count = cJSON_GetArraySize(paths);

    for (int i = 0; i < MIN(count, NAMED_CONFLICTS); i++)
        g_string_append_printf(names, "%s%s", i ? ", " : "", cJSON_GetArrayItem(paths, i)->valuestring);

    g_autoptr(GError) error = error_new(ERROR_CONFLICT,
                                        "that would destroy changes made by someone else to %s%s; send "
                                        "{\"force\":true} to go ahead, which can be undone",
                                        names->str, count > NAMED_CONFLICTS ? " and more" : "");
    cJSON *json = error_to_json(error);
    json_add(json_item(json, "error"), "conflicts", json_copy(paths));
    return json;
}

static bool is_undo(const Request *req)
{
    return g_str_has_suffix(req->route->path, "/unrevert");
}

static void on_reverted(void *data, const cJSON *reply, const GError *error)
{
    Request *req = data;

    if (!request_resume(req, error))
        return;
    if (json_item(reply, "conflicts")) {
        request_reply_json(req, 409, conflict_to_json(json_item(reply, "conflicts")));
        return;
    }

    cJSON *json = json_copy(reply);
    json_add_string(json, "task_id", task_id(req));
    json_add_string(json, "status", is_undo(req) ? "restored" : "reverted");
    request_reply_json(req, 200, json);
}

static bool revert_awake(Request *req, GError **error)
{
    bool force = json_bool(request_json(req, NULL), "force");

    return find_task(req, error) &&
           request_await(req, task_revert(req->sandbox, req->state, is_undo(req), force, on_reverted, req));
}

static bool revert(Request *req, GError **error)
{
    const cJSON *body = find_task(req, error) ? request_json(req, error) : NULL;

    return body && json_read_bool(body, "force", &(bool){0}, error) && request_wake(req, revert_awake);
}

const Route TASK_ROUTES[] = {
    {"POST", "/v1/sandboxes/{id}/tasks", ACCESS_WRITE, create_task, ROUTE_LARGE_JSON},
    {"GET", "/v1/sandboxes/{id}/tasks", ACCESS_READ, list_tasks, 0},
    {"DELETE", "/v1/sandboxes/{id}/tasks", ACCESS_WRITE, delete_tasks, 0},
    {"GET", "/v1/sandboxes/{id}/tasks/{task}", ACCESS_READ, get_task, 0},
    {"GET", "/v1/sandboxes/{id}/tasks/{task}/events", ACCESS_READ, get_events, 0},
    {"POST", "/v1/sandboxes/{id}/tasks/{task}/cancel", ACCESS_WRITE, cancel_task, 0},
    {"POST", "/v1/sandboxes/{id}/tasks/{task}/decisions/{decision}", ACCESS_WRITE, answer_decision,
     ROUTE_NO_SETTLE},
    {"GET", "/v1/sandboxes/{id}/tasks/{task}/diff", ACCESS_READ, get_diff, 0},
    {"POST", "/v1/sandboxes/{id}/tasks/{task}/revert", ACCESS_WRITE, revert, 0},
    {"POST", "/v1/sandboxes/{id}/tasks/{task}/unrevert", ACCESS_WRITE, revert, 0},
    {0},
};
