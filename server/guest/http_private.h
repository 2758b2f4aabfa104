/* Shared by the HTTP server's own files. */
#pragma once

#include "guest/http.h"

typedef struct Connection Connection;

struct Request {
    Connection *connection;
    Stream *stream; /* the connection's */
    bool keep_alive;
    bool upgrade;

    GHashTable *headers; /* by lower-case name */
    GHashTable *params;
    GHashTable *query;
    GBytes *body;
    cJSON *json;

    GString *reply_headers;
    bool streaming;
    ev_timer heartbeat;

    Call *held;
    void (*on_close)(void *data);
    void *close_data;
    void (*on_drain)(void *data);
    void *drain_data;
};

Request *request_new(Connection *connection, Stream *stream);
void request_free(Request *req);
/* Fills in the parameters and the query. */
const Route *request_route(Request *req, const Route *const *tables, const char *method, const char *target,
                           GError **error);

/* Each of these frees the request. connection_finish goes on to the next one once the reply is written. */
void connection_finish(Connection *connection);
void connection_finish_with_file(Connection *connection, int fd, int64_t offset, int64_t length);
void connection_free(Connection *connection);
Stream *connection_detach(Connection *connection, GBytes **early);
