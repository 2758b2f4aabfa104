#include "gateway/gateway.h"

#include "gateway/activity.h"
#include "gateway/edge.h"
#include "gateway/egress.h"
#include "gateway/follow.h"
#include "gateway/ledger.h"
#include "gateway/link.h"
#include "gateway/preview.h"
#include "lib/env.h"
#include "lib/log.h"
#include "lib/wire.h"

#include <grp.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#define MAX_CONNECTIONS 16384
#define MAX_EGRESS_PER_SANDBOX 256
#define DRAIN_LIMIT_S 600.0
/* For handshakes that began before the listeners were yielded, which closing them would reset. */
#define YIELD_S 0.1
#define REBIND_AFTER_S 1.0

typedef struct {
    Relay *relay;
    Listener *listener;
    Call *draining;
} Door;

enum {
    DOOR_TRAEFIK,
    DOOR_BUILTIN,
    DOOR_EGRESS,
    DOOR_COUNT,
};

static Door doors[DOOR_COUNT];
static char *egress_bound;
static Call *rebinding;
static Call *drain_limit;

/* Closing a listener resets the connections in its queue, so those are taken first. */
static void stop_listening(Door *door)
{
    Address peer = {0};

    if (!door->listener)
        return;
    for (int fd; (fd = accept4(listener_fd(door->listener), &peer.any, &(socklen_t){sizeof peer},
                               SOCK_NONBLOCK | SOCK_CLOEXEC)) >= 0;)
        relay_accept(door->relay, fd, &peer);
    g_clear_pointer(&door->listener, listener_free);
}

static bool listen_on(Door *door, const Address *address, ListenFlags flags, GError **error)
{
    door->listener = listener_new(address, LISTEN_SHARED | flags, relay_accept, door->relay, error);
    return door->listener;
}

static void bind_egress(void);

static void on_rebind_due(void *data, const GError *error)
{
    rebinding = NULL;
    bind_egress();
}

static void bind_egress(void)
{
    const char *wanted = env_string("SANDBOXD_EGRESS_BIND", table.egress_address);
    g_autoptr(GError) error = NULL;
    Address address;

    if (drain_limit || rebinding || str_empty(wanted) || str_equal(wanted, egress_bound))
        return;
    stop_listening(&doors[DOOR_EGRESS]);
    str_set(&egress_bound, NULL);
    if (address_parse(wanted, &address, &error) &&
        listen_on(&doors[DOOR_EGRESS], &address, LISTEN_FREEBIND, &error)) {
        str_set(&egress_bound, wanted);
        return;
    }
    log_error("sandboxes cannot reach the model proxy", "error", error->message);
    rebinding = call_after(REBIND_AFTER_S, on_rebind_due, NULL);
}

static void on_config(void)
{
    bind_egress();
    edge_release();
}

static void on_door_drained(void *data, const GError *error)
{
    ((Door *)data)->draining = NULL;
    for (int i = 0; i < DOOR_COUNT; i++)
        if (doors[i].draining)
            return;
    ev_break(EV_DEFAULT, EVBREAK_ALL);
}

static void on_drain_limit(void *data, const GError *error)
{
    drain_limit = NULL;
    ev_break(EV_DEFAULT, EVBREAK_ALL);
}

static void on_yielded(void *data, const GError *error)
{
    Door *door = data;

    stop_listening(door);
    door->draining = relay_drain(door->relay, on_door_drained, door);
}

static void on_signal(struct ev_loop *loop, ev_signal *watcher, int events)
{
    if (drain_limit) {
        ev_break(loop, EVBREAK_ALL);
        return;
    }
    log_info("draining");
    drain_limit = call_after(DRAIN_LIMIT_S, on_drain_limit, NULL);
    for (int i = 0; i < DOOR_COUNT; i++) {
        if (doors[i].listener)
            listener_yield(doors[i].listener);
        doors[i].draining = call_after(YIELD_S, on_yielded, &doors[i]);
    }
}

static void make_relays(void)
{
    struct rlimit files = {0};

    getrlimit(RLIMIT_NOFILE, &files);

    /* A connection needs up to two descriptors. Traefik reuses an idle one for 90 s and must close first. */
    RelayOptions options = {.on_request = edge_route_from_traefik,
                            .max_connections = (unsigned)MIN(MAX_CONNECTIONS, files.rlim_cur * 3 / 8),
                            .idle_s = 120,
                            .head_s = 20,
                            .stall_s = 120,
                            .silence_s = 600};
    doors[DOOR_TRAEFIK].relay = relay_new(&options, NULL);
    options.on_request = edge_route_from_anyone;
    doors[DOOR_BUILTIN].relay = relay_new(&options, NULL);
    preview_set_capacity(options.max_connections);
    options.on_request = egress_route;
    options.max_connections /= 4;
    options.max_per_peer = MAX_EGRESS_PER_SANDBOX;
    options.silence_s = 1800;
    doors[DOOR_EGRESS].relay = relay_new(&options, NULL);
    egress_set_capacity(options.max_connections);
}

static bool open_edge(GError **error)
{
    static const char *const EDGES[] = {"traefik", "builtin", NULL};
    const char *ip = env_string("HTTP_BIND", "127.0.0.1");
    int64_t port = 80;
    int edge = 0;
    Address address;

    if (!env_read_choice("SANDBOXD_EDGE", EDGES, &edge, error) ||
        !env_read_int("HTTP_PORT", 1, UINT16_MAX, &port, error))
        return false;
    if (!address_parse(env_string("SANDBOXD_GATEWAY_BIND", DEFAULT_GATEWAY_BIND), &address, error) ||
        !listen_on(&doors[DOOR_TRAEFIK], &address, 0, error)) {
        g_prefix_error(error, "SANDBOXD_GATEWAY_BIND: ");
        return false;
    }
    if (!edge)
        return true;
    if (!address_from_ip(ip, (int)port, &address))
        return FAIL(error, ERROR_INVALID, "HTTP_BIND is '%s'; it must be an IP address", ip);
    return listen_on(&doors[DOOR_BUILTIN], &address, 0, error);
}

static bool drop_privileges(GError **error)
{
    if (geteuid() == 0 && (setgroups(0, NULL) != 0 || setgid(GATEWAY_UID) != 0 || setuid(GATEWAY_UID) != 0))
        return FAIL_ERRNO(error, "become user %d", GATEWAY_UID);
#ifdef __SANITIZE_ADDRESS__
    prctl(PR_SET_DUMPABLE, 1, 0, 0, 0); /* LeakSanitizer traces the process */
#endif
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 || FAIL_ERRNO(error, "give up new privileges");
}

static void serve(void)
{
    ev_signal terminate;
    ev_signal interrupt;

    ev_signal_init(&terminate, on_signal, SIGTERM);
    ev_signal_init(&interrupt, on_signal, SIGINT);
    ev_signal_start(EV_DEFAULT, &terminate);
    ev_signal_start(EV_DEFAULT, &interrupt);
    follow_start(env_string("SANDBOXD_DATA_DIR", DEFAULT_DATA_DIR), on_config);
    log_info("listening");
    ev_run(EV_DEFAULT, 0);
    ev_signal_stop(EV_DEFAULT, &terminate);
    ev_signal_stop(EV_DEFAULT, &interrupt);
    activity_report();
}

int gateway_main(void)
{
    g_autoptr(GError) error = NULL;

    make_relays();
    if (link_read_settings(&error) && open_edge(&error) && drop_privileges(&error))
        serve();
    else
        log_error("cannot start", "error", error->message);

    for (int i = 0; i < DOOR_COUNT; i++) {
        g_clear_pointer(&doors[i].draining, call_cancel);
        g_clear_pointer(&doors[i].listener, listener_free);
        g_clear_pointer(&doors[i].relay, relay_free);
    }
    ledger_close();
    return error ? 1 : 0;
}
