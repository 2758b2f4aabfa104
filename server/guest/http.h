/* The guest's HTTP/1.1 server.
 *
 * A Request, and all that is borrowed from it, is valid until it is answered (a request_reply* function,
 * request_fail, request_end, request_abort or request_upgrade) or until its client leaves. A handler that
 * answers later must learn of that, through request_hold or request_on_close. No function here runs a
 * callback before it returns. */
#pragma once

#include "lib/call.h"
#include "lib/json.h"
#include "lib/stream.h"

#define HTTP_DEFAULT_BODY_BYTES (2 * MIB)
#define HTTP_MAX_BODY_BYTES (26 * MIB)

typedef struct Request Request;

/* Runs once the whole body is there. False answers with the error. */
typedef bool HandlerFn(Request *req, GError **error);

/* A table ends with {0}. */
typedef struct {
    const char *method;
    const char *path; /* "/commands/{command}/signal" */
    HandlerFn *handler;
    size_t max_body_bytes; /* 0 for HTTP_DEFAULT_BODY_BYTES */
} Route;

/* Serves a connection, taking `fd`. The NULL-terminated `tables` and the token must outlive it. */
void http_serve(int fd, const Route *const *tables, const char *token);

/* Percent-decoded; they hold no NUL but may be invalid UTF-8. An absent query field or header is NULL. */
const char *request_param(const Request *req, const char *name);
const char *request_query(const Request *req, const char *name);
const char *request_header(const Request *req, const char *lower_case_name);
/* An absent or empty field leaves *out as it is; a bad one is ERROR_INVALID and names it. */
bool request_query_int(const Request *req, const char *name, int64_t min, int64_t max, int64_t *out,
                       GError **error);
bool request_query_bool(const Request *req, const char *name, bool *out, GError **error);
/* Never NULL. Take a reference to keep it, as a job on a thread must. */
GBytes *request_body(const Request *req);
/* The body as a JSON object, borrowed; an empty body counts as {}. */
const cJSON *request_json(Request *req, GError **error);

/* Cancels `call` if the client leaves. Its callback must answer or hold the next call (or NULL). */
void request_hold(Request *req, Call *call);
/* Runs if the client leaves before the request is answered. The request is gone by then. */
void request_on_close(Request *req, void (*on_close)(void *data), void *data);

/* Before the reply. Control characters in the value become spaces. */
void request_add_header(Request *req, const char *name, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* `content_type` may be NULL when there is no body. */
void request_reply(Request *req, int status, const char *content_type, const void *bytes, size_t length);
/* Takes `json`. */
void request_reply_json(Request *req, int status, cJSON *json);
/* Takes `fd`, a regular file. If that turns out too short, the connection is cut. */
void request_reply_file(Request *req, int status, const char *content_type, int fd, int64_t offset,
                        int64_t length);
/* The error body or, if a streamed reply has begun, request_abort. */
void request_fail(Request *req, const GError *error);
/* A DoneFn for a request: answers with the error, or else 204. */
void request_reply_done(void *req, const GError *error);

/* A streamed reply. request_write takes all it is given; false means "write no more until on_drain". */
void request_begin(Request *req, int status, const char *content_type);
bool request_write(Request *req, const void *bytes, size_t length);
bool request_is_full(const Request *req);
void request_on_drain(Request *req, void (*on_drain)(void *data), void *data);
/* Takes `json` and writes it as one line. */
bool request_write_json(Request *req, cJSON *json);
void request_end(Request *req);
/* Cuts the connection, so the client can tell that the reply is not whole. */
void request_abort(Request *req);

/* A streamed reply of server-sent events, with heartbeats. A negative id is left out; `json` is taken. */
void request_begin_events(Request *req);
bool request_write_event(Request *req, int64_t id, const char *name, cJSON *json);

/* Whether the client asked to switch to `protocol`. */
bool request_wants_upgrade(const Request *req, const char *protocol);
/* Answers 101 and hands over the connection. `early` gets the bytes that came after the request. */
Stream *request_upgrade(Request *req, const char *protocol, const StreamHandler *handler, void *data,
                        GBytes **early);
