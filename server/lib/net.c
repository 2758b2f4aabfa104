#include "lib/net.h"

#include <arpa/inet.h>
#include <errno.h>
#include <linux/filter.h>
#include <netinet/tcp.h>
#include <string.h>

#define ACCEPTS_PER_TURN 64
#define ACCEPT_BACKOFF_S 0.1
#define MAPPED_PREFIX_BITS 96

struct Listener {
    ev_io watcher;
    ev_timer backoff;
    AcceptFn *on_accept;
    void *data;
};

/* The documentation ranges are missing on purpose: no network uses them, so tests can. 168.63.129.16 is the
 * one metadata service (Azure's) at a public address. */
const char *const NON_PUBLIC_IPV4[] = {
    "0.0.0.0/8",     "10.0.0.0/8",   "100.64.0.0/10",  "127.0.0.0/8",   "168.63.129.16/32", "169.254.0.0/16",
    "172.16.0.0/12", "192.0.0.0/24", "192.168.0.0/16", "198.18.0.0/15", "224.0.0.0/3",      NULL,
};

bool address_from_ip(const char *ip, int port, Address *out)
{
    memset(out, 0, sizeof *out);
    out->v4.sin_port = htons((uint16_t)port);
    out->any.sa_family = strchr(ip, ':') ? AF_INET6 : AF_INET;
    return out->any.sa_family == AF_INET ? inet_pton(AF_INET, ip, &out->v4.sin_addr) == 1
                                         : inet_pton(AF_INET6, ip, &out->v6.sin6_addr) == 1;
}

bool address_parse(const char *text, Address *out, GError **error)
{
    if (g_str_has_prefix(text, "unix:")) {
        *out = (Address){.local.sun_family = AF_UNIX};
        if (g_strlcpy(out->local.sun_path, text + 5, sizeof out->local.sun_path) >=
            sizeof out->local.sun_path)
            return FAIL(error, ERROR_INVALID, "the socket path '%s' is too long", text + 5);
        return true;
    }

    const char *colon = strrchr(text, ':');
    uint64_t port = 0;
    if (!colon || !g_ascii_string_to_unsigned(colon + 1, 10, 0, UINT16_MAX, &port, NULL))
        return FAIL(error, ERROR_INVALID, "'%s' must be an address and a port, such as 127.0.0.1:9090", text);

    size_t bracket = text[0] == '[' && colon[-1] == ']';
    g_autofree char *host = g_strndup(text + bracket, (size_t)(colon - text) - 2 * bracket);
    const char *ip = !*host ? "0.0.0.0" : str_equal(host, "localhost") ? "127.0.0.1" : host;
    if (!address_from_ip(ip, (int)port, out))
        return FAIL(error, ERROR_INVALID, "'%s' is not an IP address", host);
    return true;
}

const char *address_ip(const Address *address, char buffer[INET6_ADDRSTRLEN])
{
    const void *bytes =
        address->any.sa_family == AF_INET ? (const void *)&address->v4.sin_addr : &address->v6.sin6_addr;

    return inet_ntop(address->any.sa_family, bytes, buffer, INET6_ADDRSTRLEN) ? buffer : "";
}

int address_port(const Address *address)
{
    return ntohs(address->v4.sin_port);
}

static socklen_t address_size(const Address *address)
{
    return address->any.sa_family == AF_UNIX ? sizeof address->local : sizeof address->v6;
}

static struct in6_addr as_ipv6(const Address *address)
{
    if (address->any.sa_family == AF_INET6)
        return address->v6.sin6_addr;
    return (struct in6_addr){.s6_addr32 = {0, 0, htonl(0xffff), address->v4.sin_addr.s_addr}};
}

static bool range_parse(const char *range, struct in6_addr *base, uint64_t *bits)
{
    const char *slash = strchr(range, '/');
    g_autofree char *ip = g_strndup(range, strcspn(range, "/"));
    Address address;

    if (!address_from_ip(ip, 0, &address))
        return false;

    uint64_t offset = address.any.sa_family == AF_INET ? MAPPED_PREFIX_BITS : 0;
    *bits = 128 - offset;
    if (slash && !g_ascii_string_to_unsigned(slash + 1, 10, 0, 128 - offset, bits, NULL))
        return false;
    *bits += offset;
    *base = as_ipv6(&address);
    return true;
}

bool range_is_valid(const char *range)
{
    return range_parse(range, &(struct in6_addr){0}, &(uint64_t){0});
}

bool address_in_ranges(const Address *address, const char *const *ranges)
{
    if (address->any.sa_family == AF_UNIX)
        return false;

    struct in6_addr ip = as_ipv6(address);
    for (; *ranges; ranges++) {
        struct in6_addr base;
        uint64_t bits = 0;

        if (range_parse(*ranges, &base, &bits) && memcmp(&ip, &base, bits / 8) == 0 &&
            (bits % 8 == 0 || (ip.s6_addr[bits / 8] ^ base.s6_addr[bits / 8]) >> (8 - bits % 8) == 0))
            return true;
    }
    return false;
}

bool address_is_loopback(const Address *address)
{
    return address_in_ranges(address, (const char *[]){"127.0.0.0/8", "::1", NULL});
}

bool address_is_public(const Address *address)
{
    if (address_in_ranges(address, (const char *[]){"0.0.0.0/0", NULL}))
        return !address_in_ranges(address, NON_PUBLIC_IPV4);
    /* Global unicast, without Teredo and 6to4, which can wrap any IPv4 address. */
    return address_in_ranges(address, (const char *[]){"2000::/3", NULL}) &&
           !address_in_ranges(address, (const char *[]){"2001::/32", "2002::/16", NULL});
}

static void enable(int fd, int level, int option)
{
    setsockopt(fd, level, option, &(int){1}, sizeof(int));
}

static int socket_new(const Address *address)
{
    int fd = socket(address->any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

    /* Accepted sockets inherit this. */
    if (fd >= 0 && address->any.sa_family != AF_UNIX)
        enable(fd, IPPROTO_TCP, TCP_NODELAY);
    return fd;
}

void net_drop_queued_error(int fd)
{
    int domain = AF_UNIX;

    /* A Unix socket would take this for a plain read. */
    getsockopt(fd, SOL_SOCKET, SO_DOMAIN, &domain, &(socklen_t){sizeof domain});
    if (domain != AF_UNIX)
        (void)recvmsg(fd, &(struct msghdr){0}, MSG_ERRQUEUE);
}

void net_detect_loss(int fd)
{
    setsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
    setsockopt(fd, IPPROTO_TCP, TCP_KEEPIDLE, &(int){5}, sizeof(int));
    setsockopt(fd, IPPROTO_TCP, TCP_KEEPINTVL, &(int){2}, sizeof(int));
    setsockopt(fd, IPPROTO_TCP, TCP_USER_TIMEOUT, &(int){20000}, sizeof(int));
}

int net_connect(const Address *address, GError **error)
{
    int fd = socket_new(address);

    if (fd >= 0 && (connect(fd, &address->any, address_size(address)) == 0 || errno == EINPROGRESS))
        return fd;

    int number = errno;
    error_set(error, ERROR_UNAVAILABLE, "connect: %s", g_strerror(number));
    fd_clear(&fd);
    errno = number;
    return -1;
}

static void on_backoff_over(struct ev_loop *loop, ev_timer *timer, int events)
{
    ev_io_start(loop, &((Listener *)timer->data)->watcher);
}

static void on_acceptable(struct ev_loop *loop, ev_io *watcher, int events)
{
    Listener *listener = watcher->data;

    for (int i = 0; i < ACCEPTS_PER_TURN; i++) {
        Address peer = {0};
        int fd = accept4(watcher->fd, &peer.any, &(socklen_t){sizeof peer}, SOCK_NONBLOCK | SOCK_CLOEXEC);

        if (fd >= 0) {
            listener->on_accept(listener->data, fd, &peer);
            continue;
        }
        if (errno == EMFILE || errno == ENFILE || errno == ENOMEM || errno == ENOBUFS) {
            ev_io_stop(loop, watcher);
            ev_timer_set(&listener->backoff, ACCEPT_BACKOFF_S, 0);
            ev_timer_start(loop, &listener->backoff);
        }
        return;
    }
}

/* The kernel numbers a port's listeners by age, and shares connections out if none has this number. */
static void steer(int fd, unsigned listener)
{
    struct sock_filter choice = BPF_STMT(BPF_RET | BPF_K, listener);

    setsockopt(fd, SOL_SOCKET, SO_ATTACH_REUSEPORT_CBPF, &(struct sock_fprog){1, &choice},
               sizeof(struct sock_fprog));
}

void listener_yield(Listener *listener)
{
    steer(listener_fd(listener), 1);
}

Listener *listener_new(const Address *address, ListenFlags flags, AcceptFn *on_accept, void *data,
                       GError **error)
{
    bool local = address->any.sa_family == AF_UNIX;
    autoclose int fd = socket_new(address);

    if (fd >= 0) {
        enable(fd, SOL_SOCKET, SO_REUSEADDR);
        if (flags & LISTEN_SHARED)
            enable(fd, SOL_SOCKET, SO_REUSEPORT);
        if (flags & LISTEN_FREEBIND)
            enable(fd, IPPROTO_IP, IP_FREEBIND);
        if (local)
            unlink(address->local.sun_path);
    }
    if (fd < 0 || bind(fd, &address->any, address_size(address)) != 0 || listen(fd, SOMAXCONN) != 0) {
        if (local)
            error_set_errno(error, "listen on %s", address->local.sun_path);
        else
            error_set_errno(error, "listen on %s port %d", address_ip(address, (char[INET6_ADDRSTRLEN]){0}),
                            address_port(address));
        return NULL;
    }
    if (flags & LISTEN_SHARED)
        steer(fd, 0);

    Listener *listener = g_new(Listener, 1);
    int listening = fd_steal(&fd);

    *listener = (Listener){.on_accept = on_accept, .data = data};
    ev_io_init(&listener->watcher, on_acceptable, listening, EV_READ);
    ev_timer_init(&listener->backoff, on_backoff_over, 0, 0);
    listener->watcher.data = listener->backoff.data = listener;
    ev_io_start(EV_DEFAULT, &listener->watcher);
    return listener;
}

void listener_free(Listener *listener)
{
    ev_io_stop(EV_DEFAULT, &listener->watcher);
    ev_timer_stop(EV_DEFAULT, &listener->backoff);
    close(listener->watcher.fd);
    g_free(listener);
}

int listener_fd(const Listener *listener)
{
    return listener->watcher.fd;
}
