#include "lib/relay_message.h"

#define KEPT_TEXT_BYTES (4 * KIB)

enum {
    PIECE_START,
    PIECE_NAME,
    PIECE_VALUE,
};

const char *head_get(const Head *head, const char *name)
{
    size_t length = strlen(name);

    for (size_t i = 0; i < head->count; i++)
        if (head->headers[i].name_length == length && strcasecmp(head->headers[i].name, name) == 0)
            return head->headers[i].value;
    return NULL;
}

bool head_mentions(const Head *head, const char *name, const char *part)
{
    const char *value = head_get(head, name);

    return value && strcasestr(value, part);
}

static void write_joined(GString *out, const Header *pair, const char *between, const char *end)
{
    size_t at = out->len;

    g_string_set_size(out, at + pair->name_length + strlen(between) + pair->value_length + strlen(end));
    char *next = stpcpy(mempcpy(out->str + at, pair->name, pair->name_length), between);
    stpcpy(mempcpy(next, pair->value, pair->value_length), end);
}

void head_write_request_line(GString *out, const char *method, const char *target)
{
    write_joined(out, &(Header){method, target, strlen(method), strlen(target)}, " ", " HTTP/1.1\r\n");
}

void head_copy(GString *out, const Header *header)
{
    write_joined(out, header, ": ", "\r\n");
}

/* Spares the hot path a printf. */
static void write_number(GString *out, uint64_t number, unsigned base)
{
    char digits[20];
    size_t at = sizeof digits;

    do
        digits[--at] = "0123456789abcdef"[number % base];
    while (number /= base);
    g_string_append_len(out, digits + at, (gssize)(sizeof digits - at));
}

void head_write_status_line(GString *out, int status, const char *reason)
{
    g_string_append(out, "HTTP/1.1 ");
    write_number(out, (uint64_t)status, 10);
    g_string_append_c(out, ' ');
    g_string_append(out, reason);
    g_string_append(out, "\r\n");
}

void head_write_framing(GString *out, bool chunked, int64_t length)
{
    if (chunked) {
        g_string_append(out, "Transfer-Encoding: chunked\r\n");
    } else if (length >= 0) {
        g_string_append(out, "Content-Length: ");
        write_number(out, (uint64_t)length, 10);
        g_string_append(out, "\r\n");
    }
}

void head_write_upgrade(GString *out, const char *protocol)
{
    head_write(out, "Connection", "Upgrade");
    head_write(out, "Upgrade", protocol);
}

void body_write(GString *out, bool chunked, const char *bytes, size_t length)
{
    if (chunked && length) {
        write_number(out, length, 16);
        g_string_append(out, "\r\n");
    }
    g_string_append_len(out, bytes, (gssize)length);
    if (chunked && length)
        g_string_append(out, "\r\n");
}

void head_write(GString *out, const char *name, const char *value)
{
    head_copy(out, &(Header){name, value, strlen(name), strlen(value)});
}

/* http-parser lets spaces into names, and some control characters into the rest. */
static int add_piece(http_parser *parser, int piece, const char *bytes, size_t length)
{
    Message *message = parser->data;
    bool spaced = piece == PIECE_VALUE || (piece == PIECE_START && parser->type == HTTP_RESPONSE);

    if (message->has_head)
        return 0;
    for (size_t i = 0; i < length; i++)
        if ((uint8_t)bytes[i] <= ' ' && !(spaced && (bytes[i] == ' ' || bytes[i] == '\t')))
            return -1;
    if (piece != message->piece)
        g_string_append_c(message->text, '\0');
    message->piece = piece;
    g_string_append_len(message->text, bytes, (gssize)length);
    return 0;
}

static int on_start_text(http_parser *parser, const char *bytes, size_t length)
{
    return add_piece(parser, PIECE_START, bytes, length);
}

static int on_name(http_parser *parser, const char *bytes, size_t length)
{
    return add_piece(parser, PIECE_NAME, bytes, length);
}

static int on_value(http_parser *parser, const char *bytes, size_t length)
{
    return add_piece(parser, PIECE_VALUE, bytes, length);
}

static int on_head_end(http_parser *parser)
{
    ((Message *)parser->data)->has_head = true;
    http_parser_pause(parser, 1);
    return 0;
}

static int on_body_bytes(http_parser *parser, const char *bytes, size_t length)
{
    Message *message = parser->data;

    if (length)
        message->on_body(message->data, bytes, length);
    return 0;
}

static int on_message_end(http_parser *parser)
{
    ((Message *)parser->data)->complete = true;
    http_parser_pause(parser, 1);
    return 0;
}

static bool parse(Message *message, GString *in, GError **error)
{
    static const http_parser_settings SETTINGS = {
        .on_url = on_start_text,
        .on_status = on_start_text,
        .on_header_field = on_name,
        .on_header_value = on_value,
        .on_headers_complete = on_head_end,
        .on_body = on_body_bytes,
        .on_message_complete = on_message_end,
    };

    if (!in->len)
        return true;
    message->started = true;
    g_string_erase(in, 0, (gssize)http_parser_execute(&message->parser, &SETTINGS, in->str, in->len));

    enum http_errno code = HTTP_PARSER_ERRNO(&message->parser);
    if (code == HPE_HEADER_OVERFLOW || message->text->len > HEAD_MAX_BYTES)
        return FAIL(error, ERROR_TOO_LARGE, "the headers are over %zu KiB", HEAD_MAX_BYTES / KIB);
    if (code >= HPE_CB_message_begin && code <= HPE_CB_chunk_complete)
        return FAIL(error, ERROR_INVALID, "a space or control character is out of place in the head");
    if (code != HPE_OK && code != HPE_PAUSED)
        return FAIL(error, ERROR_INVALID, "%s", http_errno_description(code));
    http_parser_pause(&message->parser, 0);
    return true;
}

static bool list_has(const char *list, const Header *header)
{
    while (*(list += strspn(list, ", \t"))) {
        size_t length = strcspn(list, ", \t");

        if (length == header->name_length && strncasecmp(list, header->name, length) == 0)
            return true;
        list += length;
    }
    return false;
}

static bool concerns_one_hop(const Header *header)
{
    return header_is(header, "content-length") || header_is(header, "keep-alive") ||
           header_is(header, "te") || header_is(header, "trailer") || header_is(header, "proxy-connection") ||
           header_is(header, "http2-settings");
}

static bool collect_headers(Message *message, GError **error)
{
    Head *head = &message->head;
    char *end = message->text->str + message->text->len;
    const char *connection = NULL;
    bool chunked = false;

    for (char *next = strchr(message->text->str, '\0') + 1; next < end;) {
        Header header = {.name = next, .name_length = strlen(next)};
        char *value = next + header.name_length + 1;

        if (value > end)
            return FAIL(error, ERROR_INVALID, "a header has no value");
        next = strchr(value, '\0') + 1;
        header.value = g_strchomp(value);
        header.value_length = strlen(value);
        if (header_is(&header, "host") && head->method) {
            if (head->host)
                return FAIL(error, ERROR_INVALID, "there are two Host headers");
            head->host = value;
        } else if (header_is(&header, "transfer-encoding")) {
            if (chunked || strcasecmp(value, "chunked") != 0)
                return FAIL(error, ERROR_INVALID, "the only Transfer-Encoding allowed is chunked");
            chunked = true;
        } else if (header_is(&header, "connection")) {
            connection = value;
        } else if (header_is(&header, "upgrade")) {
            head->upgrade = value;
        } else if (!concerns_one_hop(&header)) {
            g_array_append_val(message->headers, header);
        }
    }
    if (message->headers->len > HEAD_MAX_HEADERS)
        return FAIL(error, ERROR_TOO_LARGE, "there are over %d headers", HEAD_MAX_HEADERS);
    if (chunked != !!(message->parser.flags & F_CHUNKED) || (chunked && head->old && head->method))
        return FAIL(error, ERROR_INVALID, "the Transfer-Encoding is ambiguous");

    /* A proxy may pass on a client's Connection header, which must not erase what the proxy says of it. */
    for (guint i = message->headers->len; connection && i-- > 0;)
        if (list_has(connection, &g_array_index(message->headers, Header, i)) &&
            !header_starts(&g_array_index(message->headers, Header, i), "x-forwarded-"))
            g_array_remove_index(message->headers, i);
    head->headers = (const Header *)message->headers->data;
    head->count = message->headers->len;
    return true;
}

static BodyKind body_kind(const Message *message)
{
    const Head *head = &message->head;

    if (!head->method && (message->bodiless || head->status < 200 || head->status == HTTP_STATUS_NO_CONTENT ||
                          head->status == HTTP_STATUS_NOT_MODIFIED))
        return BODY_NONE;
    if (message->parser.flags & F_CHUNKED)
        return BODY_CHUNKED;
    if (head->length > 0)
        return BODY_SIZED;
    return head->method || head->length == 0 ? BODY_NONE : BODY_UNTIL_CLOSE;
}

static bool finish_head(Message *message, GError **error)
{
    const http_parser *parser = &message->parser;
    Head *head = &message->head;
    bool sized = parser->flags & F_CONTENTLENGTH;

    *head = (Head){.length = sized ? (int64_t)parser->content_length : -1, .old = parser->http_minor == 0};
    if (parser->http_major != 1 || (sized && head->length < 0))
        return FAIL(error, ERROR_INVALID, "the HTTP version or the Content-Length is out of range");
    if (parser->type == HTTP_REQUEST) {
        head->method = http_method_str(parser->method);
        head->target = message->text->str;
    } else {
        head->status = parser->status_code;
        head->reason = message->text->str;
        if (head->status < 100)
            return FAIL(error, ERROR_INVALID, "the status %d is out of range", head->status);
    }
    if (!collect_headers(message, error))
        return false;

    head->body = body_kind(message);
    head->keep_alive = head->body != BODY_UNTIL_CLOSE && (head->old ? parser->flags & F_CONNECTION_KEEP_ALIVE
                                                                    : !(parser->flags & F_CONNECTION_CLOSE));
    if (!head->method)
        return true;
    if (!head->host && !head->old)
        return FAIL(error, ERROR_INVALID, "there is no Host header");
    if (!head->host)
        head->host = "";
    /* Requests inside an h2c connection would pass unseen. */
    if (head->upgrade && (!(parser->flags & F_CONNECTION_UPGRADE) || head->old || head->body != BODY_NONE ||
                          strcasestr(head->upgrade, "h2c")))
        head->upgrade = NULL;
    return true;
}

bool message_read_head(Message *message, GString *in, GError **error)
{
    if (!parse(message, in, error))
        return false;
    if (!message->has_head)
        return true;
    if (!finish_head(message, error))
        return false;
    /* The parser has paused before the head's last byte. */
    if (message->head.body == BODY_NONE) {
        g_string_erase(in, 0, 1);
        message->complete = true;
    }
    return true;
}

bool message_read_body(Message *message, GString *in, BodyFn *on_body, void *data, GError **error)
{
    message->on_body = on_body;
    message->data = data;
    return message->complete || parse(message, in, error);
}

uint64_t message_skip_body(Message *message, uint64_t bytes)
{
    g_assert(message->head.body == BODY_SIZED && bytes < message->parser.content_length);
    return message->parser.content_length -= bytes;
}

void message_begin(Message *message, enum http_parser_type type, bool bodiless)
{
    if (message->text && message->text->allocated_len > KEPT_TEXT_BYTES)
        message_clear(message);
    if (!message->text) {
        message->text = g_string_new(NULL);
        message->headers = g_array_new(false, false, sizeof(Header));
    }
    g_string_truncate(message->text, 0);
    g_array_set_size(message->headers, 0);
    message->started = message->has_head = message->complete = false;
    message->piece = PIECE_START;
    message->bodiless = bodiless;
    http_parser_init(&message->parser, type);
    message->parser.data = message;
}

void message_clear(Message *message)
{
    if (message->text) {
        g_string_free(message->text, true);
        g_array_unref(message->headers);
    }
    *message = (Message){0};
}
