#include "guest/terminal.h"

#include "guest/replay.h"
#include "guest/websocket.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>

#define MAX_TERMINALS 64
#define MAX_VIEWERS 32
#define HANG_UP_GRACE_S 1.0
#define FULL_BYTES (32 * KIB)
#define BEHIND_BYTES (2 * MIB)
#define MAX_UNREAD_INPUT_BYTES (16 * MIB)
#define RESET_SCREEN "\033c"

/* The program runs at the pace of the fastest viewer. One that falls far behind misses output, and is sent
 * the screen afresh once it has caught up. */
typedef struct {
    Terminal *terminal;
    WebSocket *socket;
    bool missed_output;
} Viewer;

struct Terminal {
    char *name;
    cJSON *description; /* what never changes */
    TerminalSize size;
    Child *child; /* NULL once it has ended */
    Stream *pty;  /* NULL once it is hung up */
    ChildExit exit;
    Replay *replay; /* NULL without a name */
    GQueue viewers;
    bool deleted;
    Waiters deleters;
};

static GQueue terminals; /* newest first */

static void terminal_free(Terminal *terminal)
{
    g_queue_remove(&terminals, terminal);
    g_clear_pointer(&terminal->pty, stream_free);
    g_clear_pointer(&terminal->child, child_release);
    g_clear_pointer(&terminal->replay, replay_free);
    cJSON_Delete(terminal->description);
    g_free(terminal->name);
    g_free(terminal);
}

static void pace_output(Terminal *terminal)
{
    bool all_full = terminal->viewers.length > 0;

    for (GList *link = terminal->viewers.head; link; link = link->next)
        all_full &= websocket_pending(((Viewer *)link->data)->socket) >= FULL_BYTES;
    if (terminal->pty)
        stream_pause(terminal->pty, all_full);
}

static bool input_is_full(const Terminal *terminal)
{
    return terminal->pty && stream_pending(terminal->pty) > MAX_UNREAD_INPUT_BYTES;
}

static void resume_input(void *data)
{
    Terminal *terminal = data;

    for (GList *link = terminal->viewers.head; link; link = link->next)
        websocket_pause(((Viewer *)link->data)->socket, false);
}

static void on_output(void *data, const char *bytes, size_t length)
{
    Terminal *terminal = data;

    if (terminal->replay)
        replay_feed(terminal->replay, bytes, length);
    for (GList *link = terminal->viewers.head; link; link = link->next) {
        Viewer *viewer = link->data;

        viewer->missed_output |= terminal->replay && websocket_pending(viewer->socket) > BEHIND_BYTES;
        if (!viewer->missed_output)
            websocket_send(viewer->socket, false, bytes, length);
    }
    pace_output(terminal);
}

/* No process has the terminal open any more. Closing our end would still send SIGHUP, and so turn the exit
 * of a program that closes its files first into a signal. */
static void on_pty_end(void *data, const GError *error)
{
    resume_input(data);
}

static void send_screen(Viewer *viewer)
{
    g_autoptr(GString) screen = replay_render(viewer->terminal->replay);

    if (viewer->missed_output)
        g_string_prepend(screen, RESET_SCREEN);
    viewer->missed_output = false;
    if (screen->len)
        websocket_send(viewer->socket, false, screen->str, screen->len);
    if (replay_needs_redraw(viewer->terminal->replay))
        terminal_signal(viewer->terminal, SIGWINCH, NULL);
}

static void dismiss_viewers(Terminal *terminal)
{
    g_autoptr(cJSON) exit = cJSON_CreateObject();

    child_exit_to_json(&terminal->exit, exit);

    g_autofree char *reason = json_print(exit);
    for (Viewer *viewer; (viewer = g_queue_pop_head(&terminal->viewers)); g_free(viewer)) {
        if (viewer->missed_output)
            send_screen(viewer);
        websocket_close(viewer->socket, WEBSOCKET_NORMAL, reason);
    }
}

static void on_exit_of_child(void *data, const ChildExit *exit)
{
    Terminal *terminal = data;

    terminal->exit = *exit;
    if (terminal->pty)
        child_drain(stream_fd(terminal->pty), on_output, terminal);
    g_clear_pointer(&terminal->pty, stream_free);
    g_clear_pointer(&terminal->child, child_release);
    dismiss_viewers(terminal);
    waiters_finish(&terminal->deleters, NULL);
    if (!terminal->name || terminal->deleted)
        terminal_free(terminal);
}

bool terminal_is_running(const Terminal *terminal)
{
    return terminal->child != NULL;
}

static bool check_open(const Terminal *terminal, GError **error)
{
    return terminal->pty || FAIL(error, ERROR_CONFLICT, "the terminal's program has ended");
}

/* The last key that makes the terminal drop its unread input and send a signal, or NULL. */
static const char *find_signal_key(const Terminal *terminal, const char *bytes, size_t length, int *signal)
{
    static const int KEYS[][2] = {{VINTR, SIGINT}, {VQUIT, SIGQUIT}, {VSUSP, SIGTSTP}};
    const char *last = NULL;
    struct termios modes;

    if (!length || tcgetattr(stream_fd(terminal->pty), &modes) != 0 ||
        (modes.c_lflag & (ISIG | NOFLSH)) != ISIG)
        return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(KEYS); i++) {
        cc_t key = modes.c_cc[KEYS[i][0]];
        const char *at = key == _POSIX_VDISABLE ? NULL : memrchr(bytes, key, length);

        if (at && (!last || at > last)) {
            last = at;
            *signal = KEYS[i][1];
        }
    }
    return last;
}

/* The kernel would see such a key only once the program had read nearly all that came before it. So that is
 * dropped here, as the key would drop it. Returns how many of the bytes are dealt with. */
static size_t hasten_signal_key(Terminal *terminal, const char *bytes, size_t length)
{
    int signal = 0;
    const char *key = find_signal_key(terminal, bytes, length, &signal);

    if (!key)
        return 0;

    autoclose int far_end =
        open(ptsname(stream_fd(terminal->pty)) ?: "", O_RDONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    /* Unlike FIONREAD, poll first lets the terminal take in what was written a moment ago. */
    bool unread = poll(&(struct pollfd){.fd = far_end, .events = POLLIN}, 1, 0) > 0;

    if (!unread && !stream_pending(terminal->pty) && key - bytes < _POSIX_MAX_INPUT)
        return 0;
    stream_discard(terminal->pty);
    resume_input(terminal);
    if (tcflush(far_end, TCIFLUSH) == 0)
        return (size_t)(key - bytes);
    terminal_signal(terminal, signal, NULL);
    return (size_t)(key - bytes) + 1;
}

bool terminal_write(Terminal *terminal, const char *bytes, size_t length, GError **error)
{
    if (!check_open(terminal, error))
        return false;

    size_t done = hasten_signal_key(terminal, bytes, length);
    if (input_is_full(terminal))
        return FAIL(error, ERROR_RATE_LIMITED, "the terminal has over %zu bytes of input still to read",
                    MAX_UNREAD_INPUT_BYTES);
    stream_write(terminal->pty, bytes + done, length - done);
    return true;
}

bool terminal_read_size(const cJSON *object, TerminalSize *size, GError **error)
{
    return json_read_int(object, "cols", 1, TERMINAL_MAX_CELLS, &size->cols, error) &&
           json_read_int(object, "rows", 1, TERMINAL_MAX_CELLS, &size->rows, error);
}

bool terminal_resize(Terminal *terminal, TerminalSize size, GError **error)
{
    if (!check_open(terminal, error))
        return false;
    terminal->size = (TerminalSize){size.cols ?: terminal->size.cols, size.rows ?: terminal->size.rows};

    struct winsize window = {.ws_col = (unsigned short)terminal->size.cols,
                             .ws_row = (unsigned short)terminal->size.rows};
    return ioctl(stream_fd(terminal->pty), TIOCSWINSZ, &window) == 0 || FAIL_ERRNO(error, "resize");
}

bool terminal_signal(Terminal *terminal, int signal, GError **error)
{
    if (!check_open(terminal, error))
        return false;

    pid_t foreground = tcgetpgrp(stream_fd(terminal->pty));
    return killpg(foreground > 0 ? foreground : child_pid(terminal->child), signal) == 0 ||
           FAIL_ERRNO(error, "signal the job in the foreground");
}

static void on_control_message(Terminal *terminal, const char *text, size_t length)
{
    g_autoptr(cJSON) message = json_parse(text, length, NULL);
    const cJSON *resize = json_item(message, "resize");
    TerminalSize size = {0};
    int signal = 0;

    if (cJSON_IsObject(resize) && terminal_read_size(resize, &size, NULL))
        terminal_resize(terminal, size, NULL);
    if (launch_read_signal(message, &signal, NULL))
        terminal_signal(terminal, signal, NULL);
}

/* Only a viewer who adds to a full queue is held back, so that the others can still interrupt. */
static void on_keys(Viewer *viewer, const char *bytes, size_t length)
{
    Terminal *terminal = viewer->terminal;
    size_t done = hasten_signal_key(terminal, bytes, length);

    stream_write(terminal->pty, bytes + done, length - done);
    websocket_pause(viewer->socket, input_is_full(terminal));
}

static void on_message(void *data, bool is_text, const char *bytes, size_t length)
{
    Viewer *viewer = data;

    if (is_text)
        on_control_message(viewer->terminal, bytes, length);
    else if (viewer->terminal->pty && length)
        on_keys(viewer, bytes, length);
}

static void on_viewer_drained(void *data)
{
    Viewer *viewer = data;

    if (viewer->missed_output)
        send_screen(viewer);
    pace_output(viewer->terminal);
}

static void on_viewer_left(void *data)
{
    g_autofree Viewer *viewer = data;
    Terminal *terminal = viewer->terminal;

    g_queue_remove(&terminal->viewers, viewer);
    if (terminal->name)
        pace_output(terminal);
    else
        terminal_free(terminal);
}

bool terminal_attach(Terminal *terminal, Request *req, GError **error)
{
    static const WebSocketHandler HANDLER = {
        .on_message = on_message, .on_drain = on_viewer_drained, .on_close = on_viewer_left};

    if (terminal->viewers.length >= MAX_VIEWERS)
        return FAIL(error, ERROR_RATE_LIMITED, "a terminal has at most %d viewers", MAX_VIEWERS);

    Viewer *viewer = g_new(Viewer, 1);
    *viewer = (Viewer){.terminal = terminal, .socket = websocket_accept(req, &HANDLER, viewer)};
    g_queue_push_tail(&terminal->viewers, viewer);
    if (terminal->replay)
        send_screen(viewer);
    if (terminal->child)
        pace_output(terminal);
    else
        dismiss_viewers(terminal);
    return true;
}

static bool make_room(GError **error)
{
    for (GList *link = terminals.tail, *newer; link && terminals.length >= MAX_TERMINALS; link = newer) {
        newer = link->prev;
        if (!terminal_is_running(link->data))
            terminal_free(link->data);
    }
    return terminals.length < MAX_TERMINALS ||
           FAIL(error, ERROR_RATE_LIMITED, "a sandbox has at most %d terminals at once", MAX_TERMINALS);
}

Terminal *terminal_start(const char *name, const Launch *launch, TerminalSize size, GError **error)
{
    static const StreamHandler HANDLER = {
        .on_read = on_output, .on_drain = resume_input, .on_end = on_pty_end};
    Terminal *previous = name ? terminal_find(name, NULL) : NULL;

    if (previous && terminal_is_running(previous))
        return FAIL_NULL(error, ERROR_CONFLICT, "a terminal named '%s' is running", name);
    if (previous)
        terminal_free(previous);
    if (!make_room(error))
        return NULL;

    g_autofree Terminal *terminal = g_new0(Terminal, 1);
    ChildSpec spec = launch_to_spec(launch).child;
    ChildFds fds;

    spec.io = CHILD_PTY;
    spec.cols = (int)size.cols;
    spec.rows = (int)size.rows;
    terminal->child = child_spawn(&spec, &fds, on_exit_of_child, terminal, error);
    if (!terminal->child)
        return NULL;
    terminal->name = g_strdup(name);
    terminal->size = size;
    terminal->pty = stream_new(fds.out, &HANDLER, terminal);
    terminal->replay = name ? replay_new() : NULL;
    terminal->description = cJSON_CreateObject();
    json_add_string(terminal->description, "name", name);
    launch_describe(launch, terminal->child, terminal->description);
    g_queue_push_head(&terminals, terminal);
    return g_steal_pointer(&terminal);
}

Terminal *terminal_find(const char *name, GError **error)
{
    for (GList *link = terminals.head; link; link = link->next)
        if (str_equal(((Terminal *)link->data)->name, name))
            return link->data;
    return FAIL_NULL(error, ERROR_NOT_FOUND, "there is no terminal named '%.100s'", name);
}

Call *terminal_delete(Terminal *terminal, DoneFn *done, void *data)
{
    if (!terminal->child) {
        terminal_free(terminal);
        return call_later(NULL, done, data);
    }
    terminal->deleted = true;
    g_clear_pointer(&terminal->pty, stream_free);
    child_stop(terminal->child, HANG_UP_GRACE_S);
    return waiters_add(&terminal->deleters, done, data);
}

cJSON *terminal_to_json(const Terminal *terminal)
{
    cJSON *json = json_copy(terminal->description);

    json_add_string(json, "status", terminal->child ? "running" : "exited");
    json_add_int(json, "cols", terminal->size.cols);
    json_add_int(json, "rows", terminal->size.rows);
    json_add_int(json, "viewers", terminal->viewers.length);
    if (!terminal->child)
        child_exit_to_json(&terminal->exit, json);
    return json;
}

cJSON *terminals_to_json(void)
{
    cJSON *list = cJSON_CreateArray();

    for (GList *link = terminals.head; link; link = link->next)
        if (((Terminal *)link->data)->name)
            json_add(list, NULL, terminal_to_json(link->data));
    return list;
}

void terminals_hang_up(void)
{
    for (GList *link = terminals.head; link; link = link->next)
        g_clear_pointer(&((Terminal *)link->data)->pty, stream_free);
}
