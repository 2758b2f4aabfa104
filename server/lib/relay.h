/* An HTTP/1.1 reverse proxy that knows nothing of what it serves.
 *
 * For each request it calls the owner's routing callback with an Exchange. The owner then answers, forwards,
 * or holds the request by doing neither yet; a held body stays in the client's socket. Bytes are passed on as
 * they come, with back-pressure both ways, so memory per connection is fixed.
 *
 * No function here calls back before it returns, and all may be called from a callback. */
#pragma once

#include "lib/relay_dial.h"

typedef struct Relay Relay;
/* One request and its response. */
typedef struct Exchange Exchange;

typedef struct {
    /* The exchange is valid during this call and, once relay_attach is called, until on_end. */
    void (*on_request)(void *data, Exchange *exchange, const Head *request);
    /* Over this, the longest idle connection makes way, or else the new one is closed. */
    unsigned max_connections;
    unsigned max_per_peer; /* 0 for no limit */
    double idle_s;         /* between requests */
    double head_s;         /* from a head's first byte to its last */
    double stall_s;        /* while a side does not read, or a request's body does not come */
    double silence_s;      /* while the upstream sends nothing */
} RelayOptions;

typedef struct {
    Address address;
    char ip[INET6_ADDRSTRLEN];
    bool loopback;
} RelayPeer;

typedef enum {
    RELAY_TO_UPSTREAM,
    RELAY_TO_CLIENT,
} RelayDirection;

/* The writers leave out the headers about length and connection, and the empty line. */
typedef struct {
    /* The request line and headers, Host included. Not called for CONNECT. */
    void (*write_request)(void *data, const Head *request, GString *out);
    /* The headers, of interim responses too. NULL copies them all. */
    void (*write_response)(void *data, const Head *response, GString *out);
    /* Forwarding failed before a response began; the request is held again. */
    void (*on_failure)(void *data, RelayFailure failure, const GError *error);
    /* The last call, however the exchange ended. */
    void (*on_end)(void *data);

    /* The rest are optional. */
    /* The request is about to be sent, unless this answers it. `tunnel_answer` may be NULL. */
    void (*on_connected)(void *data, const Head *tunnel_answer);
    /* After relay_mark_endless, body bytes without chunk framing; after an upgrade, all bytes. */
    void (*on_bytes)(void *data, RelayDirection direction, const char *bytes, size_t length);
    /* Appends to `out` what the client gets for these bytes of the response's body. A length of 0 marks the
     * end, by which it must have appended as many as it was given, unless relay_resize_response was called.
     * After an upgrade it gets all of the upstream's bytes. */
    void (*filter_response)(void *data, const char *bytes, size_t length, GString *out);
    /* The same for the request's body, which must grow by what relay_lengthen_request was told. */
    void (*filter_request)(void *data, const char *bytes, size_t length, GString *out);
    /* A response's head, an interim one too, is about to be passed on, unless this answers in its place. */
    void (*on_response)(void *data, const Head *response);
    /* Gets all that the client has sent into a CONNECT tunnel, which is held back until this returns true. */
    bool (*screen_tunnel)(void *data, const char *bytes, size_t length);
} RelayHandler;

/* `options` is copied. */
Relay *relay_new(const RelayOptions *options, void *data);
/* Ends every exchange. Not from a callback. */
void relay_free(Relay *relay);
/* An AcceptFn, with the relay as its data. */
void relay_accept(void *data, int fd, const Address *peer);
/* Closes each connection once its exchange is over, and calls `done` when none is left. */
Call *relay_drain(Relay *relay, DoneFn *done, void *data);

const Head *relay_request(const Exchange *exchange);
const RelayPeer *relay_peer(const Exchange *exchange);
/* Whether the client has closed its sending side, which a plain upstream is shown and may hang up at. */
bool relay_client_ended(const Exchange *exchange);

/* Needed before holding or forwarding. A second call replaces the first, which gets no on_end.
 */
void relay_attach(Exchange *exchange, const RelayHandler *handler, void *data);

/* Forwards a held request over an idle connection from `pool`, or returns false. Only requests that are safe
 * to repeat qualify, since the upstream may be closing that connection at this very moment. */
bool relay_reuse(Exchange *exchange, RelayPool *pool);
/* The same for any request. After RELAY_STALE its body is gone, and only its client can repeat it. */
bool relay_reuse_at_risk(Exchange *exchange, RelayPool *pool);
/* Forwards a held request over a new connection, which joins `pool` (may be NULL) afterwards. A CONNECT is
 * answered with 200 and becomes a tunnel to the target. A pool must outlive the exchanges that use it. */
void relay_forward(Exchange *exchange, const RelayTarget *target, RelayPool *pool);
/* Holds the request again. Only before on_connected. */
void relay_recall(Exchange *exchange);

/* Answers in the upstream's place, or aborts if a response has begun. `headers` is whole lines. */
void relay_reply(Exchange *exchange, int status, const char *headers, const char *body);
/* Accepts a held upgrade with no upstream, and drops what the client sends until relay_abort. */
void relay_park(Exchange *exchange, const char *headers);
void relay_abort(Exchange *exchange);

/* Before a request with a body is sent. */
void relay_lengthen_request(Exchange *exchange, size_t extra_bytes);
/* From on_response: the body's length will change. */
void relay_resize_response(Exchange *exchange);

/* From screen_tunnel: ends the exchange, and reads the tunnel's content as further requests. Takes `tls`, a
 * server's side that has not begun, or NULL for plain text. Those requests have `context`, which is released
 * with the connection. */
void relay_unwrap(Exchange *exchange, SSL *tls, void *context, GDestroyNotify release);
/* NULL for a request that did not come through a tunnel. */
void *relay_context(const Exchange *exchange);

/* Raises the limit on silence to a day. */
void relay_allow_silence(Exchange *exchange);
/* The same, for a response with no natural end: a drain cuts it as soon as it is quiet. */
void relay_mark_endless(Exchange *exchange);
