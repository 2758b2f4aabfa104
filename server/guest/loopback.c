#include "guest/loopback.h"

#include "lib/net.h"

#define MIN_RETRY_S 0.002
#define MAX_RETRY_S 3.0
#define RETRY_SHARE 0.01

/* Only a server on the wildcard address answers at the first. */
static const char *const ADDRESSES[] = {"127.0.0.2", "127.0.0.1", "::1"};

typedef struct {
    Call call;
    int port;
    size_t tried;
    ev_io connecting;
    Call *giving_up;
    LoopbackFn *done;
    void *data;
} Dial;

static void dial_free(Call *call)
{
    Dial *dial = (Dial *)call;

    if (ev_is_active(&dial->connecting)) {
        ev_io_stop(EV_DEFAULT, &dial->connecting);
        close(dial->connecting.fd);
    }
    g_clear_pointer(&dial->giving_up, call_cancel);
    g_free(dial);
}

static void finish(Dial *dial, int fd)
{
    Dial last = *dial;

    dial_free(&dial->call);
    last.done(last.data, fd, last.tried == 1);
}

static void on_given_up(void *data, const GError *error)
{
    Dial *dial = data;

    dial->giving_up = NULL;
    finish(dial, -1);
}

static void try_next(Dial *dial)
{
    while (dial->tried < G_N_ELEMENTS(ADDRESSES)) {
        Address address;

        address_from_ip(ADDRESSES[dial->tried++], dial->port, &address);

        int fd = net_connect(&address, NULL);
        if (fd >= 0) {
            ev_io_set(&dial->connecting, fd, EV_WRITE);
            ev_io_start(EV_DEFAULT, &dial->connecting);
            return;
        }
    }
    dial->giving_up = call_later(NULL, on_given_up, dial);
}

/* A socket that is given the very port it dials connects to itself. */
static bool has_peer(int fd)
{
    Address own = {0};
    Address peer = {0};

    return getpeername(fd, &peer.any, &(socklen_t){sizeof peer}) == 0 &&
           getsockname(fd, &own.any, &(socklen_t){sizeof own}) == 0 &&
           address_port(&own) != address_port(&peer);
}

static void on_connect_over(struct ev_loop *loop, ev_io *watcher, int events)
{
    ev_io_stop(loop, watcher);
    if (has_peer(watcher->fd)) {
        finish(watcher->data, watcher->fd);
        return;
    }
    close(watcher->fd);
    try_next(watcher->data);
}

Call *loopback_dial(int port, LoopbackFn *done, void *data)
{
    Dial *dial = g_new(Dial, 1);

    *dial = (Dial){.call.cancel = dial_free, .port = port, .done = done, .data = data};
    ev_init(&dial->connecting, on_connect_over);
    dial->connecting.data = dial;
    try_next(dial);
    return &dial->call;
}

double loopback_retry_delay_s(ev_tstamp since)
{
    return CLAMP((ev_now(EV_DEFAULT) - since) * RETRY_SHARE, MIN_RETRY_S, MAX_RETRY_S);
}
