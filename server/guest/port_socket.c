#include "guest/port_socket.h"

#include "guest/websocket.h"
#include "lib/wire.h"

#include <string.h>

typedef struct {
    WebSocket *socket;
    Stream *app;
} Link;

static void link_free(void *data)
{
    Link *link = data;

    stream_free(link->app);
    g_free(link);
}

static void balance(void *data)
{
    Link *link = data;

    stream_pause(link->app, websocket_pending(link->socket) > 0);
    websocket_pause(link->socket, stream_pending(link->app) > 0);
}

static void on_message(void *data, bool is_text, const char *bytes, size_t length)
{
    Link *link = data;
    g_autoptr(cJSON) json = is_text ? json_parse(bytes, length, NULL) : NULL;

    if (!is_text)
        stream_write(link->app, bytes, length);
    else if (json_bool(json, "eof"))
        stream_shutdown(link->app);
    balance(link);
}

static void on_app_read(void *data, const char *bytes, size_t length)
{
    Link *link = data;

    websocket_send(link->socket, false, bytes, length);
    balance(link);
}

static void on_app_end(void *data, const GError *error)
{
    Link *link = data;

    if (!error) {
        websocket_send(link->socket, true, EOF_MESSAGE, strlen(EOF_MESSAGE));
        return;
    }
    websocket_close(link->socket, WEBSOCKET_SERVER_ERROR, "the connection was reset");
    link_free(link);
}

void port_socket_join(Request *req, int fd)
{
    static const WebSocketHandler CLIENT = {on_message, balance, link_free};
    static const StreamHandler APP = {on_app_read, balance, on_app_end};
    Link *link = g_new(Link, 1);

    link->socket = websocket_accept(req, &CLIENT, link);
    link->app = stream_new(fd, &APP, link);
}
