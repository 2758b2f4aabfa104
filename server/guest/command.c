#include "guest/command.h"

#include "guest/status.h"
#include "guest/wait.h"
#include "lib/id.h"

#include <inttypes.h>

#define MAX_RUNNING 128
#define MAX_FINISHED 100
#define KEPT_BYTES MIB           /* of one command */
#define FINISHED_BYTES (8 * MIB) /* of all that have ended */
#define CHUNK_BYTES (16 * KIB)   /* smaller ones are joined */
#define CHUNK_OVERHEAD_BYTES 128

/* Output is numbered by byte, across both streams. */
typedef struct {
    int64_t offset;
    bool is_stderr;
    GString *bytes;
} Chunk;

struct Command {
    Id id;
    cJSON *description; /* what never changes */
    bool keep_awake;
    Call *run; /* NULL once it has ended */
    RunResult result;
    int64_t finished_at_ms;
    bool deleted;

    GQueue chunks;
    size_t kept_bytes;
    int64_t output_bytes;
    GQueue readers;
    Waiters waiters;
};

typedef struct {
    Command *command;
    Request *req;
} Reader;

static GQueue commands; /* newest first */

static void chunk_free(void *data)
{
    Chunk *chunk = data;

    g_string_free(chunk->bytes, true);
    g_free(chunk);
}

static void command_free(Command *command)
{
    g_queue_remove(&commands, command);
    g_queue_clear_full(&command->chunks, chunk_free);
    cJSON_Delete(command->description);
    g_free(command);
}

static void keep_output(Command *command, bool is_stderr, const char *bytes, size_t length)
{
    Chunk *chunk = g_queue_peek_tail(&command->chunks);

    if (!chunk || chunk->is_stderr != is_stderr || chunk->bytes->len >= CHUNK_BYTES) {
        chunk = g_new(Chunk, 1);
        *chunk =
            (Chunk){.offset = command->output_bytes, .is_stderr = is_stderr, .bytes = g_string_new(NULL)};
        g_queue_push_tail(&command->chunks, chunk);
        command->kept_bytes += CHUNK_OVERHEAD_BYTES;
    }
    g_string_append_len(chunk->bytes, bytes, (gssize)length);
    command->kept_bytes += length;
    command->output_bytes += (int64_t)length;
    while (command->kept_bytes > KEPT_BYTES) {
        chunk = g_queue_pop_head(&command->chunks);
        command->kept_bytes -= chunk->bytes->len + CHUNK_OVERHEAD_BYTES;
        chunk_free(chunk);
    }
}

static int64_t first_kept_offset(const Command *command)
{
    return command->chunks.head ? ((Chunk *)command->chunks.head->data)->offset : 0;
}

/* The event's id is the number of its last byte. */
static void send_output(Request *req, int64_t offset, bool is_stderr, const char *bytes, size_t length)
{
    cJSON *event = cJSON_CreateObject();

    launch_add_output(event, "data", bytes, length, true);
    request_write_event(req, offset + (int64_t)length - 1, is_stderr ? "stderr" : "stdout", event);
}

static void send_exit(Request *req, const Command *command)
{
    request_write_event(req, -1, "exit", command_to_json(command));
    request_end(req);
}

static bool readers_have_room(const Command *command)
{
    for (GList *link = command->readers.head; link; link = link->next)
        if (request_is_full(((Reader *)link->data)->req))
            return false;
    return true;
}

static bool on_output(void *data, bool is_stderr, const char *bytes, size_t length)
{
    Command *command = data;

    for (GList *link = command->readers.head; link; link = link->next)
        send_output(((Reader *)link->data)->req, command->output_bytes, is_stderr, bytes, length);
    keep_output(command, is_stderr, bytes, length);
    return readers_have_room(command);
}

static void resume_output(void *data)
{
    Command *command = data;

    if (readers_have_room(command))
        run_resume(command->run);
}

static void on_reader_left(void *data)
{
    g_autofree Reader *reader = data;

    g_queue_remove(&reader->command->readers, reader);
    resume_output(reader->command);
}

bool command_attach(Command *command, Request *req, int64_t since, GError **error)
{
    if (since > command->output_bytes)
        return FAIL(error, ERROR_INVALID, "'since' is past the %" PRId64 " bytes written so far",
                    command->output_bytes);

    request_begin_events(req);
    request_write_event(req, -1, "start", json_copy(command->description));
    if (since < first_kept_offset(command)) {
        cJSON *gap = cJSON_CreateObject();

        json_add_int(gap, "bytes", first_kept_offset(command) - since);
        request_write_event(req, first_kept_offset(command) - 1, "gap", gap);
    }
    for (GList *link = command->chunks.head; link; link = link->next) {
        const Chunk *chunk = link->data;
        size_t skip = (size_t)MAX(since - chunk->offset, 0);

        if (skip < chunk->bytes->len)
            send_output(req, chunk->offset + (int64_t)skip, chunk->is_stderr, chunk->bytes->str + skip,
                        chunk->bytes->len - skip);
    }
    if (!command->run) {
        send_exit(req, command);
        return true;
    }

    Reader *reader = g_new(Reader, 1);
    *reader = (Reader){.command = command, .req = req};
    g_queue_push_tail(&command->readers, reader);
    request_on_close(req, on_reader_left, reader);
    request_on_drain(req, resume_output, command);
    return true;
}

/* Finished commands stay in the order of their start, but are forgotten in the order of their end. */
static void forget_old_commands(void)
{
    for (;;) {
        Command *oldest = NULL;
        size_t bytes = 0;
        int count = 0;

        for (GList *link = commands.head; link; link = link->next) {
            Command *command = link->data;

            if (command->run)
                continue;
            count++;
            bytes += command->kept_bytes;
            if (!oldest || command->finished_at_ms <= oldest->finished_at_ms)
                oldest = command;
        }
        if (count <= MAX_FINISHED && bytes <= FINISHED_BYTES)
            return;
        command_free(oldest);
    }
}

static void on_finished(void *data, const RunResult *result, const GError *error)
{
    Command *command = data;

    command->run = NULL;
    command->result = (RunResult){.exit = result->exit, .timed_out = result->timed_out};
    command->finished_at_ms = now_ms();
    for (Reader *reader; (reader = g_queue_pop_head(&command->readers)); g_free(reader))
        send_exit(reader->req, command);
    waiters_finish(&command->waiters, NULL);
    if (command->deleted)
        command_free(command);
    forget_old_commands();
    status_changed();
}

static int count_running(bool only_busy)
{
    int count = 0;

    for (GList *link = commands.head; link; link = link->next) {
        const Command *command = link->data;

        count += command->run && (command->keep_awake || !only_busy);
    }
    return count;
}

int commands_count_busy(void)
{
    return count_running(true);
}

static cJSON *describe(const Command *command, const Launch *launch)
{
    cJSON *json = cJSON_CreateObject();

    json_add_string(json, "id", command->id.text);
    launch_describe(launch, run_child(command->run), json);
    json_add_bool(json, "keep_awake", command->keep_awake);
    return json;
}

Command *command_start(const Launch *launch, bool keep_stdin_open, bool keep_awake, GError **error)
{
    if (count_running(false) >= MAX_RUNNING)
        return FAIL_NULL(error, ERROR_RATE_LIMITED, "a sandbox runs at most %d background commands at once",
                         MAX_RUNNING);

    g_autofree Command *command = g_new(Command, 1);
    RunSpec spec = launch_to_spec(launch);

    *command = (Command){.id = id_new(), .keep_awake = keep_awake};
    spec.keep_input_open = keep_stdin_open;
    spec.on_output = on_output;
    command->run = run_try_start(&spec, on_finished, command, error);
    if (!command->run)
        return NULL;
    command->description = describe(command, launch);
    g_queue_push_head(&commands, command);
    status_changed();
    return g_steal_pointer(&command);
}

Command *command_find(const char *id, GError **error)
{
    for (GList *link = commands.head; link; link = link->next)
        if (g_ascii_strcasecmp(((Command *)link->data)->id.text, id) == 0)
            return link->data;
    return FAIL_NULL(error, ERROR_NOT_FOUND, "no such command: '%.100s'", id);
}

Call *command_delete(Command *command, DoneFn *done, void *data)
{
    if (!command->run) {
        command_free(command);
        return call_later(NULL, done, data);
    }
    command->deleted = true;
    child_stop(run_child(command->run), 0);
    return waiters_add(&command->waiters, done, data);
}

static bool check_running(const Command *command, GError **error)
{
    return command->run || FAIL(error, ERROR_CONFLICT, "the command has ended");
}

bool command_signal(Command *command, int signal, GError **error)
{
    if (!check_running(command, error))
        return false;
    child_signal(run_child(command->run), signal);
    return true;
}

bool command_write_input(Command *command, GBytes *bytes, bool then_close, GError **error)
{
    return check_running(command, error) && run_write_input(command->run, bytes, then_close, error);
}

Call *command_await(Command *command, double timeout_s, DoneFn *done, void *data)
{
    if (!command->run || timeout_s <= 0)
        return call_later(NULL, done, data);
    return wait_with_timeout(&command->waiters, timeout_s, done, data);
}

cJSON *command_to_json(const Command *command)
{
    cJSON *json = json_copy(command->description);

    json_add_string(json, "status", command->run ? "running" : "exited");
    json_add_int(json, "output_bytes", command->output_bytes);
    json_add_time(json, "finished_at", command->finished_at_ms);
    if (!command->run)
        launch_add_result(json, &command->result);
    return json;
}

void command_add_output(const Command *command, cJSON *object, bool as_base64)
{
    g_autoptr(GString) out = g_string_new(NULL);
    g_autoptr(GString) err = g_string_new(NULL);

    for (GList *link = command->chunks.head; link; link = link->next) {
        const Chunk *chunk = link->data;

        g_string_append_len(chunk->is_stderr ? err : out, chunk->bytes->str, (gssize)chunk->bytes->len);
    }
    launch_add_output(object, "stdout", out->str, out->len, as_base64);
    launch_add_output(object, "stderr", err->str, err->len, as_base64);
    json_add_bool(object, "truncated", first_kept_offset(command) > 0);
}

cJSON *commands_to_json(void)
{
    cJSON *list = cJSON_CreateArray();

    for (GList *link = commands.head; link; link = link->next)
        json_add(list, NULL, command_to_json(link->data));
    return list;
}
