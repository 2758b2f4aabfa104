/* A connection to the server, plain or TLS. It does without libcurl, which takes longer to load than a
 * command takes to run. */
#pragma once

#include "cli/ui.h"

#include <openssl/types.h>
#include <poll.h>

typedef struct {
    int fd;
    SSL *tls;
    GString *in; /* the owner removes what it has used */
    GString *out;
    bool ended;
} Connection;

Connection *connection_open(const char *host, int port, bool use_tls, GError **error);
void connection_free(Connection *connection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Connection, connection_free)

/* Writes what the kernel takes of `out`. */
void connection_flush(Connection *connection);
/* Waits until bytes have moved or one of at most three other descriptors is ready. */
void connection_wait(Connection *connection, struct pollfd *others, size_t count);
