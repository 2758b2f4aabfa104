#include "lib/relay_socket.h"

#include "lib/net.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/socket.h>

#define KEPT_BUFFER_BYTES (8 * KIB)
#define BYPASS_BYTES (256 * KIB)
#define PROBE_AFTER_S 60
#define PROBE_INTERVAL_S 10
#define POOL_MAX_IDLE 256
/* Well under the 5 s after which Node and uvicorn close an idle connection. */
#define POOL_IDLE_S 2.0
#define POOL_POLITE_CLOSES_PER_S 100

/* An SSL_read or SSL_write result, as recv or send would give it. */
static ssize_t tls_result(SSL *tls, int result)
{
    int code = SSL_get_error(tls, result);

    if (result > 0)
        return result;
    ERR_clear_error();
    errno = code == SSL_ERROR_WANT_READ || code == SSL_ERROR_WANT_WRITE ? EAGAIN : EPROTO;
    return code == SSL_ERROR_ZERO_RETURN ? 0 : -1;
}

static ssize_t receive(RelaySocket *socket)
{
    /* Larger than a TLS record, so OpenSSL keeps back nothing that epoll would not tell of. */
    static char scratch[SOCKET_BUFFER_BYTES];
    ssize_t count = socket->tls ? tls_result(socket->tls, SSL_read(socket->tls, scratch, sizeof scratch))
                                : recv(socket->reader.fd, scratch, sizeof scratch, 0);

    if (count > 0)
        g_string_append_len(socket->in, scratch, count);
    return count;
}

/* All sockets share one pipe, so what the other does not take at once moves on to its `out`. */
static ssize_t bypass(RelaySocket *socket)
{
    static int ends[2] = {-1, -1};
    RelaySocket *to = socket->bypass.to;

    if (ends[0] < 0) {
        if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0)
            return receive(socket);
        fcntl(ends[0], F_SETPIPE_SZ, (int)BYPASS_BYTES);
    }

    ssize_t count = splice(socket->reader.fd, NULL, ends[1], NULL, MIN(socket->bypass.left, BYPASS_BYTES), 0);
    /* splice stops for good at an urgent byte, which recv skips. */
    if (count <= 0)
        return receive(socket);

    ssize_t sent = splice(ends[0], NULL, to->writer.fd, NULL, (size_t)count, 0);
    ssize_t rest = count - MAX(sent, 0);
    g_string_set_size(to->out, (size_t)rest);
    if (rest && read(ends[0], to->out->str, (size_t)rest) != rest)
        g_assert_not_reached();
    to->active_at = ev_now(EV_DEFAULT);
    socket->bypass.left -= (uint64_t)count;
    socket->bypass.moved += (uint64_t)count;
    return count;
}

static void on_readable(struct ev_loop *loop, ev_io *watcher, int events)
{
    RelaySocket *socket = watcher->data;
    ssize_t count = socket->bypass.left && !socket->bypass.to->out->len ? bypass(socket) : receive(socket);

    if (count < 0 && (errno == EAGAIN || errno == EINTR)) {
        net_drop_queued_error(watcher->fd);
        return;
    }
    socket->ended = count <= 0;
    socket->reset = count < 0;
    socket->active_at = ev_now(loop);
    socket->on_change(socket->data);
}

static void on_writable(struct ev_loop *loop, ev_io *watcher, int events)
{
    RelaySocket *socket = watcher->data;

    ev_io_stop(loop, watcher);
    relay_socket_flush(socket);
    socket->on_change(socket->data);
}

static void watch(ev_io *watcher, bool wanted)
{
    if (wanted && !ev_is_active(watcher))
        ev_io_start(EV_DEFAULT, watcher);
    else if (!wanted && ev_is_active(watcher))
        ev_io_stop(EV_DEFAULT, watcher);
}

void relay_socket_flush(RelaySocket *socket)
{
    GString *out = socket->out;

    if (out->len && !socket->unwritable && !ev_is_active(&socket->writer)) {
        ssize_t count = socket->tls ? tls_result(socket->tls, SSL_write(socket->tls, out->str, (int)out->len))
                                    : send(socket->writer.fd, out->str, out->len, MSG_NOSIGNAL);

        if (count > 0) {
            g_string_erase(out, 0, count);
            socket->active_at = ev_now(EV_DEFAULT);
        } else if (count == 0 || (errno != EAGAIN && errno != EINTR)) {
            socket->unwritable = true;
        }
    }
    if (socket->unwritable)
        g_string_truncate(out, 0);
    watch(&socket->writer, out->len);
    watch(&socket->reader, !socket->ended && (socket->bypass.left ? !socket->bypass.to->out->len
                                                                  : socket->in->len < SOCKET_BUFFER_BYTES));
}

RelaySocket *relay_socket_new(int fd, SSL *tls, void (*on_change)(void *data), void *data)
{
    RelaySocket *socket = g_new(RelaySocket, 1);

    *socket = (RelaySocket){.in = g_string_new(NULL),
                            .out = g_string_new(NULL),
                            .active_at = ev_now(EV_DEFAULT),
                            .on_change = on_change,
                            .data = data,
                            .tls = tls,
                            .link.data = socket};
    ev_io_init(&socket->reader, on_readable, fd, EV_READ);
    ev_io_init(&socket->writer, on_writable, fd, EV_WRITE);
    socket->reader.data = socket->writer.data = socket;
    ev_io_start(EV_DEFAULT, &socket->reader);
    return socket;
}

void relay_socket_accept_tls(RelaySocket *socket, SSL *tls)
{
    BIO *early = BIO_new(BIO_s_mem());

    BIO_write(early, socket->in->str, (int)socket->in->len);
    g_string_truncate(socket->in, 0);
    SSL_set_bio(tls, early, BIO_new_socket(socket->writer.fd, BIO_NOCLOSE));
    socket->tls = tls;
    socket->ended = socket->reset = SSL_get_error(tls, SSL_accept(tls)) != SSL_ERROR_WANT_READ;
    ERR_clear_error();
    SSL_set0_rbio(tls, BIO_new_socket(socket->reader.fd, BIO_NOCLOSE));
}

void relay_socket_free(RelaySocket *socket)
{
    ev_io_stop(EV_DEFAULT, &socket->reader);
    ev_io_stop(EV_DEFAULT, &socket->writer);
    SSL_free(socket->tls);
    close(socket->reader.fd);
    g_string_free(socket->in, true);
    g_string_free(socket->out, true);
    g_free(socket);
}

void relay_socket_shutdown(RelaySocket *socket)
{
    if (socket->shut || socket->out->len)
        return;
    socket->shut = true;
    if (socket->tls && !socket->reset && !socket->unwritable && SSL_shutdown(socket->tls) < 0)
        ERR_clear_error();
    shutdown(socket->writer.fd, SHUT_WR);
}

static void trim(GString **buffer)
{
    if (!(*buffer)->len && (*buffer)->allocated_len > KEPT_BUFFER_BYTES) {
        g_string_free(*buffer, true);
        *buffer = g_string_new(NULL);
    }
}

void relay_socket_trim(RelaySocket *socket)
{
    trim(&socket->in);
    trim(&socket->out);
}

void relay_socket_probe(RelaySocket *socket)
{
    int fd = socket->reader.fd;

    setsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
    setsockopt(fd, IPPROTO_TCP, TCP_KEEPIDLE, &(int){PROBE_AFTER_S}, sizeof(int));
    setsockopt(fd, IPPROTO_TCP, TCP_KEEPINTVL, &(int){PROBE_INTERVAL_S}, sizeof(int));
}

/* An idle upstream has nothing to say: it has closed, or sent what the next request must not get. */
static void on_idle_change(void *data)
{
    RelaySocket *socket = data;

    g_queue_unlink(&socket->pool->idle, &socket->link);
    relay_socket_free(socket);
}

void relay_pool_shrink(RelayPool *pool)
{
    RelaySocket *oldest = g_queue_peek_head(&pool->idle);
    int64_t second = (int64_t)ev_now(EV_DEFAULT);

    if (!oldest)
        return;
    /* A polite close takes up a local port for a minute, and at a high rate they would run out. */
    pool->closed = second == pool->second ? pool->closed + 1 : 1;
    pool->second = second;
    if (pool->closed > POOL_POLITE_CLOSES_PER_S)
        setsockopt(oldest->reader.fd, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = 1},
                   sizeof(struct linger));
    on_idle_change(oldest);
}

static void on_pool_expiry(struct ev_loop *loop, ev_timer *timer, int events)
{
    RelayPool *pool = timer->data;

    for (RelaySocket *oldest;
         (oldest = g_queue_peek_head(&pool->idle)) && oldest->active_at + POOL_IDLE_S <= ev_now(loop);)
        relay_pool_shrink(pool);
    if (!pool->idle.length)
        ev_timer_stop(loop, timer);
}

void relay_pool_put(RelayPool *pool, RelaySocket *socket)
{
    if (pool->idle.length >= POOL_MAX_IDLE)
        relay_pool_shrink(pool);
    socket->pool = pool;
    socket->on_change = on_idle_change;
    socket->data = socket;
    relay_socket_trim(socket);
    relay_socket_flush(socket);
    g_queue_push_tail_link(&pool->idle, &socket->link);
    if (!ev_is_active(&pool->expiry)) {
        ev_timer_init(&pool->expiry, on_pool_expiry, POOL_IDLE_S, POOL_IDLE_S / 4);
        pool->expiry.data = pool;
        ev_timer_start(EV_DEFAULT, &pool->expiry);
    }
}

RelaySocket *relay_pool_take(RelayPool *pool)
{
    /* One that is readable in this turn of the loop is about to be dropped. */
    for (RelaySocket *socket; (socket = g_queue_peek_tail(&pool->idle)); on_idle_change(socket)) {
        if (!ev_is_pending(&socket->reader)) {
            g_queue_unlink(&pool->idle, &socket->link);
            return socket;
        }
    }
    return NULL;
}

void relay_pool_clear(RelayPool *pool)
{
    while (pool->idle.length)
        relay_pool_shrink(pool);
    ev_timer_stop(EV_DEFAULT, &pool->expiry);
}
