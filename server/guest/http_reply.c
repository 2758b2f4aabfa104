/* The ways to answer a request. */
#include "guest/http_private.h"

#include <http_parser.h>
#include <inttypes.h>
#include <string.h>

#define FULL_BYTES (128 * KIB)
#define HEARTBEAT_S 15.0
#define ONE_WRITE_BYTES (64 * KIB)

void request_add_header(Request *req, const char *name, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *value = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    for (char *c = value; *c; c++)
        if (g_ascii_iscntrl(*c))
            *c = ' ';
    g_string_append_printf(req->reply_headers, "%s: %s\r\n", name, value);
}

/* Sends the head and, in the same write if it is small, a body. */
static void send_head(Request *req, int status, const char *content_type, const void *body, size_t length)
{
    g_autoptr(GString) head = g_string_new(NULL);

    if (content_type)
        request_add_header(req, "Content-Type", "%s", content_type);
    if (!req->keep_alive && status != HTTP_STATUS_SWITCHING_PROTOCOLS)
        request_add_header(req, "Connection", "close");
    g_string_printf(head, "HTTP/1.1 %d %s\r\n%s\r\n", status, http_status_str(status),
                    req->reply_headers->str);
    if (length && length <= ONE_WRITE_BYTES)
        g_string_append_len(head, body, (gssize)length);
    stream_write(req->stream, head->str, head->len);
    if (length > ONE_WRITE_BYTES)
        stream_write(req->stream, body, length);
}

void request_reply(Request *req, int status, const char *content_type, const void *bytes, size_t length)
{
    if (status != HTTP_STATUS_NO_CONTENT && status != HTTP_STATUS_NOT_MODIFIED)
        request_add_header(req, "Content-Length", "%zu", length);
    send_head(req, status, content_type, bytes, length);
    connection_finish(req->connection);
}

/* Takes `json`. The newline stands in place of the terminator. */
static char *json_to_line(cJSON *json, size_t *length)
{
    char *line = json_print(json);

    cJSON_Delete(json);
    *length = strlen(line) + 1;
    line[*length - 1] = '\n';
    return line;
}

void request_reply_json(Request *req, int status, cJSON *json)
{
    size_t length = 0;
    g_autofree char *line = json_to_line(json, &length);

    request_reply(req, status, "application/json", line, length);
}

void request_reply_file(Request *req, int status, const char *content_type, int fd, int64_t offset,
                        int64_t length)
{
    request_add_header(req, "Content-Length", "%" PRId64, length);
    send_head(req, status, content_type, NULL, 0);
    connection_finish_with_file(req->connection, fd, offset, length);
}

void request_fail(Request *req, const GError *error)
{
    if (req->streaming)
        request_abort(req);
    else
        request_reply_json(req, error_status(error), error_to_json(error));
}

void request_reply_done(void *req, const GError *error)
{
    if (error)
        request_fail(req, error);
    else
        request_reply(req, HTTP_STATUS_NO_CONTENT, NULL, NULL, 0);
}

void request_begin(Request *req, int status, const char *content_type)
{
    req->streaming = true;
    request_add_header(req, "Transfer-Encoding", "chunked");
    send_head(req, status, content_type, NULL, 0);
}

static void send_chunk(Request *req, const void *bytes, size_t length)
{
    g_autoptr(GString) chunk = g_string_sized_new(length + 16);

    g_string_printf(chunk, "%zx\r\n", length);
    g_string_append_len(chunk, bytes, (gssize)length);
    g_string_append(chunk, "\r\n");
    stream_write(req->stream, chunk->str, chunk->len);
}

bool request_is_full(const Request *req)
{
    return stream_pending(req->stream) >= FULL_BYTES;
}

bool request_write(Request *req, const void *bytes, size_t length)
{
    if (length)
        send_chunk(req, bytes, length);
    return !request_is_full(req);
}

bool request_write_json(Request *req, cJSON *json)
{
    size_t length = 0;
    g_autofree char *line = json_to_line(json, &length);

    return request_write(req, line, length);
}

void request_end(Request *req)
{
    send_chunk(req, "", 0);
    connection_finish(req->connection);
}

void request_abort(Request *req)
{
    connection_free(req->connection);
}

static void on_heartbeat(struct ev_loop *loop, ev_timer *timer, int events)
{
    Request *req = timer->data;

    if (!stream_pending(req->stream))
        request_write(req, ":\n\n", 3);
}

void request_begin_events(Request *req)
{
    request_begin(req, 200, "text/event-stream");
    ev_timer_init(&req->heartbeat, on_heartbeat, HEARTBEAT_S, HEARTBEAT_S);
    req->heartbeat.data = req;
    ev_timer_start(EV_DEFAULT, &req->heartbeat);
}

bool request_write_event(Request *req, int64_t id, const char *name, cJSON *json)
{
    g_autoptr(GString) frame = g_string_new(NULL);
    g_autofree char *text = json_print(json);

    cJSON_Delete(json);
    if (id >= 0)
        g_string_printf(frame, "id: %" PRId64 "\n", id);
    g_string_append_printf(frame, "event: %s\ndata: %s\n\n", name, text);
    return request_write(req, frame->str, frame->len);
}

Stream *request_upgrade(Request *req, const char *protocol, const StreamHandler *handler, void *data,
                        GBytes **early)
{
    request_add_header(req, "Connection", "Upgrade");
    request_add_header(req, "Upgrade", "%s", protocol);
    send_head(req, HTTP_STATUS_SWITCHING_PROTOCOLS, NULL, NULL, 0);

    Stream *stream = connection_detach(req->connection, early);
    stream_set_handler(stream, handler, data);
    stream_pause(stream, false);
    return stream;
}
