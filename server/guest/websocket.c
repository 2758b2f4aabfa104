#include "guest/websocket.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <string.h>
#include <wslay/wslay.h>

#define HANDSHAKE_SUFFIX "258EAFA5-E914-47DA-95CA-C5AB0DC85B11" /* RFC 6455, section 1.3 */
#define KEY_LENGTH 24
#define SHA1_BYTES 20
#define LINGER_S 30.0
#define KERNEL_UNSENT_BYTES (16 * 1024) /* output that waits in the kernel delays what follows it */
#define MAX_PENDING_BYTES (8 * MIB)     /* reached only by a client that pings and never reads */

struct WebSocket {
    Stream *stream;
    wslay_event_context_ptr context;
    const WebSocketHandler *handler; /* NULL once it is closing */
    void *data;
    Call *timer; /* delivers the early bytes, or ends a closing that takes too long */
    GBytes *early;
    const char *input; /* what wslay has yet to take of the last read */
    size_t input_length;
    GString *output; /* joins a frame's head and payload in one write */
};

static ssize_t take_input(wslay_event_context_ptr context, uint8_t *buffer, size_t size, int flags,
                          void *data)
{
    WebSocket *socket = data;
    size_t length = MIN(size, socket->input_length);

    if (!length) {
        wslay_event_set_error(context, WSLAY_ERR_WOULDBLOCK);
        return -1;
    }
    memcpy(buffer, socket->input, length);
    socket->input += length;
    socket->input_length -= length;
    return (ssize_t)length;
}

static ssize_t give_output(wslay_event_context_ptr context, const uint8_t *bytes, size_t length, int flags,
                           void *data)
{
    g_string_append_len(((WebSocket *)data)->output, (const char *)bytes, (gssize)length);
    return (ssize_t)length;
}

static void on_message(wslay_event_context_ptr context, const struct wslay_event_on_msg_recv_arg *message,
                       void *data)
{
    WebSocket *socket = data;

    if (socket->handler && !wslay_is_ctrl_frame(message->opcode))
        socket->handler->on_message(socket->data, message->opcode == WSLAY_TEXT_FRAME,
                                    (const char *)message->msg, message->msg_length);
}

static void flush(WebSocket *socket)
{
    g_autoptr(GString) output = g_string_new(NULL);

    socket->output = output;
    wslay_event_send(socket->context);
    socket->output = NULL;
    stream_write(socket->stream, output->str, output->len);
}

static void let_go(WebSocket *socket)
{
    const WebSocketHandler *handler = g_steal_pointer(&socket->handler);

    if (handler)
        handler->on_close(socket->data);
}

static void on_end(void *data, const GError *error)
{
    WebSocket *socket = data;

    let_go(socket);
    g_clear_pointer(&socket->timer, call_cancel);
    g_bytes_unref(socket->early);
    wslay_event_context_free(socket->context);
    stream_free(socket->stream);
    g_free(socket);
}

static void on_linger_over(void *data, const GError *error)
{
    ((WebSocket *)data)->timer = NULL;
    on_end(data, NULL);
}

static void linger(WebSocket *socket)
{
    g_clear_pointer(&socket->timer, call_cancel);
    socket->timer = call_after(LINGER_S, on_linger_over, socket);
    stream_pause(socket->stream, false);
}

static void on_read(void *data, const char *bytes, size_t length)
{
    WebSocket *socket = data;

    if (!wslay_event_want_read(socket->context))
        return;
    socket->input = bytes;
    socket->input_length = length;
    if (wslay_event_recv(socket->context) != 0 || websocket_pending(socket) > MAX_PENDING_BYTES) {
        on_end(socket, NULL);
        return;
    }
    flush(socket);
    if (!wslay_event_want_read(socket->context)) {
        let_go(socket);
        stream_shutdown(socket->stream);
        linger(socket);
    }
}

static void on_drain(void *data)
{
    WebSocket *socket = data;

    if (socket->handler)
        socket->handler->on_drain(socket->data);
}

static void on_early_bytes(void *data, const GError *error)
{
    WebSocket *socket = data;
    g_autoptr(GBytes) early = g_steal_pointer(&socket->early);

    socket->timer = NULL;
    stream_pause(socket->stream, false);
    on_read(socket, g_bytes_get_data(early, NULL), g_bytes_get_size(early));
}

bool websocket_check(const Request *req, GError **error)
{
    const char *key = request_header(req, "sec-websocket-key");

    if (!request_wants_upgrade(req, "websocket") || !key || strlen(key) != KEY_LENGTH ||
        !str_equal(request_header(req, "sec-websocket-version"), "13"))
        return FAIL(error, ERROR_INVALID, "this route needs a WebSocket handshake, version 13");
    return true;
}

static char *accept_key(const Request *req)
{
    g_autofree char *text = g_strconcat(request_header(req, "sec-websocket-key"), HANDSHAKE_SUFFIX, NULL);
    g_autoptr(GChecksum) sha1 = g_checksum_new(G_CHECKSUM_SHA1);
    uint8_t digest[SHA1_BYTES];

    g_checksum_update(sha1, (const guchar *)text, -1);
    g_checksum_get_digest(sha1, digest, &(gsize){sizeof digest});
    return g_base64_encode(digest, sizeof digest);
}

WebSocket *websocket_accept(Request *req, const WebSocketHandler *handler, void *data)
{
    static const StreamHandler STREAM_HANDLER = {.on_read = on_read, .on_drain = on_drain, .on_end = on_end};
    static const struct wslay_event_callbacks CALLBACKS = {
        .recv_callback = take_input, .send_callback = give_output, .on_msg_recv_callback = on_message};
    g_autofree char *key = accept_key(req);
    WebSocket *socket = g_new(WebSocket, 1);

    *socket = (WebSocket){.handler = handler, .data = data};
    if (wslay_event_context_server_init(&socket->context, &CALLBACKS, socket) != 0)
        g_error("out of memory");
    wslay_event_config_set_max_recv_msg_length(socket->context, WEBSOCKET_MAX_MESSAGE_BYTES);
    request_add_header(req, "Sec-WebSocket-Accept", "%s", key);
    socket->stream = request_upgrade(req, "websocket", &STREAM_HANDLER, socket, &socket->early);
    setsockopt(stream_fd(socket->stream), IPPROTO_TCP, TCP_NOTSENT_LOWAT, &(int){KERNEL_UNSENT_BYTES},
               sizeof(int));
    stream_pause(socket->stream, true);
    socket->timer = call_later(NULL, on_early_bytes, socket);
    return socket;
}

void websocket_send(WebSocket *socket, bool is_text, const char *bytes, size_t length)
{
    struct wslay_event_msg message = {
        .opcode = is_text ? WSLAY_TEXT_FRAME : WSLAY_BINARY_FRAME,
        .msg = (const uint8_t *)bytes,
        .msg_length = length,
    };

    wslay_event_queue_msg(socket->context, &message);
    flush(socket);
}

size_t websocket_pending(const WebSocket *socket)
{
    return stream_pending(socket->stream);
}

void websocket_pause(WebSocket *socket, bool paused)
{
    if (!socket->early)
        stream_pause(socket->stream, paused);
}

void websocket_close(WebSocket *socket, uint16_t code, const char *reason)
{
    socket->handler = NULL;
    wslay_event_queue_close(socket->context, code, (const uint8_t *)reason, strlen(reason));
    flush(socket);
    linger(socket);
}
