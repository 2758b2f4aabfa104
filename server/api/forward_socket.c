/* Passes a WebSocket to the sandbox's guest: its handshake, then its bytes as they are. The connection
 * outlives a pause, and the client's next message wakes the sandbox. */
#include "api/forward.h"

#include "core/guest.h"
#include "core/lifecycle.h"
#include "lib/frames.h"
#include "lib/relay_message.h"
#include "lib/stream.h"
#include "lib/wire.h"

#include <netinet/tcp.h>

/* What the kernel queues of a flood of output is ahead of the answer to a Ctrl-C. */
#define CLIENT_UNSENT_BYTES (16 * 1024)
#define GUEST_UNREAD_BYTES (64 * 1024)
#define HANDSHAKE_TIMEOUT_S 30
#define MAX_REFUSAL_BYTES (64 * KIB)

typedef struct {
    Call call;
    Request *req; /* until the handshake is over */
    Sandbox *sandbox;
    Stream *guest;
    Stream *client;
    Message reply;
    GString *received; /* from the guest, while there is no client to pass it to */
    GString *refusal;
    FrameScan frames;
    Call *deadline;
    Call *ending;
    Call *waking;
    Call *revoking;
    StreamSlot *slot;
    Hold *hold;
    bool upgrading;
    bool closing; /* one side is done; the other gets what is left */
} Socket;

static void socket_free(Call *call)
{
    Socket *socket = (Socket *)call;

    g_clear_pointer(&socket->guest, stream_free);
    g_clear_pointer(&socket->client, stream_free);
    g_clear_pointer(&socket->deadline, call_cancel);
    g_clear_pointer(&socket->ending, call_cancel);
    g_clear_pointer(&socket->waking, call_cancel);
    g_clear_pointer(&socket->revoking, call_cancel);
    g_clear_pointer(&socket->slot, stream_slot_free);
    g_clear_pointer(&socket->hold, hold_release);
    if (socket->upgrading) /* on_upgraded still comes, and frees the rest */
        return;
    message_clear(&socket->reply);
    g_string_free(socket->received, true);
    g_string_free(socket->refusal, true);
    sandbox_unref(socket->sandbox);
    g_free(socket);
}

static void socket_fail(Socket *socket, const GError *error)
{
    if (socket->req)
        request_resume(socket->req, error);
    socket_free(&socket->call);
}

static void pass(Stream *from, Stream *to, const char *bytes, size_t length)
{
    stream_write(to, bytes, length);
    stream_pause(from, stream_pending(to) > 0);
}

static void on_woken(void *data, const GError *error)
{
    Socket *socket = data;

    socket->waking = NULL;
    if (error)
        socket_free(&socket->call);
}

static void on_client_read(void *data, const char *bytes, size_t length)
{
    Socket *socket = data;

    if (frames_scan(&socket->frames, bytes, length)) {
        sandbox_touch(socket->sandbox);
        if (!sandbox_is_awake(socket->sandbox) && !socket->waking)
            socket->waking = sandbox_wake(socket->sandbox, on_woken, socket);
    }
    pass(socket->client, socket->guest, bytes, length);
}

static void on_guest_read(void *data, const char *bytes, size_t length)
{
    Socket *socket = data;

    pass(socket->guest, socket->client, bytes, length);
}

static void on_drain(void *data)
{
    Socket *socket = data;

    if (socket->closing && !stream_pending(socket->client) && !stream_pending(socket->guest)) {
        socket_free(&socket->call);
        return;
    }
    stream_pause(socket->client, stream_pending(socket->guest) > 0);
    stream_pause(socket->guest, stream_pending(socket->client) > 0);
}

static void on_end(void *data, const GError *error)
{
    Socket *socket = data;

    socket->closing = true;
    if (error)
        socket_free(&socket->call);
    else
        on_drain(socket);
}

static void on_upgraded(void *data, int fd, const char *early, size_t early_length)
{
    static const StreamHandler CLIENT = {on_client_read, on_drain, on_end};
    static const StreamHandler GUEST = {on_guest_read, on_drain, on_end};
    Socket *socket = data;

    socket->upgrading = false;
    socket->client = fd >= 0 ? stream_new(fd, &CLIENT, socket) : NULL;
    if (!socket->client || !socket->guest) {
        socket_free(&socket->call);
        return;
    }
    setsockopt(fd, IPPROTO_TCP, TCP_NOTSENT_LOWAT, &(int){CLIENT_UNSENT_BYTES}, sizeof(int));
    setsockopt(stream_fd(socket->guest), SOL_SOCKET, SO_RCVBUF, &(int){GUEST_UNREAD_BYTES}, sizeof(int));
    stream_set_handler(socket->guest, &GUEST, socket);
    on_guest_read(socket, socket->received->str, socket->received->len);
    on_client_read(socket, early, early_length);
}

static void accept_upgrade(Socket *socket)
{
    Request *req = g_steal_pointer(&socket->req);
    const char *accept = head_get(&socket->reply.head, "sec-websocket-accept");

    g_clear_pointer(&socket->deadline, call_cancel);
    stream_pause(socket->guest, true);
    socket->upgrading = true;
    request_resume(req, NULL);
    request_add_header(req, "upgrade", "websocket");
    request_add_header(req, "sec-websocket-accept", accept ? accept : "");
    request_upgrade(req, on_upgraded, socket);
}

static void on_refusal_bytes(void *data, const char *bytes, size_t length)
{
    GString *refusal = data;

    g_string_append_len(refusal, bytes, (gssize)MIN(length, MAX_REFUSAL_BYTES - refusal->len));
}

static void on_handshake_end(void *data, const GError *error)
{
    g_autoptr(GError) closed = error_new(ERROR_UNAVAILABLE, "it closed the connection");
    g_autoptr(GError) failure = guest_unreachable(error ? error : closed);

    socket_fail(data, failure);
}

static void on_handshake_read(void *data, const char *bytes, size_t length)
{
    Socket *socket = data;
    Message *reply = &socket->reply;
    g_autoptr(GError) error = NULL;

    g_string_append_len(socket->received, bytes, (gssize)length);
    if (!reply->has_head && !message_read_head(reply, socket->received, &error)) {
        on_handshake_end(socket, error);
    } else if (reply->has_head && reply->head.status == 101) {
        accept_upgrade(socket);
    } else if (reply->has_head && !reply->complete &&
               !message_read_body(reply, socket->received, on_refusal_bytes, socket->refusal, &error)) {
        on_handshake_end(socket, error);
    } else if (reply->complete) {
        g_autoptr(cJSON) body = json_parse_lossy(socket->refusal->str, socket->refusal->len, NULL);

        error = guest_refusal(reply->head.status, body);
        socket_fail(socket, error);
    }
}

static void on_deadline(void *data, const GError *unused)
{
    g_autoptr(GError) error = error_new(ERROR_UNAVAILABLE, "timed out");

    ((Socket *)data)->deadline = NULL;
    on_handshake_end(data, error);
}

static void on_sandbox_ended(void *data, const GError *error)
{
    ((Socket *)data)->ending = NULL;
    socket_fail(data, error);
}

static void on_revoked(void *data, const GError *error)
{
    ((Socket *)data)->revoking = NULL;
    socket_fail(data, error);
}

static void send_handshake(Socket *socket)
{
    g_autoptr(GString) head = g_string_new(NULL);
    g_autofree char *token = sandbox_guest_token(socket->sandbox);
    g_autofree char *authorization = g_strconcat("Bearer ", token, NULL);
    const char *version = request_header(socket->req, "sec-websocket-version");

    head_write_request_line(head, "GET", forward_target(socket->req));
    head_write(head, "Host", "guest");
    head_write(head, "Authorization", authorization);
    head_write_upgrade(head, "websocket");
    head_write(head, "Sec-WebSocket-Key", request_header(socket->req, "sec-websocket-key"));
    head_write(head, "Sec-WebSocket-Version", version ? version : "");
    g_string_append(head, "\r\n");
    stream_write(socket->guest, head->str, head->len);
}

static bool connect_to_guest(Request *req, GError **error)
{
    static const StreamHandler HANDSHAKE = {.on_read = on_handshake_read, .on_end = on_handshake_end};
    Address address;

    if (!guest_require_address(req->sandbox, error))
        return false;
    address_from_ip(req->sandbox->record.address, GUEST_PORT, &address);

    int fd = net_connect(&address, error);
    if (fd < 0)
        return false;

    Socket *socket = g_new(Socket, 1);
    *socket = (Socket){.call.cancel = socket_free,
                       .req = req,
                       .sandbox = sandbox_ref(req->sandbox),
                       .received = g_string_new(NULL),
                       .refusal = g_string_new(NULL)};
    message_begin(&socket->reply, HTTP_RESPONSE, false);
    socket->guest = stream_new(fd, &HANDSHAKE, socket);
    socket->deadline = call_after(HANDSHAKE_TIMEOUT_S, on_deadline, socket);
    socket->ending = waiters_add(&req->sandbox->ending, on_sandbox_ended, socket);
    socket->revoking = auth_watch(req->principal, on_revoked, socket);
    socket->slot = g_steal_pointer(&req->stream_slot);
    if (req->route->flags & ROUTE_HOLDS_AWAKE)
        socket->hold = sandbox_hold(req->sandbox, HOLD_COMMAND);
    send_handshake(socket);
    return request_await(req, &socket->call);
}

bool forward_socket_to_guest(Request *req, GError **error)
{
    const char *upgrade = request_header(req, "upgrade");

    /* A token's origin has been checked against its tenant's list. */
    if (req->principal->kind != PASS_TOKEN && !request_is_same_origin(req))
        return FAIL(error, ERROR_FORBIDDEN, "Origin does not match Host");
    if (!upgrade || g_ascii_strcasecmp(upgrade, "websocket") != 0 ||
        !request_header(req, "sec-websocket-key"))
        return FAIL(error, ERROR_INVALID, "this route takes only WebSocket connections");
    return request_wake(req, connect_to_guest);
}
