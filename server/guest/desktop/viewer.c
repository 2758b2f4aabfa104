#include "guest/desktop/viewer.h"

#include "guest/desktop/desktop.h"
#include "guest/websocket.h"
#include "lib/net.h"

#define MAX_VIEWERS 16

/* Each side is read only while the other has nothing pending. */
typedef struct {
    WebSocket *client;
    Stream *server;
} Viewer;

static int viewers;

static void viewer_free(void *data)
{
    viewers--;
    stream_free(((Viewer *)data)->server);
    g_free(data);
}

static void on_client_message(void *data, bool is_text, const char *bytes, size_t length)
{
    Viewer *viewer = data;

    stream_write(viewer->server, bytes, length);
    websocket_pause(viewer->client, stream_pending(viewer->server) > 0);
}

static void on_client_drain(void *data)
{
    stream_pause(((Viewer *)data)->server, false);
}

static void on_server_read(void *data, const char *bytes, size_t length)
{
    Viewer *viewer = data;

    websocket_send(viewer->client, false, bytes, length);
    stream_pause(viewer->server, websocket_pending(viewer->client) > 0);
}

static void on_server_drain(void *data)
{
    websocket_pause(((Viewer *)data)->client, false);
}

static void on_server_end(void *data, const GError *error)
{
    websocket_close(((Viewer *)data)->client, WEBSOCKET_NORMAL, "the desktop has stopped");
    viewer_free(data);
}

bool viewer_attach(Request *req, GError **error)
{
    static const WebSocketHandler CLIENT = {on_client_message, on_client_drain, viewer_free};
    static const StreamHandler SERVER = {on_server_read, on_server_drain, on_server_end};
    static const Address ADDRESS = {.local = {AF_UNIX, DESKTOP_SOCKET}};

    if (!websocket_check(req, error) || !desktop_require_running(error))
        return false;
    if (viewers == MAX_VIEWERS)
        return FAIL(error, ERROR_RATE_LIMITED, "the desktop has %d viewers already", MAX_VIEWERS);

    int fd = net_connect(&ADDRESS, error);
    if (fd < 0)
        return false;

    Viewer *viewer = g_new(Viewer, 1);
    viewers++;
    *viewer = (Viewer){websocket_accept(req, &CLIENT, viewer), stream_new(fd, &SERVER, viewer)};
    return true;
}
