#include "cli/connection.h"

#include <errno.h>
#include <glib-unix.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#define CONNECT_TIMEOUT_S 10
#define READ_BYTES (256 * KIB)
#define MAX_OTHERS 3

static int dial(const char *host, int port, GError **error)
{
    g_autofree char *service = g_strdup_printf("%d", port);
    struct addrinfo *found = NULL;
    int fd = -1;
    int cause = 0;

    /* Browsers and curl take such a name for this host without asking; the C library does not. */
    int status =
        getaddrinfo(g_str_has_suffix(host, ".localhost") ? "localhost" : host, service,
                    &(struct addrinfo){.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV}, &found);
    if (status != 0) {
        error_set(error, ERROR_UNAVAILABLE, "cannot reach the server at %s: %s", host, gai_strerror(status));
        return -1;
    }
    for (const struct addrinfo *address = found; address && fd < 0; address = address->ai_next) {
        struct timeval timeout = {.tv_sec = CONNECT_TIMEOUT_S};

        fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
        setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
        setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
        if (connect(fd, address->ai_addr, address->ai_addrlen) != 0) {
            cause = errno == EINPROGRESS ? ETIMEDOUT : errno;
            fd_clear(&fd);
        }
    }
    freeaddrinfo(found);
    if (fd < 0)
        error_set(error, ERROR_UNAVAILABLE, "cannot reach the server at %s:%d: %s", host, port,
                  g_strerror(cause));
    return fd;
}

/* OpenSSL knows only where the distribution that built it keeps the authorities. */
static void trust_host_authorities(SSL_CTX *context)
{
    static const char *const BUNDLES[] = {"/etc/ssl/certs/ca-certificates.crt",
                                          "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem",
                                          "/etc/ssl/cert.pem"};

    for (size_t i = 0; !getenv("SSL_CERT_FILE") && !getenv("SSL_CERT_DIR") && i < G_N_ELEMENTS(BUNDLES); i++)
        if (SSL_CTX_load_verify_file(context, BUNDLES[i]))
            return;
    SSL_CTX_set_default_verify_paths(context);
}

static SSL *shake_hands(int fd, const char *host)
{
    OPENSSL_init_ssl(OPENSSL_INIT_NO_LOAD_CONFIG, NULL); /* the host's may be for another version */

    SSL_CTX *context = SSL_CTX_new(TLS_client_method());
    SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
    SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
    trust_host_authorities(context);
    ERR_clear_error();

    SSL *tls = SSL_new(context);
    SSL_CTX_free(context);
    SSL_set_fd(tls, fd);
    if (!X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(tls), host)) {
        SSL_set_tlsext_host_name(tls, host);
        SSL_set1_host(tls, host);
    }
    if (SSL_connect(tls) == 1)
        return tls;
    if (SSL_get_verify_result(tls) != X509_V_OK)
        die("the certificate of %s is refused: %s", host,
            X509_verify_cert_error_string(SSL_get_verify_result(tls)));
    die("no TLS with %s: %s", host, ERR_reason_error_string(ERR_get_error()) ?: "it did not answer");
}

Connection *connection_open(const char *host, int port, bool use_tls, GError **error)
{
    int fd = dial(host, port, error);

    if (fd < 0)
        return NULL;

    Connection *connection = g_new(Connection, 1);
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    setsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
    setsockopt(fd, IPPROTO_TCP, TCP_KEEPIDLE, &(int){30}, sizeof(int));
    setsockopt(fd, IPPROTO_TCP, TCP_KEEPINTVL, &(int){10}, sizeof(int));
    *connection = (Connection){.fd = fd,
                               .tls = use_tls ? shake_hands(fd, host) : NULL,
                               .in = g_string_new(NULL),
                               .out = g_string_new(NULL)};
    g_unix_set_fd_nonblocking(fd, true, NULL);
    return connection;
}

void connection_free(Connection *connection)
{
    SSL_free(connection->tls);
    close(connection->fd);
    g_string_free(connection->in, true);
    g_string_free(connection->out, true);
    g_free(connection);
}

static bool must_wait(const Connection *connection, ssize_t result)
{
    if (!connection->tls)
        return result < 0 && (errno == EAGAIN || errno == EINTR);

    int cause = SSL_get_error(connection->tls, (int)result);
    return cause == SSL_ERROR_WANT_READ || cause == SSL_ERROR_WANT_WRITE;
}

void connection_flush(Connection *connection)
{
    GString *out = connection->out;
    size_t sent = 0;

    while (sent < out->len) {
        ssize_t length = connection->tls ? SSL_write(connection->tls, out->str + sent, (int)(out->len - sent))
                                         : write(connection->fd, out->str + sent, out->len - sent);

        if (length <= 0 && must_wait(connection, length))
            break;
        /* After a failure, what the server said before it hung up can still be read. */
        sent = length > 0 ? sent + (size_t)length : out->len;
    }
    g_string_erase(out, 0, (gssize)sent);
}

/* The buffer holds a whole TLS record, so OpenSSL keeps nothing back that poll would not see. */
static void receive(Connection *connection)
{
    static char bytes[READ_BYTES];
    ssize_t length = connection->tls ? SSL_read(connection->tls, bytes, sizeof bytes)
                                     : read(connection->fd, bytes, sizeof bytes);

    if (length > 0)
        g_string_append_len(connection->in, bytes, length);
    else
        connection->ended = !must_wait(connection, length);
}

void connection_wait(Connection *connection, struct pollfd *others, size_t count)
{
    struct pollfd all[1 + MAX_OTHERS] = {{.fd = connection->fd, .events = POLLIN}};

    g_assert(count <= MAX_OTHERS);
    if (connection->out->len)
        all[0].events |= POLLOUT;
    for (size_t i = 0; i < count; i++)
        all[1 + i] = (struct pollfd){.fd = others[i].fd, .events = others[i].events};
    poll(all, 1 + count, -1);
    for (size_t i = 0; i < count; i++)
        others[i].revents = all[1 + i].revents;
    if (all[0].revents & POLLOUT)
        connection_flush(connection);
    if (all[0].revents & ~POLLOUT)
        receive(connection);
}
