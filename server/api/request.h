/* One API request and its reply. A request lives until it is answered or its client leaves, and what these
 * functions return is borrowed from it. Only the first answer counts, and the request may be
 * gone on the next turn of the loop: whatever calls back into it must be tied to it by request_own or
 * request_await. */
#pragma once

#include "core/auth.h"
#include "core/sandbox.h"
#include "core/traffic.h"

#define MAX_BODY_BYTES (26 * MIB)

typedef struct Route Route;

typedef struct {
    Id id;
    const Route *route;
    Principal *principal; /* NULL on an open route */
    const char *tenant;
    Sandbox *sandbox; /* the one in the path, if any; it may be deleted while a handler waits */
    const cJSON *app; /* the one in the path, if any, as it was then; `sandbox` is its current one, or NULL */
    void *state;      /* the handler's own */
    StreamSlot *stream_slot; /* whoever goes on after an upgrade takes it */
    /* For the audit log, and freed with the request. A 201 in JSON sets the id by itself. */
    char *audit_detail;
    char *created_id;
} Request;

const char *request_method(const Request *req);
/* As sent, still percent-encoded; the target includes the query, less the caller's credentials. */
const char *request_path(const Request *req);
const char *request_target(const Request *req);
/* Decoded. A request whose path or query holds a NUL or a broken escape never reaches a handler. */
const char *request_param(const Request *req, const char *name);
/* NULL if absent or empty. */
const char *request_query(const Request *req, const char *name);
bool request_query_int(const Request *req, const char *name, int64_t min, int64_t max, int64_t *out,
                       GError **error);
const char *request_header(Request *req, const char *lower_case_name);
/* Behind the gateway, the address that it saw. */
const char *request_client_ip(Request *req);
/* Whether Origin is absent or names the host that was asked. */
bool request_is_same_origin(Request *req);
const char *request_body(const Request *req, size_t *length);
/* The body as an object; an empty body counts as {}. */
const cJSON *request_json(Request *req, GError **error);

/* Frees `resource` when the request ends, however it ends, and returns it. */
void *request_own(Request *req, void *resource, GDestroyNotify release);

/* Waiting. Start an operation with the request as its data, and hand over its call, which is cancelled if the
 * client leaves. The operation's callback must begin with request_resume, which answers with `error` if there
 * is one and then returns false. request_await returns true, for a handler's `return`.
 *
 *   static void on_stopped(void *data, const GError *error)
 *   {
 *       if (request_resume(data, error))
 *           request_reply_empty(data, 204);
 *   } */
bool request_await(Request *req, Call *call);
bool request_resume(Request *req, const GError *error);
/* The call that it waits for, or NULL. */
Call *request_pending(const Request *req);
/* Wakes req->sandbox, keeps it awake until the request ends or request_let_sleep, and goes on with `next`. */
bool request_wake(Request *req, bool (*next)(Request *req, GError **error));
void request_let_sleep(Request *req);

/* Replies; each returns true, for a handler's `return`. request_reply_json takes `json`. */
void request_add_header(Request *req, const char *name, const char *value);
bool request_reply(Request *req, int status, const char *content_type, const char *body, size_t length);
bool request_reply_json(Request *req, int status, cJSON *json);
/* {"<key>": json} */
bool request_reply_wrapped(Request *req, int status, const char *key, cJSON *json);
bool request_reply_empty(Request *req, int status);
/* In the error format of the route's family. After a stream has begun, it cuts the stream short. */
void request_fail(Request *req, const GError *error);

/* As request_fail, with further fields (taken) beside `error`. */
void request_fail_with(Request *req, const GError *error, cJSON *fields);

/* Streams. `length` is -1 if unknown. A write always takes its bytes, and returns false when the writer
 * should wait for `on_drain`, which runs each time all that was written has been sent. */
void request_stream_begin(Request *req, int status, const char *content_type, int64_t length,
                          void (*on_drain)(Request *req));
bool request_stream_write(Request *req, const char *bytes, size_t length);
void request_stream_end(Request *req);

/* Server-sent events on such a stream, with a comment as heartbeat. `json` is one line of text. */
void request_sse_begin(Request *req, void (*on_drain)(Request *req));
bool request_sse_send(Request *req, int64_t id, const char *event, const char *json);
/* The first id that the client wants: `since`, else Last-Event-ID plus one, else *out as it is. */
bool request_sse_start_id(Request *req, int64_t *out, GError **error);

/* Answers 101, ends the request, and then hands over the connection with any bytes that came after the
 * request. `fd` is -1 if the client left. */
typedef void UpgradedFn(void *data, int fd, const char *early, size_t early_length);
void request_upgrade(Request *req, UpgradedFn *done, void *data);
