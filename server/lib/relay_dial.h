/* Opens the relay's connection to an upstream: resolve, check, connect, then TLS or a tunnel. */
#pragma once

#include "lib/call.h"
#include "lib/net.h"
#include "lib/relay_message.h"
#include "lib/relay_socket.h"

typedef struct {
    Address address;  /* or, instead, */
    const char *host; /* a name or IP address to resolve, */
    int port;
    bool tls; /* and to verify the certificate for */
    /* Asked about each address that `host` resolves to. May be NULL. */
    bool (*allow_address)(const Address *address);
    /* Who chose `host`, or NULL. Each may keep only a few of the resolver's threads busy. */
    const void *owner;
    /* A request sent first; after its 101 the connection leads to the upstream itself. May be NULL. */
    const char *tunnel_request;
    double timeout_s; /* for each address, TLS included */
} RelayTarget;

typedef enum {
    /* The upstream has not had the request, which can be forwarded again. */
    RELAY_REFUSED,
    RELAY_UNREACHABLE,
    RELAY_FORBIDDEN, /* by allow_address */
    RELAY_DECLINED,  /* by the tunnel; the error is the one in its /v1 error body */
    RELAY_STALE,     /* a pooled connection ended with no answer */
    /* It may have. */
    RELAY_BROKEN,
    RELAY_TIMEOUT,
} RelayFailure;

typedef struct {
    RelaySocket *socket;       /* the callback takes it and sets its on_change; NULL after a failure */
    const Head *tunnel_answer; /* or NULL */
    RelayFailure failure;
} Dialled;

typedef void DialFn(void *data, const Dialled *result, const GError *error);

/* The target is copied. */
Call *relay_dial(const RelayTarget *target, DialFn *done, void *data);
