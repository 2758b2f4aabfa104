/* Shared by relay.c (connections and their clocks) and relay_exchange.c (one request and its response). */
#pragma once

#include "lib/relay.h"

struct Relay {
    RelayOptions options;
    void *data;
    GQueue idle; /* connections between requests, the longest idle first */
    GQueue busy;
    GHashTable *per_peer; /* connections by IP address */
    bool draining;
    Waiters drained;
};

typedef enum {
    PHASE_READING, /* a request's head */
    PHASE_HELD,
    PHASE_DIALLING,
    PHASE_CONNECTED, /* with nothing sent yet */
    PHASE_RELAYING,
    PHASE_TUNNEL,
    PHASE_PARKED,
    PHASE_FINISHED, /* the whole response is in the client's buffer */
    PHASE_CLOSING,
    PHASE_DEAD,
} Phase;

/* What is forgotten between requests. */
typedef struct {
    const RelayHandler *handler;
    void *data;
    RelayPool *pool;
    double began;
    bool reused;    /* the upstream connection came from the pool */
    bool no_reuse;  /* one has failed this request */
    bool heard;     /* the upstream has sent something */
    bool responded; /* the final response's head is on its way */
    bool chunking;  /* its body is sent in chunks */
    bool last;      /* the client's connection ends with this exchange */
    bool screened;  /* the client's bytes may enter the tunnel */
    bool resized;
    size_t extra_request_bytes;
    bool patient;
    bool endless;
} Progress;

/* A client's connection carries one exchange at a time, so one struct is both. */
struct Exchange {
    Relay *relay;
    GQueue *queue;
    GList link;
    RelayPeer peer;
    RelaySocket *client;
    RelaySocket *upstream;
    Call *dial;
    Message request;
    Message response;
    Progress now;
    void *context;
    GDestroyNotify release_context;
    Phase phase;
    double since; /* the phase began, or the first byte of a head came */
    ev_timer timer;
    double timer_at;
    bool running;
    bool again;
};

/* Enters a phase and has its step run soon. */
void connection_enter(Exchange *exchange, Phase phase);
/* A RelaySocket's on_change. */
void connection_run(void *data);

/* The step for the phases from PHASE_HELD to PHASE_PARKED. */
void exchange_step(Exchange *exchange);
void exchange_time_out(Exchange *exchange);
/* Lets go of the upstream and tells the handler. */
void exchange_end(Exchange *exchange);
/* Answers a request that is at fault, and closes the connection. */
void exchange_refuse(Exchange *exchange, int status, const char *cause);
