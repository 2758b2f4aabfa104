#include "cli/attach.h"

#include "cli/socket.h"
#include "lib/wire.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <termios.h>

#define INPUT_BYTES (64 * KIB)
#define STUCK_OUTPUT_MS 1000
#define END_OF_INPUT "\004"

typedef struct {
    Socket *socket;
    bool is_run; /* else a terminal's socket, which has one channel and no window */
    bool has_terminal;
    bool reading;
    int64_t untaken_bytes;
    bool told_to_end;
    bool output_stuck;
} Attachment;

static const int FORWARDED[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGTSTP, SIGWINCH};

static int signal_pipe[2] = {-1, -1};
static struct termios cooked;
static bool is_raw;

static void restore_terminal(const char *unused)
{
    if (is_raw)
        tcsetattr(STDIN_FILENO, TCSADRAIN, &cooked);
    is_raw = false;
}

static void make_terminal_raw(void)
{
    if (tcgetattr(STDIN_FILENO, &cooked) != 0)
        return;

    struct termios raw = cooked;
    cfmakeraw(&raw);
    is_raw = tcsetattr(STDIN_FILENO, TCSADRAIN, &raw) == 0;
    ui.on_fatal = restore_terminal;
}

static cJSON *terminal_size(void)
{
    struct winsize size = {0};
    cJSON *json = cJSON_CreateObject();

    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    json_add_int(json, "cols", size.ws_col ?: 80);
    json_add_int(json, "rows", size.ws_row ?: 24);
    return json;
}

static void on_signal(int number)
{
    int saved = errno;
    unsigned char byte = (unsigned char)number;

    if (write(signal_pipe[1], &byte, 1) < 0)
        errno = saved;
}

/* Without SA_RESTART, so that a signal gets past output that nobody reads. One that is ignored, as under
 * nohup, stays so. */
static void catch_signals(bool catching)
{
    if (signal_pipe[0] < 0 && pipe2(signal_pipe, O_CLOEXEC | O_NONBLOCK) != 0)
        die_errno("open a pipe");
    for (size_t i = 0; i < G_N_ELEMENTS(FORWARDED); i++) {
        struct sigaction before;

        sigaction(FORWARDED[i], &(struct sigaction){.sa_handler = catching ? on_signal : SIG_DFL}, &before);
        if (before.sa_handler == SIG_IGN)
            sigaction(FORWARDED[i], &before, NULL);
    }
}

/* Takes `value`. */
static void send_control(Attachment *attachment, const char *key, cJSON *value)
{
    g_autoptr(cJSON) message = cJSON_CreateObject();

    json_add(message, key, value);
    socket_send_json(attachment->socket, message);
}

/* The command has no shell above it, so the kernel would discard its SIGTSTP. */
static void suspend(Attachment *attachment)
{
    bool was_raw = is_raw;

    send_control(attachment, "signal", cJSON_CreateNumber(SIGSTOP));
    restore_terminal(NULL);
    (void)raise(SIGSTOP);
    if (was_raw)
        make_terminal_raw();
    send_control(attachment, "signal", cJSON_CreateNumber(SIGCONT));
}

static void forward_signals(Attachment *attachment)
{
    for (unsigned char number; read(signal_pipe[0], &number, 1) == 1;) {
        if (number == SIGWINCH) {
            send_control(attachment, "resize", terminal_size());
        } else if (number == SIGTSTP) {
            suspend(attachment);
        } else if (attachment->is_run) {
            send_control(attachment, "signal", cJSON_CreateNumber(number));
            attachment->told_to_end |= number != SIGUSR1 && number != SIGUSR2;
        } else {
            restore_terminal(NULL);
            die_by_signal(number);
        }
    }
}

/* Once the command is told to end, output that nobody reads is dropped: a local process would be gone by
 * then. */
static void write_output(Attachment *attachment, int fd, const char *bytes, size_t length)
{
    struct pollfd room = {.fd = fd, .events = POLLOUT};

    while (length && !attachment->output_stuck) {
        forward_signals(attachment);
        attachment->output_stuck = attachment->told_to_end && poll(&room, 1, STUCK_OUTPUT_MS) == 0;

        ssize_t written = attachment->output_stuck
                              ? 0
                              : write(fd, bytes, attachment->told_to_end ? MIN(length, PIPE_BUF) : length);
        if (written >= 0) {
            bytes += written;
            length -= (size_t)written;
        } else if (errno == EAGAIN) {
            poll(&room, 1, STUCK_OUTPUT_MS);
        } else if (errno == EPIPE) {
            die_by_signal(SIGPIPE);
        } else if (errno != EINTR) {
            die_errno("write the command's output");
        }
    }
}

static void on_message(void *data, bool is_text, const char *bytes, size_t length)
{
    Attachment *attachment = data;

    if (!is_text && attachment->is_run) {
        write_output(attachment, *bytes == STDERR_FILENO ? STDERR_FILENO : STDOUT_FILENO, bytes + 1,
                     length - 1);
    } else if (!is_text) {
        write_output(attachment, STDOUT_FILENO, bytes, length);
    } else if (!attachment->is_run) {
        die("%.*s", (int)length, bytes);
    } else {
        g_autoptr(cJSON) json = json_parse_lossy(bytes, length, NULL);

        attachment->untaken_bytes -= CLAMP(json_int(json, "taken"), 0, attachment->untaken_bytes);
        if (json_item(json, "error")) {
            restore_terminal(NULL);
            ui_print(stderr, PLAIN, "sbx: %s\n", text_of(json_item(json, "error"), "message"));
        }
    }
}

static void end_input(Attachment *attachment)
{
    const char *end = attachment->has_terminal ? END_OF_INPUT : EOF_MESSAGE;

    attachment->reading = false;
    socket_send(attachment->socket, !attachment->has_terminal, end, strlen(end));
}

static void pass_input(Attachment *attachment)
{
    char bytes[INPUT_BYTES];
    ssize_t length = read(STDIN_FILENO, bytes, sizeof bytes);

    if (length > 0) {
        attachment->untaken_bytes += attachment->is_run ? length : 0;
        socket_send(attachment->socket, false, bytes, (size_t)length);
    } else if (length == 0 || (errno != EINTR && errno != EAGAIN)) {
        end_input(attachment);
    }
}

/* A background job that read its terminal would be stopped, though the command may want no input at all. */
static bool is_in_background(void)
{
    pid_t foreground = tcgetpgrp(STDIN_FILENO);

    return foreground > 0 && foreground != getpgrp();
}

static bool ends_a_process(int number)
{
    static const int OTHERS[] = {SIGCHLD, SIGCONT, SIGSTOP, SIGTSTP, SIGTTIN, SIGTTOU, SIGURG, SIGWINCH};

    for (size_t i = 0; i < G_N_ELEMENTS(OTHERS); i++)
        if (OTHERS[i] == number)
            return false;
    return number > 0 && number <= SIGSYS;
}

static int outcome_of(const Socket *socket)
{
    const char *reason = socket->close_reason ?: "";
    g_autoptr(cJSON) outcome = json_parse_lossy(reason, strlen(reason), NULL);
    int code = (int)(json_int(outcome, "exit_code") & UINT8_MAX);

    if (!json_item(outcome, "exit_code"))
        die("the command was cut off: its sandbox stopped, or the connection to %s was lost", api_url());
    if (json_bool(outcome, "oom_killed"))
        note("sbx: the sandbox ran out of memory");
    if (json_string(outcome, "signal") && ends_a_process(code - 128))
        die_by_signal(code - 128);
    return code;
}

static int pump(Attachment *attachment)
{
    Socket *socket = attachment->socket;

    if (attachment->has_terminal)
        make_terminal_raw();
    while (!socket->closed) {
        bool has_room =
            !socket_is_full(socket) && attachment->untaken_bytes + INPUT_BYTES <= RUN_WINDOW_BYTES;
        struct pollfd watched[] = {
            {.fd = signal_pipe[0], .events = POLLIN},
            {.fd = attachment->reading && has_room && !is_in_background() ? STDIN_FILENO : -1,
             .events = POLLIN}};

        socket_wait(socket, watched, G_N_ELEMENTS(watched));
        if (watched[0].revents)
            forward_signals(attachment);
        if (watched[1].revents && !socket->closed && !is_in_background())
            pass_input(attachment);
    }
    restore_terminal(NULL);
    catch_signals(false);
    return outcome_of(socket);
}

/* Then one pipe must carry both, or their order would be lost. */
static bool outputs_are_one(void)
{
    struct stat out;
    struct stat err;

    return fstat(STDOUT_FILENO, &out) == 0 && fstat(STDERR_FILENO, &err) == 0 && out.st_dev == err.st_dev &&
           out.st_ino == err.st_ino;
}

int attach_run(const char *sandbox_id, const cJSON *fields, bool with_stdin, GError **error)
{
    g_autofree char *path = g_strdup_printf(SANDBOXES "/%s/run", sandbox_id);
    g_autoptr(cJSON) start = json_copy(fields);
    bool merged = outputs_are_one();
    Attachment attachment = {
        .is_run = true,
        .reading = true,
        .has_terminal =
            with_stdin && merged && isatty(STDIN_FILENO) && isatty(STDOUT_FILENO) && !is_in_background(),
    };

    json_add(start, "tty", attachment.has_terminal ? terminal_size() : NULL);
    json_add_bool(start, "merge_stderr", merged);

    g_autofree char *text = json_print(start);
    if (!g_utf8_validate(text, -1, NULL))
        die("the command, its folder and its variables must be UTF-8");
    if (strlen(text) > MIB)
        die("the command and its variables are longer than 1 MiB");

    g_autoptr(Socket) socket = attachment.socket = socket_open(path, on_message, &attachment, error);
    if (!socket)
        return -1;
    ui_clear_progress();
    catch_signals(true);
    socket_send(socket, true, text, strlen(text));
    if (!with_stdin)
        end_input(&attachment);
    return pump(&attachment);
}

int attach_terminal(const char *sandbox_id, const char *name, const char *cwd)
{
    g_autoptr(cJSON) size = terminal_size();
    g_autofree char *escaped_name = api_escape(name ?: "");
    g_autofree char *escaped_cwd = api_escape(cwd ?: "");
    g_autofree char *path =
        g_strdup_printf(SANDBOXES "/%s/terminal?cols=%d&rows=%d&name=%s&cwd=%s", sandbox_id,
                        (int)json_int(size, "cols"), (int)json_int(size, "rows"), escaped_name, escaped_cwd);
    g_autoptr(GError) error = NULL;
    Attachment attachment = {.has_terminal = true, .reading = true};
    g_autoptr(Socket) socket = attachment.socket = socket_open(path, on_message, &attachment, &error);

    die_on(error);
    ui_clear_progress();
    catch_signals(true);
    return pump(&attachment);
}
