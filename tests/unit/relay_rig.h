/* A relay between sockets that the test holds both far ends of. Waiting for anything turns the loop. */
#pragma once

#include "lib/relay.h"

#include "unit.h"

#include <errno.h>
#include <poll.h>

#define RIG_DEADLINE_US (30 * G_USEC_PER_SEC)

static struct {
    Relay *relay;
    RelayPool pool;
    RelayTarget target;
    Listener *listener;
    GQueue accepted;
    bool hold;
    Exchange *exchange;
    int failure; /* the last, or -1 */
    int open_exchanges;
} rig;

#define TURN_UNTIL(condition)                                                                                \
    for (int64_t give_up = g_get_monotonic_time() + RIG_DEADLINE_US; !(condition);                           \
         ev_run(EV_DEFAULT, EVRUN_NOWAIT))                                                                   \
        if (g_get_monotonic_time() > give_up)                                                                \
    fail_msg("still false: %s", #condition)

static void rig_forward(Exchange *exchange)
{
    if (!relay_reuse(exchange, &rig.pool))
        relay_forward(exchange, &rig.target, &rig.pool);
}

static void rig_write_request(void *data, const Head *request, GString *out)
{
    head_write_request_line(out, request->method, request->target);
    for (size_t i = 0; i < request->count; i++)
        head_copy(out, &request->headers[i]);
}

static void rig_on_failure(void *data, RelayFailure failure, const GError *error)
{
    rig.failure = (int)failure;
    if (failure == RELAY_STALE)
        rig_forward(data);
    else
        relay_reply(data, 502, "", error->message);
}

static void rig_on_end(void *data)
{
    rig.open_exchanges--;
}

static void rig_on_request(void *data, Exchange *exchange, const Head *request)
{
    static const RelayHandler HANDLER = {
        .write_request = rig_write_request, .on_failure = rig_on_failure, .on_end = rig_on_end};

    rig.exchange = exchange;
    rig.open_exchanges++;
    relay_attach(exchange, &HANDLER, exchange);
    if (!rig.hold)
        rig_forward(exchange);
}

static void rig_on_accept(void *data, int fd, const Address *peer)
{
    g_queue_push_tail(&rig.accepted, GINT_TO_POINTER(fd));
}

static RelayOptions rig_options(void)
{
    return (RelayOptions){.on_request = rig_on_request,
                          .max_connections = 100,
                          .idle_s = 600,
                          .head_s = 600,
                          .stall_s = 600,
                          .silence_s = 600};
}

static void rig_restart(RelayOptions options)
{
    g_clear_pointer(&rig.relay, relay_free);
    rig.relay = relay_new(&options, NULL);
}

static int rig_set_up(void **state)
{
    memset(&rig, 0, sizeof rig);
    rig.failure = -1;
    rig.target.timeout_s = 30;
    rig_restart(rig_options());
    address_from_ip("127.0.0.1", 0, &rig.target.address);
    rig.listener = listener_new(&rig.target.address, 0, rig_on_accept, NULL, NULL);
    return getsockname(listener_fd(rig.listener), &rig.target.address.any, &(socklen_t){sizeof(Address)});
}

static int rig_tear_down(void **state)
{
    relay_free(rig.relay);
    relay_pool_clear(&rig.pool);
    g_clear_pointer(&rig.listener, listener_free);
    while (rig.accepted.length)
        close(GPOINTER_TO_INT(g_queue_pop_head(&rig.accepted)));
    return rig.open_exchanges;
}

static int new_client(void)
{
    int ends[2];

    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends), 0);
    relay_accept(rig.relay, ends[0], &rig.target.address);
    return ends[1];
}

static int next_upstream(void)
{
    TURN_UNTIL(rig.accepted.length);
    return GPOINTER_TO_INT(g_queue_pop_head(&rig.accepted));
}

static bool is_readable(int fd)
{
    return poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, 0) > 0;
}

static void say(int fd, const char *text)
{
    assert_int_equal(send(fd, text, strlen(text), MSG_NOSIGNAL), strlen(text));
}

/* Reads `limit` bytes, or fewer if the connection ends. */
static char *hear(int fd, size_t limit)
{
    GString *heard = g_string_new(NULL);
    char buffer[4096];

    for (ssize_t count = 1; count > 0 && heard->len < limit;) {
        TURN_UNTIL(is_readable(fd));
        count = recv(fd, buffer, MIN(sizeof buffer, limit - heard->len), 0);
        g_string_append_len(heard, buffer, MAX(count, 0));
    }
    return g_string_free(heard, false);
}

#define expect_bytes(fd, limit, text)                                                                        \
    do {                                                                                                     \
        g_autofree char *heard = hear(fd, limit);                                                            \
        assert_string_equal(heard, text);                                                                    \
    } while (0)
#define expect(fd, text) expect_bytes(fd, strlen(text), text)
#define expect_last(fd, text) expect_bytes(fd, SIZE_MAX, text)
