/* A WebSocket to the server. */
#pragma once

#include "cli/api.h"

#include <wslay/wslay.h>

typedef void MessageFn(void *data, bool is_text, const char *bytes, size_t length);

typedef struct {
    Connection *connection;
    wslay_event_context_ptr context;
    size_t consumed; /* of the connection's `in` */
    MessageFn *on_message;
    void *data;
    bool closed;
    char *close_reason; /* NULL if the connection was lost instead */
} Socket;

Socket *socket_open(const char *path, MessageFn *on_message, void *data, GError **error);
void socket_free(Socket *socket);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Socket, socket_free)

/* Never blocks; the owner bounds what waits by watching socket_is_full. */
void socket_send(Socket *socket, bool is_text, const char *bytes, size_t length);
void socket_send_json(Socket *socket, const cJSON *json);
bool socket_is_full(const Socket *socket);

/* As connection_wait, and delivers the messages that have come. */
void socket_wait(Socket *socket, struct pollfd *others, size_t count);
