#include "cli/ui.h"

#include "lib/env.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/resource.h>

Ui ui = {.failure_code = EXIT_FAILURE};

static bool progress_shown;

#define FORMAT(text, format)                                                                                 \
    va_list arguments;                                                                                       \
    va_start(arguments, format);                                                                             \
    g_autofree char *text = g_strdup_vprintf(format, arguments);                                             \
    va_end(arguments)

static bool is_terminal(FILE *file)
{
    return isatty(fileno(file)) && !str_equal(getenv("TERM"), "dumb");
}

void ui_clear_progress(void)
{
    if (progress_shown)
        fputs("\r\033[K", stderr);
    progress_shown = false;
}

static void flush(FILE *file)
{
    if (fflush(file) == 0 || file == stderr)
        return;
    if (errno == EPIPE)
        die_by_signal(SIGPIPE);
    die_errno("write the output");
}

void ui_print(FILE *to, Style style, const char *format, ...)
{
    FORMAT(raw, format);
    g_autofree char *text = g_utf8_make_valid(raw, -1);
    g_autoptr(GString) out = g_string_new(NULL);
    bool styled = style != PLAIN && is_terminal(to) && !env_string("NO_COLOR", NULL);

    ui_clear_progress();
    if (styled)
        g_string_append_printf(out, "\033[%dm", style);
    for (const char *at = text; *at; at = g_utf8_next_char(at))
        if (*at == '\n' || *at == '\t' || !g_unichar_iscntrl(g_utf8_get_char(at)))
            g_string_append_unichar(out, g_utf8_get_char(at));
    if (styled)
        g_string_append(out, "\033[0m");
    fputs(out->str, to);
    flush(to);
}

void ui_progress(const char *format, ...)
{
    if (!is_terminal(stderr))
        return;

    FORMAT(text, format);
    ui_print(stderr, DIM, "%.78s", text);
    progress_shown = true;
}

void die(const char *format, ...)
{
    FORMAT(message, format);

    if (ui.on_fatal)
        g_steal_pointer (&ui.on_fatal)(message);
    ui_print(stderr, RED, "sbx: %s\n", message);
    _exit(ui.failure_code);
}

void die_errno(const char *format, ...)
{
    const char *cause = g_strerror(errno);

    FORMAT(message, format);
    die("cannot %s: %s", message, cause);
}

void die_on(const GError *error)
{
    if (error)
        die("%s", error->message);
}

void die_by_signal(int number)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    (void)signal(number, SIG_DFL);
    (void)raise(number);
    _exit(128 + number);
}

void ui_print_json(const cJSON *json)
{
    g_autofree char *text = json_print(json);

    ui_clear_progress();
    puts(text);
    flush(stdout);
}

int ui_result(const cJSON *json, const char *line)
{
    ui_clear_progress();
    if (ui.json)
        ui_print_json(json);
    else if (line)
        ui_print(stdout, PLAIN, "%s\n", line);
    return EXIT_SUCCESS;
}

bool write_all(int fd, const char *bytes, size_t length)
{
    while (length) {
        ssize_t written = write(fd, bytes, length);

        if (written < 0 && errno == EAGAIN)
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        else if (written < 0 && errno != EINTR)
            return false;
        bytes += MAX(written, 0);
        length -= (size_t)MAX(written, 0);
    }
    return true;
}

GString *read_all(int fd, size_t max_bytes, const char *what)
{
    GString *text = g_string_new(NULL);
    char bytes[16 * KIB];

    for (ssize_t length; (length = read(fd, bytes, sizeof bytes)) != 0;) {
        if (length < 0)
            die_errno("read %s", what);
        g_string_append_len(text, bytes, length);
        if (text->len > max_bytes)
            die("%s is longer than %zu bytes", what, max_bytes);
    }
    return text;
}
