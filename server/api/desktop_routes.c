/* The desktop. The guest does the work, once the layer with its programs is there. */
#include "api/routes.h"
#include "core/layers.h"

#define S "/v1/sandboxes/{id}"

static void on_layer_ready(void *req, const GError *error)
{
    g_autoptr(GError) failure = NULL;

    if (request_resume(req, error) && !forward_to_guest(req, &failure))
        request_fail(req, failure);
}

static bool start_desktop(Request *req, GError **error)
{
    return request_await(req, layer_ensure("desktop", on_layer_ready, req));
}

const Route DESKTOP_ROUTES[] = {
    {"GET", S "/desktop", ACCESS_READ, forward_to_guest, 0},
    {"POST", S "/desktop", ACCESS_WRITE, start_desktop, ROUTE_NO_SETTLE},
    {"DELETE", S "/desktop", ACCESS_WRITE, forward_to_guest, ROUTE_NO_SETTLE},
    {"GET", S "/desktop/socket", ACCESS_WRITE, forward_socket_to_guest, 0},
    {"GET", S "/desktop/screenshot", ACCESS_READ, forward_to_guest, 0},
    {"POST", S "/desktop/click", ACCESS_WRITE, forward_to_guest, ROUTE_NO_SETTLE},
    {"POST", S "/desktop/scroll", ACCESS_WRITE, forward_to_guest, ROUTE_NO_SETTLE},
    {"POST", S "/desktop/type", ACCESS_WRITE, forward_to_guest, ROUTE_NO_SETTLE},
    {"POST", S "/desktop/key", ACCESS_WRITE, forward_to_guest, ROUTE_NO_SETTLE},
    {"POST", S "/desktop/open", ACCESS_WRITE, forward_to_guest, ROUTE_NO_SETTLE},
    {0},
};
