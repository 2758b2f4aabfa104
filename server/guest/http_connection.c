/* One connection: reads a request, lets its handler answer, writes the reply out, and starts over. */
#include "guest/http_private.h"
#include "lib/heap.h"
#include "lib/id.h"
#include "lib/net.h"
#include "lib/ticket.h"

#include <errno.h>
#include <http_parser.h>
#include <string.h>
#include <sys/sendfile.h>

#define STRANGER_TIMEOUT_S 10.0 /* until a request has shown the token */
#define LINGER_S 5.0            /* closing on unread input could destroy the reply */
#define MAX_UNREAD_BYTES (64 * KIB)
#define MAX_ARRIVING_BYTES (128 * MIB)
#define FILE_SLICE_BYTES (2 * MIB)

typedef enum {
    READING,
    ANSWERING,
    FLUSHING,
    CLOSING,
} State;

struct Connection {
    Stream *stream;
    const Route *const *tables;
    const char *token;
    State state;
    bool keep_alive;
    ev_timer deadline;
    Call *resume;
    GByteArray *unread; /* what came after the current request */

    http_parser parser;
    GString *target;
    GString *field;
    GString *value;
    bool in_value;
    GByteArray *body;
    const Route *route;
    GError *refusal;
    Request *req;

    ev_io file_writer;
    int file;
    off_t file_offset;
    size_t file_remaining;
};

/* Of all bodies that are still being received. */
static size_t arriving_bytes;

static void set_deadline(Connection *connection, double delay_s)
{
    connection->deadline.repeat = delay_s;
    ev_timer_again(EV_DEFAULT, &connection->deadline);
}

static GBytes *take_body(Connection *connection)
{
    if (!connection->body)
        return g_bytes_new_static("", 0);
    arriving_bytes -= connection->body->len;
    return g_byte_array_free_to_bytes(g_steal_pointer(&connection->body));
}

static void await_request(Connection *connection)
{
    connection->state = READING;
    connection->req = request_new(connection, connection->stream);
    g_string_truncate(connection->target, 0);
    http_parser_init(&connection->parser, HTTP_REQUEST);
    connection->parser.data = connection;
}

Stream *connection_detach(Connection *connection, GBytes **early)
{
    Stream *stream = connection->stream;

    *early = g_byte_array_free_to_bytes(connection->unread);
    ev_timer_stop(EV_DEFAULT, &connection->deadline);
    ev_io_stop(EV_DEFAULT, &connection->file_writer);
    fd_clear(&connection->file);
    g_clear_pointer(&connection->resume, call_cancel);
    g_clear_pointer(&connection->req, request_free);
    g_clear_error(&connection->refusal);
    g_bytes_unref(take_body(connection));
    g_string_free(connection->target, true);
    g_string_free(connection->field, true);
    g_string_free(connection->value, true);
    g_free(connection);
    return stream;
}

void connection_free(Connection *connection)
{
    g_autoptr(GBytes) unread = NULL;

    stream_free(connection_detach(connection, &unread));
}

static void store_header(Connection *connection)
{
    if (!connection->in_value)
        return;
    g_hash_table_insert(connection->req->headers, g_ascii_strdown(connection->field->str, -1),
                        g_strchomp(g_strdup(connection->value->str)));
    g_string_truncate(connection->field, 0);
    g_string_truncate(connection->value, 0);
    connection->in_value = false;
}

static int on_target(http_parser *parser, const char *bytes, size_t length)
{
    g_string_append_len(((Connection *)parser->data)->target, bytes, (gssize)length);
    return 0;
}

static int on_field(http_parser *parser, const char *bytes, size_t length)
{
    Connection *connection = parser->data;

    store_header(connection);
    g_string_append_len(connection->field, bytes, (gssize)length);
    return 0;
}

static int on_value(http_parser *parser, const char *bytes, size_t length)
{
    Connection *connection = parser->data;

    connection->in_value = true;
    g_string_append_len(connection->value, bytes, (gssize)length);
    return 0;
}

static bool check_body_size(Connection *connection, uint64_t size)
{
    size_t limit = connection->route->max_body_bytes ?: HTTP_DEFAULT_BODY_BYTES;

    if (size > limit)
        return FAIL(&connection->refusal, ERROR_TOO_LARGE, "the body is over the limit of %zu bytes", limit);
    if (arriving_bytes > MAX_ARRIVING_BYTES)
        return FAIL(&connection->refusal, ERROR_UNAVAILABLE, "too many uploads at once; try again");
    return true;
}

/* See lib/ticket.h. */
static bool check_ticket(const Connection *connection, const char *given)
{
    Address own = {0};
    char ip[INET6_ADDRSTRLEN];

    if (!g_str_has_prefix(connection->target->str, "/tunnel/") ||
        getsockname(stream_fd(connection->stream), &own.any, &(socklen_t){sizeof own}) != 0)
        return false;

    g_autofree char *ticket = ticket_for_tunnel(connection->token, address_ip(&own, ip));
    g_autofree char *proof = ticket_proof(connection->token, ip);
    if (!token_equal(given, ticket))
        return false;
    request_add_header(connection->req, TICKET_PROOF_HEADER, "%s", proof);
    return true;
}

static bool check_token(Connection *connection)
{
    static const char SCHEME[] = "Bearer ";
    const char *given = request_header(connection->req, "authorization");

    if (!given || !g_str_has_prefix(given, SCHEME) ||
        !(token_equal(given + strlen(SCHEME), connection->token) ||
          check_ticket(connection, given + strlen(SCHEME))))
        return FAIL(&connection->refusal, ERROR_UNAUTHORIZED, "the token is missing or wrong");
    set_deadline(connection, 0);
    return true;
}

static int on_head(http_parser *parser)
{
    static const char CONTINUE[] = "HTTP/1.1 100 Continue\r\n\r\n";
    Connection *connection = parser->data;
    Request *req = connection->req;

    store_header(connection);
    if (!check_token(connection))
        return -1;
    connection->route = request_route(req, connection->tables, http_method_str(parser->method),
                                      connection->target->str, &connection->refusal);
    if (!connection->route ||
        !check_body_size(connection, parser->flags & F_CONTENTLENGTH ? parser->content_length : 0))
        return -1;
    if (request_header(req, "expect"))
        stream_write(connection->stream, CONTINUE, strlen(CONTINUE));
    return 0;
}

static int on_body(http_parser *parser, const char *bytes, size_t length)
{
    Connection *connection = parser->data;

    if (!connection->body) {
        /* The parser counts down what is left; on_head has checked the sum. */
        size_t expected = parser->flags & F_CHUNKED ? 0 : length + parser->content_length;

        heap_note_body(expected);
        connection->body = g_byte_array_sized_new((guint)expected);
    }
    if (!check_body_size(connection, connection->body->len + length))
        return -1;
    g_byte_array_append(connection->body, (const uint8_t *)bytes, (guint)length);
    arriving_bytes += length;
    return 0;
}

static int on_complete(http_parser *parser)
{
    Connection *connection = parser->data;

    store_header(connection);
    connection->req->keep_alive = http_should_keep_alive(parser);
    connection->req->upgrade = parser->upgrade;
    http_parser_pause(parser, true);
    return 0;
}

/* The connection may be gone afterwards. */
static void parse(Connection *connection, const char *bytes, size_t length)
{
    static const http_parser_settings SETTINGS = {
        .on_url = on_target,
        .on_header_field = on_field,
        .on_header_value = on_value,
        .on_headers_complete = on_head,
        .on_body = on_body,
        .on_message_complete = on_complete,
    };
    size_t used = http_parser_execute(&connection->parser, &SETTINGS, bytes, length);
    enum http_errno outcome = HTTP_PARSER_ERRNO(&connection->parser);
    Request *req = connection->req;

    if (outcome == HPE_OK)
        return;
    connection->state = ANSWERING;
    req->body = take_body(connection);

    g_autoptr(GError) error = g_steal_pointer(&connection->refusal);
    if (outcome == HPE_PAUSED) {
        g_byte_array_append(connection->unread, (const uint8_t *)bytes + used, (guint)(length - used));
        if (connection->route->handler(req, &error))
            return;
    } else if (!error) {
        error = error_new(ERROR_INVALID, "malformed request: %s", http_errno_description(outcome));
    }
    request_fail(req, error);
}

static void on_read(void *data, const char *bytes, size_t length)
{
    Connection *connection = data;

    if (connection->state == READING) {
        parse(connection, bytes, length);
    } else if (connection->state != CLOSING) {
        g_byte_array_append(connection->unread, (const uint8_t *)bytes, (guint)length);
        stream_pause(connection->stream, connection->unread->len > MAX_UNREAD_BYTES);
    }
}

static void on_resume(void *data, const GError *error)
{
    Connection *connection = data;
    g_autoptr(GByteArray) unread = connection->unread;

    connection->resume = NULL;
    connection->unread = g_byte_array_new();
    stream_pause(connection->stream, false);
    await_request(connection);
    parse(connection, (const char *)unread->data, unread->len);
}

static void continue_flushing(Connection *connection)
{
    if (stream_pending(connection->stream))
        return;
    if (connection->file_remaining) {
        ev_io_start(EV_DEFAULT, &connection->file_writer);
        return;
    }
    ev_io_stop(EV_DEFAULT, &connection->file_writer);
    fd_clear(&connection->file);
    if (!connection->keep_alive) {
        connection->state = CLOSING;
        stream_shutdown(connection->stream);
        stream_pause(connection->stream, false);
        set_deadline(connection, LINGER_S);
    } else if (connection->unread->len) {
        connection->resume = call_later(NULL, on_resume, connection);
    } else {
        await_request(connection);
    }
}

static void on_file_writable(struct ev_loop *loop, ev_io *watcher, int events)
{
    Connection *connection = watcher->data;
    ssize_t sent = sendfile(watcher->fd, connection->file, &connection->file_offset,
                            MIN(connection->file_remaining, FILE_SLICE_BYTES));

    if (sent > 0) {
        connection->file_remaining -= (size_t)sent;
        continue_flushing(connection);
    } else if (sent == 0 || (errno != EAGAIN && errno != EINTR)) {
        connection_free(connection);
    }
}

void connection_finish(Connection *connection)
{
    connection->state = FLUSHING;
    connection->keep_alive = connection->req->keep_alive;
    g_clear_pointer(&connection->req, request_free);
    continue_flushing(connection);
}

void connection_finish_with_file(Connection *connection, int fd, int64_t offset, int64_t length)
{
    connection->file = fd;
    connection->file_offset = offset;
    connection->file_remaining = (size_t)length;
    connection_finish(connection);
}

static void on_drain(void *data)
{
    Connection *connection = data;

    if (connection->state == FLUSHING)
        continue_flushing(connection);
    else if (connection->state == ANSWERING && connection->req->on_drain)
        connection->req->on_drain(connection->req->drain_data);
}

static void on_end(void *data, const GError *error)
{
    Connection *connection = data;
    Request left = connection->req ? *connection->req : (Request){0};

    connection_free(connection);
    if (left.held)
        call_cancel(left.held);
    if (left.on_close)
        left.on_close(left.close_data);
}

static void on_deadline(struct ev_loop *loop, ev_timer *timer, int events)
{
    connection_free(timer->data);
}

void http_serve(int fd, const Route *const *tables, const char *token)
{
    static const StreamHandler HANDLER = {.on_read = on_read, .on_drain = on_drain, .on_end = on_end};
    Connection *connection = g_new(Connection, 1);

    *connection = (Connection){
        .stream = stream_new(fd, &HANDLER, connection),
        .tables = tables,
        .token = token,
        .unread = g_byte_array_new(),
        .target = g_string_new(NULL),
        .field = g_string_new(NULL),
        .value = g_string_new(NULL),
        .file = -1,
    };
    ev_io_init(&connection->file_writer, on_file_writable, fd, EV_WRITE);
    ev_timer_init(&connection->deadline, on_deadline, 0, 0);
    connection->file_writer.data = connection->deadline.data = connection;
    set_deadline(connection, STRANGER_TIMEOUT_S);
    await_request(connection);
}
