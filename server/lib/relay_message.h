/* HTTP/1 messages as the relay reads them. Nothing is passed on as it came: heads and chunks are taken apart
 * and written anew, so the next hop cannot disagree with us about where a message ends. */
#pragma once

#include "lib/error.h"

#include <http_parser.h>
#include <string.h>
#include <strings.h>

#define HEAD_MAX_BYTES (64 * KIB)
#define HEAD_MAX_HEADERS 256

typedef struct {
    const char *name;
    const char *value; /* trimmed, with no control character but tab */
    size_t name_length;
    size_t value_length;
} Header;

typedef enum {
    BODY_NONE,
    BODY_SIZED,
    BODY_CHUNKED,
    BODY_UNTIL_CLOSE,
} BodyKind;

typedef struct {
    const char *method; /* these three for a request */
    const char *target;
    const char *host; /* "" if an HTTP/1.0 request has none */
    int status;       /* these two for a response */
    const char *reason;
    const Header *headers; /* without Host, Content-Length and those that concern one hop */
    size_t count;
    const char *upgrade; /* the protocol to switch to, or NULL */
    BodyKind body;
    int64_t length; /* Content-Length, or -1 */
    bool old;       /* HTTP/1.0 */
    bool keep_alive;
} Head;

static inline bool header_starts(const Header *header, const char *prefix)
{
    return header->name_length >= strlen(prefix) && strncasecmp(header->name, prefix, strlen(prefix)) == 0;
}

static inline bool header_is(const Header *header, const char *name)
{
    return header->name_length == strlen(name) && header_starts(header, name);
}

/* The first value of that name, or NULL. */
const char *head_get(const Head *head, const char *name);
/* Whether that value holds `part`, in any letter case. */
bool head_mentions(const Head *head, const char *name, const char *part);

void head_write_request_line(GString *out, const char *method, const char *target);
void head_write(GString *out, const char *name, const char *value);
void head_copy(GString *out, const Header *header);
void head_write_status_line(GString *out, int status, const char *reason);
/* Nothing, if it is not chunked and `length` is negative. */
void head_write_framing(GString *out, bool chunked, int64_t length);
void head_write_upgrade(GString *out, const char *protocol);
void body_write(GString *out, bool chunked, const char *bytes, size_t length);

typedef void BodyFn(void *data, const char *bytes, size_t length);

/* Zero-initialise it, and call message_begin before each message. */
typedef struct {
    Head head; /* valid from has_head until the next message_begin */
    bool started;
    bool has_head;
    bool complete;

    http_parser parser;
    GString *text; /* the target or reason, then names and values, each ended by NUL */
    GArray *headers;
    int piece;
    bool bodiless;
    BodyFn *on_body;
    void *data;
} Message;

/* `bodiless` is for the response to a HEAD. */
void message_begin(Message *message, enum http_parser_type type, bool bodiless);
void message_clear(Message *message);

/* Each removes from `in` what it has read, stopping at the end of the head or of the message.
 * Errors are ERROR_INVALID or ERROR_TOO_LARGE. Trailers are dropped. */
bool message_read_head(Message *message, GString *in, GError **error);
bool message_read_body(Message *message, GString *in, BodyFn *on_body, void *data, GError **error);
/* Counts bytes of a BODY_SIZED that went by unread, which cannot include its last. Returns how many are left.
 */
uint64_t message_skip_body(Message *message, uint64_t bytes);
