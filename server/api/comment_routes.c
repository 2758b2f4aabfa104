#include "api/routes.h"

#include "api/task_routes.h"
#include "core/comments.h"

static cJSON *find_comment(Request *req, GError **error)
{
    return comment_find(req->sandbox, request_param(req, "comment"), error);
}

static bool create_comment(Request *req, GError **error)
{
    const cJSON *body = request_json(req, error);
    g_autoptr(cJSON) comment =
        body ? comment_create(req->sandbox, req->principal->username, body, error) : NULL;

    return comment && request_reply_json(req, 201, comment_to_json(comment));
}

static bool list_comments(Request *req, GError **error)
{
    int sent = str_index((const char *[]){"open", "sent", NULL}, request_query(req, "status") ?: "open");
    if (sent < 0)
        return FAIL(error, ERROR_INVALID, "'status' must be open or sent");

    g_autoptr(cJSON) comments = comment_list(req->sandbox, sent, error);
    const cJSON *comment = NULL;
    if (!comments)
        return false;

    cJSON *list = cJSON_CreateArray();
    cJSON_ArrayForEach (comment, comments)
        json_add(list, NULL, comment_to_json(comment));
    return request_reply_wrapped(req, 200, "comments", list);
}

static bool update_comment(Request *req, GError **error)
{
    g_autoptr(cJSON) comment = find_comment(req, error);
    const cJSON *body = comment ? request_json(req, error) : NULL;

    return body && comment_update(req->sandbox, comment, body, error) &&
           request_reply_json(req, 200, comment_to_json(comment));
}

static bool delete_comment(Request *req, GError **error)
{
    g_autoptr(cJSON) comment = find_comment(req, error);

    return comment && comment_delete(req->sandbox, comment, error) && request_reply_empty(req, 204);
}

static bool send_comments(Request *req, GError **error)
{
    const cJSON *body = request_json(req, error);
    cJSON *task = body ? comments_send(req->sandbox, body, error) : NULL;

    return task && reply_task_accepted(req, task);
}

const Route COMMENT_ROUTES[] = {
    {"POST", "/v1/sandboxes/{id}/comments", ACCESS_WRITE, create_comment, 0},
    {"GET", "/v1/sandboxes/{id}/comments", ACCESS_READ, list_comments, 0},
    {"POST", "/v1/sandboxes/{id}/comments/send", ACCESS_WRITE, send_comments, 0},
    {"PATCH", "/v1/sandboxes/{id}/comments/{comment}", ACCESS_WRITE, update_comment, 0},
    {"DELETE", "/v1/sandboxes/{id}/comments/{comment}", ACCESS_WRITE, delete_comment, 0},
    {0},
};
