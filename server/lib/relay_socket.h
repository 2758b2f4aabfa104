/* The relay's sockets, plain or TLS, and pools of idle ones.
 *
 * Unlike a Stream, a socket keeps what it has read until its owner takes it, and writes only when told to: a
 * head and its body leave in one system call, and a request can wait unread. */
#pragma once

#include "lib/base.h"

#include <openssl/types.h>

/* Reading stops while `in` holds this much, and owners add nothing to an `out` that does. */
#define SOCKET_BUFFER_BYTES (48 * KIB)

typedef struct RelaySocket {
    GString *in;
    GString *out;
    bool ended;       /* nothing more will be read */
    bool reset;       /* because of an error */
    bool unwritable;  /* `out` is dropped from now on; what the peer sent before can still be read */
    double active_at; /* when bytes last moved */
    /* Runs after any of the above changed by itself. It may free the socket. */
    void (*on_change)(void *data);
    void *data;
    /* This many of the next bytes go to `to` inside the kernel, in place of `in`, which must be empty. Both
     * sockets are plain. */
    struct {
        struct RelaySocket *to;
        uint64_t left;
        uint64_t moved;
    } bypass;

    SSL *tls;
    ev_io reader;
    ev_io writer;
    bool shut;
    GList link;
    struct RelayPool *pool;
} RelaySocket;

/* Takes `fd`, which is connected, and `tls`, which is NULL or has finished its handshake. */
RelaySocket *relay_socket_new(int fd, SSL *tls, void (*on_change)(void *data), void *data);
void relay_socket_free(RelaySocket *socket);

/* Takes `tls`, a server's side, whose handshake begins with what is in `in`. Reading carries it on. */
void relay_socket_accept_tls(RelaySocket *socket, SSL *tls);

/* Writes what the kernel takes of `out` and resumes reading if `in` has room. Call it after using either. */
void relay_socket_flush(RelaySocket *socket);
/* Half-closes, if `out` is empty. */
void relay_socket_shutdown(RelaySocket *socket);
/* Gives back the memory of large, empty buffers. */
void relay_socket_trim(RelaySocket *socket);
/* Has the kernel find out when a silent peer is gone. */
void relay_socket_probe(RelaySocket *socket);

static inline bool relay_socket_has_room(const RelaySocket *socket)
{
    return socket->out->len < SOCKET_BUFFER_BYTES;
}

/* Idle connections to one upstream. Zero-initialise it, and clear it before it goes away. */
typedef struct RelayPool {
    GQueue idle;
    ev_timer expiry;
    int64_t second; /* in which */
    int closed;     /* this many were closed */
} RelayPool;

void relay_pool_put(RelayPool *pool, RelaySocket *socket);
/* The most recently used, or NULL. Set its callback. */
RelaySocket *relay_pool_take(RelayPool *pool);
/* Closes the least recently used, if there is one. */
void relay_pool_shrink(RelayPool *pool);
void relay_pool_clear(RelayPool *pool);
