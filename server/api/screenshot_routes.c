#include "api/routes.h"

#include "core/verification.h"

static bool reply_screenshot(Request *req, const char *task_id, GError **error)
{
    g_autoptr(GBytes) jpeg = screenshot_read(req->sandbox, task_id, error);
    if (!jpeg)
        return false;

    if (task_id)
        request_add_header(req, "cache-control", "private, max-age=86400, immutable");
    return request_reply(req, 200, "image/jpeg", g_bytes_get_data(jpeg, NULL), g_bytes_get_size(jpeg));
}

static bool get_latest(Request *req, GError **error)
{
    return reply_screenshot(req, NULL, error);
}

static bool get_of_task(Request *req, GError **error)
{
    return reply_screenshot(req, request_param(req, "task"), error);
}

const Route SCREENSHOT_ROUTES[] = {
    {"GET", "/v1/sandboxes/{id}/screenshot", ACCESS_READ, get_latest, 0},
    {"GET", "/v1/sandboxes/{id}/tasks/{task}/screenshot", ACCESS_READ, get_of_task, 0},
    {0},
};
