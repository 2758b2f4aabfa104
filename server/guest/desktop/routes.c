/* The desktop, as the API gives it. */
#include "guest/routes.h"

#include "guest/desktop/actions.h"
#include "guest/desktop/desktop.h"
#include "guest/desktop/viewer.h"

#define MIN_SIDE 320
#define MAX_SIDE 3840

static bool get_desktop(Request *req, GError **error)
{
    request_reply_json(req, 200, desktop_to_json());
    return true;
}

static void on_started(void *req, const GError *error)
{
    if (error)
        request_fail(req, error);
    else
        get_desktop(req, NULL);
}

static bool start_desktop(Request *req, GError **error)
{
    const cJSON *body = request_json(req, error);
    DesktopSize size = DESKTOP_DEFAULT_SIZE;

    if (!body || !json_read_int(body, "width", MIN_SIDE, MAX_SIDE, &size.width, error) ||
        !json_read_int(body, "height", MIN_SIDE, MAX_SIDE, &size.height, error))
        return false;
    request_hold(req, desktop_start(size, on_started, req));
    return true;
}

static bool stop_desktop(Request *req, GError **error)
{
    desktop_stop();
    request_reply_done(req, NULL);
    return true;
}

static void on_acted(void *req, const GString *png, const GError *error)
{
    if (png && png->len)
        request_reply(req, 200, "image/png", png->str, png->len);
    else
        request_reply_done(req, error);
}

static bool act(Request *req, GError **error)
{
    const Action *action = action_find(request_param(req, "action"), error);
    const cJSON *fields = action ? request_json(req, error) : NULL;
    Call *call = fields ? action_start(action, fields, on_acted, req, error) : NULL;

    if (call)
        request_hold(req, call);
    return call != NULL;
}

const Route DESKTOP_ROUTES[] = {
    {"GET", "/desktop", get_desktop, 0},
    {"POST", "/desktop", start_desktop, 0},
    {"DELETE", "/desktop", stop_desktop, 0},
    {"GET", "/desktop/socket", viewer_attach, 0},
    {"GET", "/desktop/{action}", act, 0},
    {"POST", "/desktop/{action}", act, 0},
    {0},
};
