#include "cli/socket.h"

#include "lib/id.h"

#define MAX_MESSAGE_BYTES (16 * MIB)
#define KEY_BYTES 16
#define CLOSE_CODE_BYTES 2

static ssize_t take_input(wslay_event_context_ptr context, uint8_t *buffer, size_t size, int flags,
                          void *data)
{
    Socket *socket = data;
    const GString *in = socket->connection->in;
    size_t length = MIN(size, in->len - socket->consumed);

    memcpy(buffer, in->str + socket->consumed, length);
    socket->consumed += length;
    wslay_event_set_error(context, WSLAY_ERR_WOULDBLOCK);
    return length ? (ssize_t)length : -1;
}

static ssize_t give_output(wslay_event_context_ptr context, const uint8_t *bytes, size_t length, int flags,
                           void *data)
{
    g_string_append_len(((Socket *)data)->connection->out, (const char *)bytes, (gssize)length);
    return (ssize_t)length;
}

static int make_mask(wslay_event_context_ptr context, uint8_t *buffer, size_t length, void *data)
{
    random_fill(buffer, length);
    return 0;
}

static void on_frame(wslay_event_context_ptr context, const struct wslay_event_on_msg_recv_arg *message,
                     void *data)
{
    Socket *socket = data;
    const char *bytes = (const char *)message->msg;
    size_t length = message->msg_length;

    if (message->opcode == WSLAY_CONNECTION_CLOSE)
        socket->close_reason = length > CLOSE_CODE_BYTES
                                   ? g_strndup(bytes + CLOSE_CODE_BYTES, length - CLOSE_CODE_BYTES)
                                   : g_strdup("");
    else if (!wslay_is_ctrl_frame(message->opcode) && length)
        socket->on_message(socket->data, message->opcode == WSLAY_TEXT_FRAME, bytes, length);
}

Socket *socket_open(const char *path, MessageFn *on_message, void *data, GError **error)
{
    static const struct wslay_event_callbacks CALLBACKS = {.recv_callback = take_input,
                                                           .send_callback = give_output,
                                                           .genmask_callback = make_mask,
                                                           .on_msg_recv_callback = on_frame};
    uint8_t nonce[KEY_BYTES];

    random_fill(nonce, sizeof nonce);

    g_autofree char *key = g_base64_encode(nonce, sizeof nonce);
    g_autofree char *headers = g_strdup_printf(
        "Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: %s\r\n",
        key);
    Connection *connection = api_upgrade(path, headers, error);
    if (!connection)
        return NULL;

    Socket *socket = g_new(Socket, 1);
    *socket = (Socket){.connection = connection, .on_message = on_message, .data = data};
    if (wslay_event_context_client_init(&socket->context, &CALLBACKS, socket) != 0)
        g_error("out of memory");
    wslay_event_config_set_max_recv_msg_length(socket->context, MAX_MESSAGE_BYTES);
    return socket;
}

void socket_free(Socket *socket)
{
    wslay_event_context_free(socket->context);
    connection_free(socket->connection);
    g_free(socket->close_reason);
    g_free(socket);
}

static void flush(Socket *socket)
{
    wslay_event_send(socket->context);
    connection_flush(socket->connection);
}

void socket_send(Socket *socket, bool is_text, const char *bytes, size_t length)
{
    wslay_event_queue_msg(socket->context,
                          &(struct wslay_event_msg){is_text ? WSLAY_TEXT_FRAME : WSLAY_BINARY_FRAME,
                                                    (const uint8_t *)bytes, length});
    flush(socket);
}

void socket_send_json(Socket *socket, const cJSON *json)
{
    g_autofree char *text = json_print(json);

    socket_send(socket, true, text, strlen(text));
}

bool socket_is_full(const Socket *socket)
{
    return socket->connection->out->len > 0;
}

void socket_wait(Socket *socket, struct pollfd *others, size_t count)
{
    Connection *connection = socket->connection;

    for (size_t i = 0; i < count; i++)
        others[i].revents = 0;
    if (!connection->in->len)
        connection_wait(connection, others, count);

    bool broken = wslay_event_recv(socket->context) != 0 || !wslay_event_want_read(socket->context);
    g_string_truncate(connection->in, 0);
    socket->consumed = 0;
    socket->closed = broken || connection->ended;
    if (!socket->closed)
        flush(socket);
}
