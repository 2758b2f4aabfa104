/* sandboxd-guest: the first process of every sandbox. docs/guest.md describes it. */
#include "guest/config.h"
#include "guest/proc.h"
#include "guest/routes.h"
#include "guest/status.h"
#include "guest/supervisor.h"
#include "guest/terminal.h"
#include "lib/env.h"
#include "lib/heap.h"
#include "lib/latency.h"
#include "lib/log.h"
#include "lib/net.h"
#include "lib/wire.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

#define BIND_VARIABLE "SANDBOXD_GUEST_BIND"
#define SHUTDOWN_GRACE_S 2.0
#define SHUTDOWN_POLL_S 0.005

static char *token;
static Listener *listener;
static ev_tstamp shutdown_deadline;

static void on_accept(void *data, int fd, const Address *peer)
{
    http_serve(fd, GUEST_ROUTES, token);
}

static void await_children(void *data, const GError *error)
{
    bool overdue = ev_now(EV_DEFAULT) >= shutdown_deadline;

    if (proc_signal_descendants(getpid(), overdue ? SIGKILL : 0) && !overdue)
        call_after(SHUTDOWN_POLL_S, await_children, NULL);
    else
        ev_break(EV_DEFAULT, EVBREAK_ALL);
}

static void on_terminate(struct ev_loop *loop, ev_signal *watcher, int events)
{
    if (!listener)
        return;
    g_clear_pointer(&listener, listener_free);
    shutdown_deadline = ev_now(loop) + SHUTDOWN_GRACE_S;
    supervisor_stop();
    terminals_hang_up();
    proc_signal_descendants(getpid(), SIGTERM);
    await_children(NULL, NULL);
}

/* Wiping it takes it out of /proc/1/environ as well. */
static bool take_token(GError **error)
{
    char *value = getenv(GUEST_TOKEN_VARIABLE);

    if (str_empty(value))
        return FAIL(error, ERROR_INVALID, GUEST_TOKEN_VARIABLE " is not set");
    token = g_strdup(value);
    explicit_bzero(value, strlen(value));
    unsetenv(GUEST_TOKEN_VARIABLE);
    return true;
}

static bool start(GError **error)
{
    Address address;

    if (!log_init("guest", error) || !take_token(error) ||
        !address_parse(env_string(BIND_VARIABLE, ":" G_STRINGIFY(GUEST_PORT)), &address, error))
        return false;
    setenv("HOME", config_home(), true);
    config_extend_environment();
    /* With a full or read-only home the guest must still come up, so that files can be deleted. */
    g_mkdir_with_parents(config_app_dir(), 0755);
    g_mkdir_with_parents(config_state_dir(), 0755);
    status_init();
    listener = listener_new(&address, 0, on_accept, NULL, error);
    return listener != NULL;
}

int main(void)
{
    g_autoptr(GError) error = NULL;
    ev_signal terminate;

    heap_init();
    latency_prefer_low();
    prctl(PR_SET_NAME, "sandboxd-guest");
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    (void)signal(SIGPIPE, SIG_IGN);

    /* The default loop also collects every child that ends, orphans included. */
    ev_signal_init(&terminate, on_terminate, SIGTERM);
    ev_signal_start(EV_DEFAULT, &terminate);
    if (!start(&error)) {
        log_error("cannot start", "error", error->message);
        return EXIT_FAILURE;
    }
    ev_run(EV_DEFAULT, 0);
    return EXIT_SUCCESS;
}
