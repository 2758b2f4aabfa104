/* A request as server.c, request.c and reply.c share it. No other file sees h2o. */
#pragma once

#include "api/routes.h"

#include <h2o.h>

typedef struct {
    Request request;
    h2o_req_t *h2o;
    h2o_socket_t *socket;
    h2o_generator_t generator;
    const char *method;
    const char *path;
    const char *target;
    GPtrArray *params; /* name, value, name, value... */
    GPtrArray *query;  /* the same */
    cJSON *json;
    GArray *owned;
    Call *pending;
    Call *principal_watch;
    Hold *hold;
    HandlerFn *after_wake;
    ev_io client_watcher;
    ev_timer heartbeat;
    int64_t started_us;

    /* The reply. */
    GByteArray *unsent;
    GByteArray *sending;
    int64_t remaining; /* of the stated length; -1 without one */
    Call *flush;
    void (*on_drain)(Request *req);
    bool begun;
    bool head_sent;
    bool in_flight;
    bool ended;  /* nothing more will be written */
    bool broken; /* and the client must see that the reply is incomplete */
} Exchange;

static inline Exchange *exchange_of(const Request *req)
{
    return (Exchange *)req;
}

/* h2o's handler. */
int exchange_start(h2o_handler_t *handler, h2o_req_t *h2o);
/* The handler has nothing more to wait for or to keep awake. */
void exchange_release(Exchange *exchange);
/* Cuts the reply short. */
void exchange_break(Exchange *exchange);
/* How many requests have not begun their reply. */
int exchanges_waiting(void);
void exchange_begin_reply(Exchange *exchange);
