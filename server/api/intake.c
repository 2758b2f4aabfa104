/* h2o has no hook between a request's head and its body, but it keeps both in the socket's input. So shortly
 * after any traffic, a sweep looks at the requests that are still arriving. One whose head shows a valid
 * credential draws on its tenant's budget. The others share a small one, and have little time. */
#include "api/intake.h"

#include "api/caller.h"
#include "core/origins.h"
#include "lib/limiter.h"

#define MAX_CONNECTIONS 10000
#define SWEEP_AFTER_TRAFFIC_S 0.01
#define SWEEP_FOR_DEADLINES_S 1.0

#define STRANGER_TIMEOUT_S 20
#define MAX_STRANGER_BODY_BYTES (16 * KIB)
#define MAX_STRANGERS_BYTES (32 * MIB)

#define MAX_ARRIVING_PER_TENANT 256
#define MAX_TENANT_BYTES (256 * MIB)
/* Past this for all tenants together, each keeps room for one body only. */
#define MAX_TENANTS_BYTES (512 * MIB)

/* A close with unread input is a reset, which may cost the client the refusal. */
#define LINGER_S 2

typedef struct {
    GList link;
    h2o_socket_t *socket;
    const Exchange *exchange;
    bool dropped;

    /* Of the request that is arriving. */
    double deadline;
    size_t scanned;
    size_t head_bytes; /* 0 until the head is whole */
    char *tenant;
    char *origin;              /* if a page there may read a refusal */
    h2o_socket_cb h2o_on_read; /* once refused */
} Connection;

typedef struct {
    size_t bytes;
    int arriving;
} Share;

static GQueue connections; /* in the order that their last requests ended */
static ev_timer timer;

static Connection *connection_of(const h2o_socket_t *socket)
{
    return socket->on_close.data;
}

static const char *tenant_of(const Connection *connection)
{
    const Principal *principal = connection->exchange ? connection->exchange->request.principal : NULL;

    return principal ? principal->home_tenant : connection->tenant;
}

/* It may free the connection. */
static void drop(Connection *connection)
{
    h2o_socket_t *socket = connection->socket;

    connection->dropped = true;
    /* Telling h2o of the end frees the input now, and not after every other socket has been read. */
    if (h2o_socket_is_reading(socket) && !h2o_socket_is_writing(socket))
        socket->_cb.read(socket, h2o_socket_error_closed);
    else
        shutdown(h2o_socket_get_fd(socket), SHUT_RDWR);
}

static void on_refused_read(h2o_socket_t *socket, const char *failure)
{
    if (failure)
        connection_of(socket)->h2o_on_read(socket, failure);
    else
        h2o_buffer_consume(&socket->input, socket->input->size);
}

static void refuse(Connection *connection, const GError *error)
{
    h2o_socket_t *socket = connection->socket;
    int status = error_status(error);
    g_autoptr(cJSON) json = error_to_json(error);

    if (error_is(error, ERROR_UNAUTHORIZED))
        json_set(json, "error", cJSON_CreateString(error->message));

    g_autofree char *body = json_print(json);
    g_autofree char *cors = connection->origin
                                ? g_strdup_printf("Access-Control-Allow-Origin: %s\r\n", connection->origin)
                                : NULL;
    g_autofree char *reply = g_strdup_printf(
        "HTTP/1.1 %d %s\r\nConnection: close\r\nContent-Type: application/json\r\nContent-Length: %zu\r\n"
        "X-Request-Id: %s\r\n%s%s\r\n%s\n",
        status, http_status_str((enum http_status)status), strlen(body) + 1, id_new().text, cors ?: "",
        error_is(error, ERROR_RATE_LIMITED) ? "Retry-After: 1\r\n" : "", body);

    send(h2o_socket_get_fd(socket), reply, strlen(reply), MSG_DONTWAIT | MSG_NOSIGNAL);
    shutdown(h2o_socket_get_fd(socket), SHUT_WR);
    g_clear_pointer(&connection->tenant, g_free);
    connection->deadline = monotonic_s() + LINGER_S;
    connection->h2o_on_read = socket->_cb.read;
    h2o_socket_read_start(socket, on_refused_read);
    on_refused_read(socket, NULL);
}

static size_t find_head_end(Connection *connection)
{
    const char *bytes = connection->socket->input->bytes;
    size_t size = MIN(connection->socket->input->size, HEAD_MAX_BYTES);

    for (size_t at = MAX(connection->scanned, 2); at < size; at++)
        if (bytes[at] == '\n' && (bytes[at - 1] == '\n' || (bytes[at - 1] == '\r' && bytes[at - 2] == '\n')))
            return at + 1;
    connection->scanned = size;
    return 0;
}

static bool read_head(Connection *connection, GError **error)
{
    g_autoptr(GString) text =
        g_string_new_len(connection->socket->input->bytes, (gssize)connection->head_bytes);
    g_autoptr(Principal) principal = NULL;
    Message message = {0};

    message_begin(&message, HTTP_REQUEST, false);
    bool ok = message_read_head(&message, text, error);
    bool large = message.head.length > (int64_t)MAX_STRANGER_BODY_BYTES;

    if (ok && message.has_head) {
        const char *origin = head_get(&message.head, "origin");

        str_set(&connection->origin, origin && origins_allow_for_some_tenant(origin) ? origin : NULL);
        principal = caller_vouch(&message.head, large ? error : NULL);
        connection->tenant = principal ? g_strdup(principal->home_tenant) : NULL;
        ok = principal || !large;
    }
    message_clear(&message);
    return ok;
}

static bool vet(Connection *connection, GError **error)
{
    size_t size = connection->socket->input->size;

    if (!connection->head_bytes) {
        connection->head_bytes = find_head_end(connection);
        if (!connection->head_bytes)
            return size < HEAD_MAX_BYTES ||
                   FAIL(error, ERROR_TOO_LARGE, "the headers are over %zu KiB", HEAD_MAX_BYTES / KIB);
        if (!read_head(connection, error))
            return false;
    }
    return connection->tenant || size - connection->head_bytes <= MAX_STRANGER_BODY_BYTES ||
           FAIL(error, ERROR_UNAUTHORIZED, "unauthorized");
}

static bool is_arriving(const Connection *connection)
{
    h2o_socket_t *socket = connection->socket;

    return !connection->exchange && !connection->h2o_on_read && socket->input->size &&
           h2o_socket_is_reading(socket) && !h2o_socket_is_writing(socket);
}

typedef struct {
    GHashTable *shares; /* by tenant */
    size_t tenants_bytes;
    size_t strangers_bytes;
} Tally;

static bool charge_tenant(Tally *tally, const Connection *connection, GError **error)
{
    Share *share = g_hash_table_lookup(tally->shares, tenant_of(connection));
    size_t size = connection->socket->input->size;

    if (!share) {
        share = g_new0(Share, 1);
        g_hash_table_insert(tally->shares, g_strdup(tenant_of(connection)), share);
    }

    size_t most =
        tally->tenants_bytes < MAX_TENANTS_BYTES ? MAX_TENANT_BYTES : MAX_BODY_BYTES + HEAD_MAX_BYTES;
    if (is_arriving(connection) &&
        (share->bytes + size > most || ++share->arriving > MAX_ARRIVING_PER_TENANT))
        return FAIL(error, ERROR_RATE_LIMITED, "the tenant is sending too many request bodies at once");
    share->bytes += size;
    tally->tenants_bytes += size;
    return true;
}

static size_t stranger_bytes(const Connection *connection)
{
    const Exchange *exchange = connection->exchange;

    if (connection->dropped || tenant_of(connection))
        return 0;
    return connection->socket->input->size + (exchange ? exchange->unsent->len + exchange->sending->len : 0);
}

static void inspect(Connection *connection, Tally *tally, double now)
{
    g_autoptr(GError) error = NULL;

    if (!connection->deadline && !connection->exchange && connection->socket->input->size)
        connection->deadline = now + STRANGER_TIMEOUT_S;
    if ((is_arriving(connection) && !vet(connection, &error)) ||
        (tenant_of(connection) && !charge_tenant(tally, connection, &error)))
        refuse(connection, error);
    tally->strangers_bytes += stranger_bytes(connection);
}

static void sweep_in(double delay_s)
{
    timer.repeat = delay_s;
    ev_timer_again(EV_DEFAULT, &timer);
}

static void on_sweep(struct ev_loop *loop, ev_timer *watcher, int events)
{
    g_autoptr(GHashTable) shares = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    Tally tally = {.shares = shares};
    double now = monotonic_s();
    bool has_deadlines = false;

    for (GList *link = connections.head; link; link = link->next)
        if (!((Connection *)link->data)->dropped)
            inspect(link->data, &tally, now);
    for (GList *link = connections.head, *next = NULL; link; link = next) {
        Connection *connection = link->data;
        size_t bytes = stranger_bytes(connection);
        bool timed = connection->deadline > 0 && !connection->tenant && !connection->dropped;

        next = link->next;
        has_deadlines |= timed;
        if ((timed && now >= connection->deadline) ||
            (bytes && tally.strangers_bytes > MAX_STRANGERS_BYTES)) {
            tally.strangers_bytes -= bytes;
            drop(connection);
        }
    }
    sweep_in(has_deadlines ? SWEEP_FOR_DEADLINES_S : 0);
}

void intake_note_traffic(void)
{
    ev_set_cb(&timer, on_sweep);
    if (timer.repeat != SWEEP_AFTER_TRAFFIC_S)
        sweep_in(SWEEP_AFTER_TRAFFIC_S);
}

bool intake_make_room(void)
{
    if (connections.length < MAX_CONNECTIONS)
        return true;
    for (GList *link = connections.head; link; link = link->next) {
        Connection *connection = link->data;

        if (!connection->dropped && !tenant_of(connection)) {
            drop(connection);
            return true;
        }
    }
    return false;
}

static void on_closed(void *data)
{
    Connection *connection = data;

    g_queue_unlink(&connections, &connection->link);
    g_free(connection->tenant);
    g_free(connection->origin);
    g_free(connection);
}

void intake_track(h2o_socket_t *socket)
{
    Connection *connection = g_new(Connection, 1);

    *connection = (Connection){.link.data = connection, .socket = socket};
    g_queue_push_tail_link(&connections, &connection->link);
    socket->on_close.cb = on_closed;
    socket->on_close.data = connection;
}

void intake_hand_over(h2o_socket_t *socket, const Exchange *exchange)
{
    Connection *connection = connection_of(socket);

    connection->exchange = exchange;
    connection->deadline = 0;
    connection->scanned = connection->head_bytes = 0;
    g_clear_pointer(&connection->tenant, g_free);
    g_clear_pointer(&connection->origin, g_free);
}

void intake_resume(h2o_socket_t *socket)
{
    Connection *connection = connection_of(socket);

    connection->exchange = NULL;
    g_queue_unlink(&connections, &connection->link);
    g_queue_push_tail_link(&connections, &connection->link);
}
