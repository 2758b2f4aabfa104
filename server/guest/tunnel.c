/* A connection to a port of the sandbox, once something listens there: raw for the gateway, and in a
 * WebSocket for clients of the API. */
#include "guest/health.h"
#include "guest/loopback.h"
#include "guest/port_socket.h"
#include "guest/routes.h"
#include "guest/supervisor.h"
#include "guest/websocket.h"
#include "lib/wire.h"

#define MAX_WAIT_S 3600
#define MAX_RETRY_S 0.05

typedef struct {
    Request *req;
    int port;
    ev_tstamp since;
    ev_tstamp deadline;
    Call *step;
} Tunnel;

typedef struct Side Side;
struct Side {
    Stream *stream;
    Side *other;
    bool ended;
    bool broken;
};

static void close_sides(Side *side)
{
    stream_free(side->other->stream);
    stream_free(side->stream);
    g_free(side->other);
    g_free(side);
}

static void on_side_read(void *data, const char *bytes, size_t length)
{
    Side *side = data;

    stream_write(side->other->stream, bytes, length);
    stream_pause(side->stream, stream_pending(side->other->stream) > 0);
}

static void on_side_drain(void *data)
{
    Side *side = data;

    if (side->other->broken)
        close_sides(side);
    else
        stream_pause(side->other->stream, false);
}

/* An app that refuses an upload answers and hangs up, so a write may fail while its answer is still unread.
 */
static void pass_last_words(Side *side)
{
    char bytes[16 * KIB];

    for (ssize_t length; (length = read(stream_fd(side->stream), bytes, sizeof bytes)) > 0;)
        stream_write(side->other->stream, bytes, (size_t)length);
}

/* A side is read only while the other has nothing pending, so at its end all of it has been passed on. */
static void on_side_end(void *data, const GError *error)
{
    Side *side = data;

    side->ended = true;
    side->broken = error != NULL;
    if (error)
        pass_last_words(side);
    if (!error && !side->other->ended)
        stream_shutdown(side->other->stream);
    else if (!stream_pending(side->stream) && !stream_pending(side->other->stream))
        close_sides(side);
}

static void join(Request *req, int fd, bool on_any)
{
    static const StreamHandler HANDLER = {
        .on_read = on_side_read, .on_drain = on_side_drain, .on_end = on_side_end};
    g_autoptr(GBytes) early = NULL;
    Side *client = g_new0(Side, 1);
    Side *app = g_new(Side, 1);

    request_add_header(req, "X-Listener", "%s", on_any ? "any" : "loopback");
    *client = (Side){.stream = request_upgrade(req, "tcp", &HANDLER, client, &early), .other = app};
    *app = (Side){.stream = stream_new(fd, &HANDLER, app), .other = client};
    on_side_read(client, g_bytes_get_data(early, NULL), g_bytes_get_size(early));
}

static void tunnel_free(void *data)
{
    Tunnel *tunnel = data;

    g_clear_pointer(&tunnel->step, call_cancel);
    g_free(tunnel);
}

static void on_dialled(void *data, int fd, bool on_any);

static void dial(void *data, const GError *error)
{
    Tunnel *tunnel = data;

    if (health_is_booting(tunnel->port))
        on_dialled(tunnel, -1, false);
    else
        tunnel->step = loopback_dial(tunnel->port, on_dialled, tunnel);
}

static bool may_wait(const Tunnel *tunnel, GError **error)
{
    const char *problem = supervisor_port_problem(tunnel->port);

    if (problem)
        return FAIL(error, ERROR_SANDBOX_UNAVAILABLE, "%s", problem);
    if (ev_now(EV_DEFAULT) >= tunnel->deadline)
        return FAIL(error, ERROR_UNAVAILABLE, "nothing is listening on port %d", tunnel->port);
    return true;
}

static void on_dialled(void *data, int fd, bool on_any)
{
    Tunnel *tunnel = data;
    g_autoptr(GError) error = NULL;

    tunnel->step = NULL;
    if (fd >= 0 && request_wants_upgrade(tunnel->req, "websocket")) {
        port_socket_join(tunnel->req, fd);
    } else if (fd >= 0) {
        join(tunnel->req, fd, on_any);
    } else if (may_wait(tunnel, &error)) {
        health_refresh();
        tunnel->step = call_after(MIN(loopback_retry_delay_s(tunnel->since), MAX_RETRY_S), dial, tunnel);
        return;
    } else {
        request_fail(tunnel->req, error);
    }
    tunnel_free(tunnel);
}

static bool connect_port(Request *req, GError **error)
{
    gint64 port = 0;
    int64_t wait_s = 0;

    if (!g_ascii_string_to_signed(request_param(req, "port"), 10, 1, UINT16_MAX, &port, NULL) ||
        port == GUEST_PORT)
        return FAIL(error, ERROR_INVALID, "the port must be from 1 to 65535, and not %d", GUEST_PORT);
    if (!request_query_int(req, "wait_s", 0, MAX_WAIT_S, &wait_s, error))
        return false;

    Tunnel *tunnel = g_new(Tunnel, 1);
    ev_tstamp now = ev_now(EV_DEFAULT);

    *tunnel = (Tunnel){.req = req, .port = (int)port, .since = now, .deadline = now + (double)wait_s};
    request_on_close(req, tunnel_free, tunnel);
    dial(tunnel, NULL);
    return true;
}

static bool open_tunnel(Request *req, GError **error)
{
    if (!request_wants_upgrade(req, "tcp"))
        return FAIL(error, ERROR_INVALID, "this route needs 'Connection: Upgrade' and 'Upgrade: tcp'");
    return connect_port(req, error);
}

/* For a gateway that wants only the proof that comes with the answer; see lib/ticket.h. */
static bool open_dead_end(Request *req, GError **error)
{
    static const StreamHandler HANDLER = {0};
    g_autoptr(GBytes) early = NULL;

    stream_free(request_upgrade(req, "tcp", &HANDLER, NULL, &early));
    return true;
}

static bool open_socket(Request *req, GError **error)
{
    return websocket_check(req, error) && connect_port(req, error);
}

const Route TUNNEL_ROUTES[] = {
    {"GET", "/tunnel/nowhere", open_dead_end, 0},
    {"GET", "/tunnel/{port}", open_tunnel, 0},
    {"GET", "/ports/{port}/socket", open_socket, 0},
    {0},
};
