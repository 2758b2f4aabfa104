#include "guest/process_log.h"

#include "guest/config.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#define ROTATE_BYTES (2 * MIB)
#define TAIL_BYTES (256 * KIB)
#define MAX_LINE_BYTES (16 * KIB) /* a follower gets a longer line in pieces */
#define CURRENT ".log"
#define PREVIOUS ".log.1"
#define CRASH ".crash.log"

typedef struct {
    ProcessLog *log;
    Request *req;
    int64_t skipped_lines;
} Follower;

struct ProcessLog {
    char *name;
    int fd;
    size_t run_bytes;
    GString *partial; /* the unfinished last line */
    GQueue followers;
};

static char *log_path(const char *name, const char *suffix)
{
    return g_strconcat(config_state_dir(), "/", name, suffix, NULL);
}

static int open_log(const char *name, const char *suffix, int flags)
{
    g_autofree char *path = log_path(name, suffix);

    if (flags & O_CREAT)
        mkdir(config_state_dir(), 0755);
    return open(path, flags | O_CLOEXEC | O_NONBLOCK, 0644);
}

/* Puts the file's end before `text`, until that is `limit` bytes long. False if there is no such file. */
static bool prepend_tail(GString *text, const char *name, const char *suffix, size_t limit)
{
    autoclose int fd = open_log(name, suffix, O_RDONLY);
    struct stat info;

    if (fd < 0 || fstat(fd, &info) != 0)
        return false;

    size_t wanted = MIN((size_t)info.st_size, limit - text->len);
    g_autofree char *bytes = g_malloc(wanted);
    ssize_t length = pread(fd, bytes, wanted, info.st_size - (off_t)wanted);
    if (length > 0)
        g_string_prepend_len(text, bytes, length);
    return true;
}

static bool read_tail(GString *text, const char *name, size_t limit)
{
    bool has_current = prepend_tail(text, name, CURRENT, limit);

    return prepend_tail(text, name, PREVIOUS, limit) || has_current;
}

static void add_line(cJSON *parent, const char *key, const char *line, size_t length)
{
    json_add_text(parent, key, line, length - (length && line[length - 1] == '\r'));
}

static cJSON *last_lines(const GString *text, int count)
{
    cJSON *lines = cJSON_CreateArray();
    const char *end = text->str + text->len;
    const char *start = end;

    for (; count > 0 && start > text->str; count--) {
        const char *newline = memrchr(text->str, '\n', (size_t)(start - 1 - text->str));

        start = newline ? newline + 1 : text->str;
    }
    while (start < end) {
        const char *stop = memchr(start, '\n', (size_t)(end - start)) ?: end;

        add_line(lines, NULL, start, (size_t)(stop - start));
        start = stop + 1;
    }
    return lines;
}

cJSON *process_log_read(const char *name, bool crash, int lines)
{
    g_autoptr(GString) text = g_string_new(NULL);
    bool found = crash ? prepend_tail(text, name, CRASH, TAIL_BYTES) : read_tail(text, name, TAIL_BYTES);

    return found ? last_lines(text, lines) : NULL;
}

static void send_line(Request *req, const char *line, size_t length)
{
    cJSON *event = cJSON_CreateObject();

    add_line(event, "line", line, length);
    request_write_event(req, -1, "line", event);
}

static void on_follower_drained(void *data)
{
    Follower *follower = data;

    if (!follower->skipped_lines)
        return;

    cJSON *event = cJSON_CreateObject();
    json_add_int(event, "lines", follower->skipped_lines);
    request_write_event(follower->req, -1, "gap", event);
    follower->skipped_lines = 0;
}

static void on_follower_left(void *data)
{
    Follower *follower = data;

    g_queue_remove(&follower->log->followers, follower);
    g_free(follower);
}

void process_log_follow(ProcessLog *log, Request *req, int lines)
{
    g_autoptr(GString) text = g_string_new(NULL);
    Follower *follower = g_new(Follower, 1);
    const cJSON *line = NULL;

    read_tail(text, log->name, TAIL_BYTES);
    g_string_truncate(text, text->len - MIN(text->len, log->partial->len));

    g_autoptr(cJSON) history = last_lines(text, lines);
    request_begin_events(req);
    cJSON_ArrayForEach (line, history)
        send_line(req, line->valuestring, strlen(line->valuestring));

    *follower = (Follower){.log = log, .req = req};
    g_queue_push_tail(&log->followers, follower);
    request_on_close(req, on_follower_left, follower);
    request_on_drain(req, on_follower_drained, follower);
}

static void announce_line(ProcessLog *log)
{
    for (GList *link = log->followers.head; link; link = link->next) {
        Follower *follower = link->data;

        if (follower->skipped_lines || request_is_full(follower->req))
            follower->skipped_lines++;
        else
            send_line(follower->req, log->partial->str, log->partial->len);
    }
    g_string_truncate(log->partial, 0);
}

static void announce(ProcessLog *log, const char *bytes, size_t length)
{
    for (const char *end = bytes + length; bytes < end;) {
        size_t room = MIN((size_t)(end - bytes), MAX_LINE_BYTES - log->partial->len);
        const char *newline = memchr(bytes, '\n', room);

        g_string_append_len(log->partial, bytes, newline ? newline - bytes : (gssize)room);
        bytes = newline ? newline + 1 : bytes + room;
        if (newline || log->partial->len == MAX_LINE_BYTES)
            announce_line(log);
    }
}

static void rotate_if_due(ProcessLog *log)
{
    struct stat info;

    if (log->fd < 0 || fstat(log->fd, &info) != 0 || (info.st_nlink && (size_t)info.st_size < ROTATE_BYTES))
        return;

    g_autofree char *current = log_path(log->name, CURRENT);
    g_autofree char *previous = log_path(log->name, PREVIOUS);
    (void)rename(current, previous);
    fd_clear(&log->fd);
}

void process_log_write(ProcessLog *log, const char *bytes, size_t length)
{
    rotate_if_due(log);
    if (log->fd < 0)
        log->fd = open_log(log->name, CURRENT, O_WRONLY | O_CREAT | O_APPEND);
    if (write(log->fd, bytes, length) > 0)
        log->run_bytes += length;
    announce(log, bytes, length);
}

void process_log_note(ProcessLog *log, const char *format, ...)
{
    g_autoptr(GString) line = g_string_new(log->partial->len ? "\n[sandboxd] " : "[sandboxd] ");
    va_list arguments;

    va_start(arguments, format);
    g_string_append_vprintf(line, format, arguments);
    va_end(arguments);
    g_string_append_c(line, '\n');
    process_log_write(log, line->str, line->len);
}

void process_log_begin_run(ProcessLog *log)
{
    log->run_bytes = 0;
    if (log->fd < 0)
        process_log_write(log, "", 0);
}

void process_log_keep_crash(ProcessLog *log)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autofree char *path = log_path(log->name, CRASH);

    if (read_tail(text, log->name, MIN(log->run_bytes, TAIL_BYTES)))
        g_file_set_contents_full(path, text->str, (gssize)text->len, G_FILE_SET_CONTENTS_NONE, 0644, NULL);
}

ProcessLog *process_log_new(const char *name)
{
    ProcessLog *log = g_new(ProcessLog, 1);

    *log = (ProcessLog){.name = g_strdup(name), .fd = -1, .partial = g_string_new(NULL)};
    return log;
}

void process_log_free(ProcessLog *log)
{
    for (Follower *follower; (follower = g_queue_pop_head(&log->followers)); g_free(follower))
        request_end(follower->req);
    fd_clear(&log->fd);
    g_string_free(log->partial, true);
    g_free(log->name);
    g_free(log);
}
