/* GET /run: a command with its stdin, output and signals on one WebSocket. docs/commands.md has the messages.
 */
#include "guest/launch.h"
#include "guest/routes.h"
#include "guest/terminal.h"
#include "guest/websocket.h"
#include "lib/wire.h"

#include <signal.h>
#include <sys/ioctl.h>

#define HANG_UP_GRACE_S 2.0

typedef struct Attached Attached;

typedef struct {
    Attached *attached;
    char channel;
    Stream *stream; /* NULL once it has ended */
} Output;

struct Attached {
    WebSocket *socket;
    Call *closing;
    bool started;
    Child *child;
    bool has_terminal; /* then `out` takes the input too */
    Stream *input;
    bool input_closing;
    size_t unacknowledged_bytes;
    Output out;
    Output err;
    char *outcome; /* once it is over, the reason to close with */
};

static void attached_free(void *data)
{
    Attached *attached = data;

    if (attached->child) {
        child_signal(attached->child, SIGCONT);
        child_end(attached->child, HANG_UP_GRACE_S, NULL, NULL);
    }
    g_clear_pointer(&attached->closing, call_cancel);
    g_clear_pointer(&attached->input, stream_free);
    g_clear_pointer(&attached->out.stream, child_discard);
    g_clear_pointer(&attached->err.stream, child_discard);
    g_free(attached->outcome);
    g_free(attached);
}

static void close_socket(void *data, const GError *error)
{
    Attached *attached = data;

    attached->closing = NULL;
    if (websocket_pending(
            attached->socket)) /* a socket that is closing would not wait long for a slow reader */
        return;
    websocket_close(attached->socket, WEBSOCKET_NORMAL, attached->outcome);
    attached_free(attached);
}

/* Takes `json`. */
static void send_json(Attached *attached, cJSON *json)
{
    g_autofree char *text = json_print(json);

    websocket_send(attached->socket, true, text, strlen(text));
    cJSON_Delete(json);
}

static void set_outcome(Attached *attached, const ChildExit *exit)
{
    g_autoptr(cJSON) json = cJSON_CreateObject();

    child_exit_to_json(exit, json);
    attached->outcome = json_print(json);
}

static void refuse(Attached *attached, const GError *error)
{
    int code = error_is(error, ERROR_NOT_FOUND) ? 127 : error_is(error, ERROR_FORBIDDEN) ? 126 : 125;

    send_json(attached, error_to_json(error));
    set_outcome(attached, &(ChildExit){.code = code});
    attached->closing = call_later(NULL, close_socket, attached);
}

static void pause_output(void *data)
{
    Attached *attached = data;
    bool full = websocket_pending(attached->socket) > 0;

    if (attached->out.stream)
        stream_pause(attached->out.stream, full);
    if (attached->err.stream)
        stream_pause(attached->err.stream, full);
}

static void on_socket_drain(void *data)
{
    Attached *attached = data;

    if (attached->outcome && !attached->closing)
        close_socket(attached, NULL);
    else
        pause_output(attached);
}

static void on_output(void *data, const char *bytes, size_t length)
{
    Output *output = data;
    g_autoptr(GString) message = g_string_new_len(&output->channel, 1);

    g_string_append_len(message, bytes, (gssize)length);
    websocket_send(output->attached->socket, false, message->str, message->len);
    pause_output(output->attached);
}

static void on_output_end(void *data, const GError *error)
{
    Output *output = data;

    /* Closing a terminal would hang up a command that is about to exit by itself. */
    if (!output->attached->has_terminal)
        g_clear_pointer(&output->stream, stream_free);
}

static Stream *input_of(const Attached *attached)
{
    return attached->has_terminal ? attached->out.stream : attached->input;
}

static void settle_input(void *data)
{
    Attached *attached = data;

    if (!input_of(attached) || stream_pending(input_of(attached)))
        return;
    if (attached->unacknowledged_bytes) {
        cJSON *json = cJSON_CreateObject();

        json_add_int(json, "taken", (int64_t)attached->unacknowledged_bytes);
        attached->unacknowledged_bytes = 0;
        send_json(attached, json);
    }
    if (attached->input_closing)
        g_clear_pointer(&attached->input, stream_free);
}

static void on_terminal_drain(void *data)
{
    settle_input(((Output *)data)->attached);
}

static void on_input_end(void *data, const GError *error)
{
    g_clear_pointer(&((Attached *)data)->input, stream_free);
}

static void on_exit_of_child(void *data, const ChildExit *exit)
{
    Attached *attached = data;

    g_clear_pointer(&attached->child, child_release);
    if (attached->outcome)
        return;
    for (Output **output = (Output *[]){&attached->out, &attached->err, NULL}; *output; output++) {
        if ((*output)->stream)
            child_drain(stream_fd((*output)->stream), on_output, *output);
        g_clear_pointer(&(*output)->stream, child_discard);
    }
    set_outcome(attached, exit);
    close_socket(attached, NULL);
}

static void open_output(Attached *attached, Output *output, char channel, int fd)
{
    static const StreamHandler HANDLER = {on_output, on_terminal_drain, on_output_end};

    *output = (Output){attached, channel, fd < 0 ? NULL : stream_new(fd, &HANDLER, output)};
}

static bool start(Attached *attached, const cJSON *fields, GError **error)
{
    static const StreamHandler INPUT = {.on_drain = settle_input, .on_end = on_input_end};
    g_auto(Launch) launch = {0};
    const cJSON *tty = NULL;
    TerminalSize size = {80, 24};
    bool merge_stderr = false;
    ChildFds fds;

    attached->started = true;
    if (!launch_read_command(fields, &launch, error) || !json_read_object(fields, "tty", &tty, error) ||
        !terminal_read_size(tty, &size, error) ||
        !json_read_bool(fields, "merge_stderr", &merge_stderr, error))
        return false;
    if (launch.input || launch.timeout_s > 0)
        return FAIL(error, ERROR_INVALID, "this route takes neither 'stdin' nor 'timeout_s'");

    ChildSpec spec = launch_to_spec(&launch).child;
    spec.io = tty ? CHILD_PTY : merge_stderr ? CHILD_MERGED : CHILD_PIPES;
    spec.cols = (int)size.cols;
    spec.rows = (int)size.rows;
    attached->child = child_spawn(&spec, &fds, on_exit_of_child, attached, error);
    if (!attached->child)
        return false;
    attached->has_terminal = tty != NULL;
    attached->input = tty ? NULL : stream_new(fds.in, &INPUT, attached);
    open_output(attached, &attached->out, STDOUT_FILENO, fds.out);
    open_output(attached, &attached->err, STDERR_FILENO, fds.err);
    return true;
}

static bool control(Attached *attached, const cJSON *message, GError **error)
{
    TerminalSize size = {0};
    int signal = 0;

    if (json_item(message, "signal")) {
        if (!launch_read_signal(message, &signal, error))
            return false;
        child_signal(attached->child, signal);
    }
    if (!terminal_read_size(json_item(message, "resize"), &size, error))
        return false;
    if (attached->has_terminal && size.cols && size.rows)
        ioctl(stream_fd(attached->out.stream), TIOCSWINSZ,
              &(struct winsize){.ws_col = (unsigned short)size.cols, .ws_row = (unsigned short)size.rows});
    attached->input_closing |= json_bool(message, "eof");
    settle_input(attached);
    return true;
}

/* The socket is never paused, or a signal would wait behind input that the command does not read. */
static bool take_input(Attached *attached, const char *bytes, size_t length, GError **error)
{
    if (!attached->started)
        return FAIL(error, ERROR_INVALID, "the first message must be the command, as JSON");
    attached->unacknowledged_bytes += length;
    if (attached->unacknowledged_bytes > RUN_WINDOW_BYTES)
        return FAIL(error, ERROR_INVALID, "over %d bytes of input are not yet taken", RUN_WINDOW_BYTES);
    if (input_of(attached))
        stream_write(input_of(attached), bytes, length);
    settle_input(attached);
    return true;
}

static void on_message(void *data, bool is_text, const char *bytes, size_t length)
{
    Attached *attached = data;
    g_autoptr(GError) error = NULL;

    if (attached->outcome)
        return;

    g_autoptr(cJSON) json = is_text ? json_parse(bytes, length, &error) : NULL;
    if (!is_text)
        take_input(attached, bytes, length, &error);
    else if (json)
        (attached->started ? control : start)(attached, json, &error);
    if (error)
        refuse(attached, error);
}

static bool open_run(Request *req, GError **error)
{
    static const WebSocketHandler HANDLER = {on_message, on_socket_drain, attached_free};

    if (!websocket_check(req, error))
        return false;

    Attached *attached = g_new0(Attached, 1);
    attached->socket = websocket_accept(req, &HANDLER, attached);
    return true;
}

const Route ATTACHED_ROUTES[] = {
    {"GET", "/run", open_run, 0},
    {0},
};
