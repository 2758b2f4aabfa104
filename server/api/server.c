/* h2o inside the libev loop. libev waits on h2o's epoll descriptor, and runs one turn of h2o after each of
 * its own. */
#include "api/server.h"

#include "api/intake.h"

#include <netinet/tcp.h>
#include <sys/epoll.h>

/* It covers a request's head and body together, and the wait between requests. */
#define REQUEST_TIMEOUT_MS 300000
#define STALLED_READER_MS 120000
#define DRAIN_POLL_S 0.02
#define DRAIN_POLLS 250

static h2o_globalconf_t settings;
static h2o_context_t context;
static h2o_accept_ctx_t accept_context;
static Listener *listener;

static ev_io epoll_watcher;
static ev_check after_poll;
static ev_prepare before_poll;
static ev_timer next_timeout;

static void on_epoll_ready(struct ev_loop *loop, ev_io *watcher, int events)
{
}

static void on_timeout_due(struct ev_loop *loop, ev_timer *watcher, int events)
{
}

static void on_after_poll(struct ev_loop *loop, ev_check *watcher, int events)
{
    h2o_evloop_run(context.loop, 0);
    intake_note_traffic();
}

static void on_before_poll(struct ev_loop *loop, ev_prepare *watcher, int events)
{
    h2o_evloop_t *h2o = context.loop;
    uint64_t wake_at = h2o_timeout_get_wake_at(&h2o->_timeouts);
    bool has_work = h2o->_statechanged.head || h2o->_pending_as_client || h2o->_pending_as_server;

    ev_timer_stop(loop, &next_timeout);
    if (!has_work && wake_at == UINT64_MAX)
        return;
    ev_timer_set(&next_timeout,
                 has_work || wake_at <= h2o_now(h2o) ? -1 : (double)(wake_at - h2o_now(h2o)) / 1000, 0);
    ev_timer_start(loop, &next_timeout);
}

static bool join_loops(h2o_evloop_t *h2o, GError **error)
{
    /* h2o keeps the descriptor right after its public struct. */
    int epoll_fd = *(int *)(h2o + 1);

    if (epoll_wait(epoll_fd, &(struct epoll_event){0}, 1, 0) < 0)
        return FAIL(error, ERROR_INTERNAL,
                    "this build of libh2o-evloop does not keep its epoll descriptor where 2.2 does");
    ev_io_init(&epoll_watcher, on_epoll_ready, epoll_fd, EV_READ);
    ev_check_init(&after_poll, on_after_poll);
    ev_prepare_init(&before_poll, on_before_poll);
    ev_init(&next_timeout, on_timeout_due);
    ev_set_priority(&after_poll, EV_MAXPRI);
    ev_set_priority(&before_poll, EV_MINPRI);
    ev_io_start(EV_DEFAULT, &epoll_watcher);
    ev_check_start(EV_DEFAULT, &after_poll);
    ev_prepare_start(EV_DEFAULT, &before_poll);
    return true;
}

static void on_accept(void *data, int fd, const Address *peer)
{
    if (!intake_make_room()) {
        close(fd);
        return;
    }

    h2o_socket_t *socket = h2o_evloop_socket_create(context.loop, fd, H2O_SOCKET_FLAG_IS_ACCEPTED_CONNECTION);
    intake_track(socket);
    h2o_accept(&accept_context, socket);
}

bool server_start(GError **error)
{
    h2o_config_init(&settings);
    settings.server_name = h2o_iovec_init(H2O_STRLIT("sandboxd"));
    settings.max_request_entity_size = MAX_BODY_BYTES;
    settings.http1.req_timeout = REQUEST_TIMEOUT_MS;
    settings.http1.upgrade_to_http2 =
        0; /* this h2o's HTTP/2 has unpatched flaws; Traefik speaks it instead */

    h2o_hostconf_t *host =
        h2o_config_register_host(&settings, h2o_iovec_init(H2O_STRLIT("default")), UINT16_MAX);
    h2o_create_handler(h2o_config_register_path(host, "/", 0), sizeof(h2o_handler_t))->on_req =
        exchange_start;
    h2o_context_init(&context, h2o_evloop_create(), &settings);
    accept_context = (h2o_accept_ctx_t){.ctx = &context, .hosts = settings.hosts};
    if (!join_loops(context.loop, error))
        return false;

    listener = listener_new(&config.api_address, 0, on_accept, NULL, error);
    if (!listener) {
        g_prefix_error(error, "SANDBOXD_API_BIND: ");
        return false;
    }
    /* h2o would wait for ever on a client that stops reading. Accepted sockets inherit this. */
    setsockopt(listener_fd(listener), IPPROTO_TCP, TCP_USER_TIMEOUT, &(int){STALLED_READER_MS}, sizeof(int));
    return true;
}

static struct {
    int polls;
    DoneFn *done;
} drain;

static void on_drain_poll(void *data, const GError *error)
{
    if (exchanges_waiting() && ++drain.polls < DRAIN_POLLS)
        call_after(DRAIN_POLL_S, on_drain_poll, data);
    else
        call_after(DRAIN_POLL_S, drain.done, data); /* for the last replies to be written */
}

void server_drain(DoneFn *done, void *data)
{
    g_clear_pointer(&listener, listener_free);
    drain.done = done;
    on_drain_poll(data, NULL);
}
