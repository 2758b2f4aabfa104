/* The server's end of a WebSocket. */
#pragma once

#include "guest/http.h"

#define WEBSOCKET_MAX_MESSAGE_BYTES MIB
#define WEBSOCKET_NORMAL 1000
#define WEBSOCKET_SERVER_ERROR 1011

typedef struct WebSocket WebSocket;

typedef struct {
    /* Must not close the socket. */
    void (*on_message)(void *data, bool is_text, const char *bytes, size_t length);
    /* All that was sent has left. */
    void (*on_drain)(void *data);
    /* The client has left or broken the protocol. The socket is gone. */
    void (*on_close)(void *data);
} WebSocketHandler;

/* Whether the request is a valid handshake. */
bool websocket_check(const Request *req, GError **error);
/* Answers such a request. `handler` may be NULL for a socket that is closed at once. */
WebSocket *websocket_accept(Request *req, const WebSocketHandler *handler, void *data);

/* Takes all it is given; the owner bounds that by watching websocket_pending. */
void websocket_send(WebSocket *socket, bool is_text, const char *bytes, size_t length);
size_t websocket_pending(const WebSocket *socket);
void websocket_pause(WebSocket *socket, bool paused);
/* Gives it up; no callback runs afterwards. What was sent still arrives. `reason` has at most 123 bytes. */
void websocket_close(WebSocket *socket, uint16_t code, const char *reason);
