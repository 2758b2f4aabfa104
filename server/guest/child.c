#include "guest/child.h"

#include "guest/config.h"
#include "guest/proc.h"
#include "guest/reaper.h"
#include "guest/status.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <pty.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>

#define KILL_INTERVAL_S 0.05 /* a process may fork while its tree is being walked */
#define MAX_KILL_ROUNDS 100  /* another user's process cannot be killed at all */
#define MAX_DRAIN_BYTES MIB  /* the most that a pipe can hold */

struct Child {
    Call call;
    Reaper reaper;
    ev_io reports; /* active while any of the tree lives */
    ev_timer killer;
    int kill_rounds;
    int64_t oom_kills_at_start;

    bool stopping;
    bool exited;
    ChildExit exit;
    ChildExitFn *on_exit; /* NULL once it has run */

    bool given_up; /* by child_end */
    DoneFn *done;
    void *data;
};

static bool tree_lives(const Child *child)
{
    return ev_is_active(&child->reports);
}

/* The kernel counts its kills but does not name them, so each goes to the next child that dies of SIGKILL,
 * be it directly or below a shell. */
static bool claim_oom_kill(const Child *child)
{
    static int64_t claimed;
    int64_t before = MAX(claimed, child->oom_kills_at_start);

    if (child->stopping || child->exit.code != 128 + SIGKILL || proc_oom_kills() <= before)
        return false;
    claimed = before + 1;
    return true;
}

static void record_exit(Child *child, int status)
{
    child->exited = true;
    child->exit.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    child->exit.code = child->exit.signal ? 128 + child->exit.signal : WEXITSTATUS(status);
    child->exit.oom_killed = claim_oom_kill(child);
    if (proc_oom_kills() > child->oom_kills_at_start)
        status_changed();
}

void child_release(Child *child)
{
    ev_io_stop(EV_DEFAULT, &child->reports);
    ev_timer_stop(EV_DEFAULT, &child->killer);
    close(child->reaper.report_fd);
    g_free(child);
}

static void report(Child *child)
{
    Child last = *child;

    child->on_exit = NULL;
    if (last.given_up)
        child_release(child);
    if (last.on_exit)
        last.on_exit(last.data, &last.exit);
    else if (last.done)
        last.done(last.data, NULL);
}

static void on_tree_gone(Child *child)
{
    ev_io_stop(EV_DEFAULT, &child->reports);
    ev_timer_stop(EV_DEFAULT, &child->killer);
    if (!child->exited) {
        /* Someone killed the reaper. The process group is all that can still be found. */
        kill(-child->reaper.command_pid, SIGKILL);
        record_exit(child, SIGKILL);
    }
    report(child);
}

static void on_report(struct ev_loop *loop, ev_io *watcher, int events)
{
    Child *child = watcher->data;
    int status = 0;
    ssize_t length = read(watcher->fd, &status, sizeof status);

    if (length == sizeof status) {
        record_exit(child, status);
        if (!child->stopping)
            report(child);
    } else if (length >= 0 || (errno != EAGAIN && errno != EINTR)) {
        on_tree_gone(child);
    }
}

static void on_kill_due(struct ev_loop *loop, ev_timer *timer, int events)
{
    Child *child = timer->data;

    if (!tree_lives(child) || child->kill_rounds++ == MAX_KILL_ROUNDS)
        on_tree_gone(child);
    else
        child_signal(child, SIGKILL);
}

static bool open_pipe(int *reader, int *writer)
{
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    *reader = ends[0];
    *writer = ends[1];
    return true;
}

static bool open_socket(int *ours, int *theirs)
{
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    *ours = ends[0];
    *theirs = ends[1];
    return true;
}

static bool open_terminal(const ChildSpec *spec, int *ours, int *theirs)
{
    struct winsize size = {.ws_col = (unsigned short)spec->cols, .ws_row = (unsigned short)spec->rows};
    struct termios modes;

    if (openpty(ours, theirs, NULL, NULL, &size) != 0 || tcgetattr(*theirs, &modes) != 0)
        return false;
    modes.c_iflag |= IUTF8;
    return tcsetattr(*theirs, TCSANOW, &modes) == 0;
}

/* Of `theirs`, `out` stands in for one that stays -1. */
static bool open_stdio(const ChildSpec *spec, ChildFds *ours, ChildFds *theirs)
{
    if (spec->io == CHILD_PTY)
        return open_terminal(spec, &ours->out, &theirs->out);
    if (spec->io != CHILD_MERGED && !open_pipe(&ours->err, &theirs->err))
        return false;
    if (spec->io == CHILD_SOCKET)
        return open_socket(&ours->out, &theirs->out);
    return open_pipe(&theirs->in, &ours->in) && open_pipe(&ours->out, &theirs->out);
}

static void close_stdio(ChildFds *fds)
{
    fd_clear(&fds->in);
    fd_clear(&fds->out);
    fd_clear(&fds->err);
}

static bool launch(const ChildSpec *spec, ChildFds *ours, Reaper *reaper, GError **error)
{
    __attribute__((cleanup(close_stdio))) ChildFds theirs = {-1, -1, -1};

    if (!open_stdio(spec, ours, &theirs))
        return FAIL(error, ERROR_UNAVAILABLE, "cannot open %s: %s",
                    spec->io == CHILD_PTY ? "a terminal" : "a pipe", g_strerror(errno));

    int stdio[] = {theirs.in < 0 ? theirs.out : theirs.in, theirs.out,
                   theirs.err < 0 ? theirs.out : theirs.err};
    return reaper_start(spec, stdio, spec->io == CHILD_PTY ? ptsname(ours->out) : NULL, reaper, error);
}

Child *child_spawn(const ChildSpec *spec, ChildFds *fds, ChildExitFn *on_exit, void *data, GError **error)
{
    g_auto(GStrv) default_env = spec->env ? NULL : config_environment(NULL);
    g_autofree Child *child = g_new(Child, 1);
    ChildSpec full = *spec;

    full.env = spec->env ?: default_env;
    full.cwd = spec->cwd ?: config_app_dir();
    *child = (Child){.oom_kills_at_start = proc_oom_kills(), .on_exit = on_exit, .data = data};
    *fds = (ChildFds){-1, -1, -1};
    if (!launch(&full, fds, &child->reaper, error)) {
        close_stdio(fds);
        return NULL;
    }
    ev_io_init(&child->reports, on_report, child->reaper.report_fd, EV_READ);
    ev_timer_init(&child->killer, on_kill_due, 0, 0);
    child->reports.data = child->killer.data = child;
    g_unix_set_fd_nonblocking(child->reaper.report_fd, true, NULL);
    ev_io_start(EV_DEFAULT, &child->reports);
    return g_steal_pointer(&child);
}

int child_pid(const Child *child)
{
    return child->reaper.command_pid;
}

int child_root_pid(const Child *child)
{
    return child->reaper.pid;
}

void child_signal(Child *child, int signal)
{
    /* Killing the group is one step, which no fork can outrun. */
    if (signal == SIGKILL && !child->exited)
        kill(-child->reaper.command_pid, SIGKILL);
    if (tree_lives(child))
        proc_signal_descendants(child->reaper.pid, signal);
}

void child_stop(Child *child, double grace_s)
{
    bool polite = grace_s > 0 && tree_lives(child);

    if (polite && child->stopping)
        return;
    child->stopping = true;
    if (polite)
        child_signal(child, SIGTERM);
    ev_timer_stop(EV_DEFAULT, &child->killer);
    ev_timer_set(&child->killer, polite ? grace_s : -1, KILL_INTERVAL_S);
    ev_timer_start(EV_DEFAULT, &child->killer);
}

static void drop_callback(Call *call)
{
    ((Child *)call)->done = NULL;
}

Call *child_end(Child *child, double grace_s, DoneFn *done, void *data)
{
    child->call.cancel = drop_callback;
    child->given_up = true;
    child->on_exit = NULL;
    child->done = done;
    child->data = data;
    child_stop(child, grace_s);
    return &child->call;
}

void child_drain(int fd, void (*on_read)(void *data, const char *bytes, size_t length), void *data)
{
    char bytes[16 * KIB];
    ssize_t length = 0;

    g_unix_set_fd_nonblocking(fd, true, NULL);
    for (size_t total = 0; total < MAX_DRAIN_BYTES && (length = read(fd, bytes, sizeof bytes)) > 0;
         total += (size_t)length)
        on_read(data, bytes, (size_t)length);
}

static void on_discarded(void *data, const char *bytes, size_t length)
{
}

static void on_discard_end(void *data, const GError *error)
{
    stream_free(data);
}

void child_discard(Stream *stream)
{
    static const StreamHandler HANDLER = {.on_read = on_discarded, .on_end = on_discard_end};

    stream_set_handler(stream, &HANDLER, stream);
    stream_pause(stream, false);
}

static char *signal_name(int signal)
{
    const char *name = sigabbrev_np(signal);

    return name ? g_strconcat("SIG", name, NULL) : g_strdup_printf("%d", signal);
}

void child_exit_to_json(const ChildExit *exit, cJSON *object)
{
    g_autofree char *signal = exit->signal ? signal_name(exit->signal) : NULL;

    json_add_int(object, "exit_code", exit->code);
    json_add_string(object, "signal", signal);
    if (exit->oom_killed)
        json_add_bool(object, "oom_killed", true);
}

char *child_exit_describe(const ChildExit *exit)
{
    if (exit->oom_killed)
        return g_strdup("was killed because the sandbox ran out of memory");
    if (!exit->signal)
        return g_strdup_printf("exited with code %d", exit->code);

    g_autofree char *signal = signal_name(exit->signal);
    return g_strdup_printf("was ended by signal %s", signal);
}
