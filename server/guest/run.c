#include "guest/run.h"

#include "lib/stream.h"

#define DEFAULT_OUTPUT_BYTES MIB
#define MAX_UNREAD_INPUT_BYTES (4 * MIB)

typedef struct Run Run;

typedef struct {
    Run *run;
    Stream *stream; /* NULL once it has ended */
    GString *text;
} Output;

struct Run {
    Call call;
    RunSpec spec; /* its pointers to the caller's memory are not used after the start */
    Child *child;
    Call *timer; /* the timeout, or the report of a failure to start */
    Stream *input;
    bool input_closing;
    Output out;
    Output err;
    RunResult result;
    RunDoneFn *done;
    void *data;
};

static void pause_output(Run *run, bool paused)
{
    if (run->out.stream)
        stream_pause(run->out.stream, paused);
    if (run->err.stream)
        stream_pause(run->err.stream, paused);
}

static void trim_output(Output *output)
{
    Run *run = output->run;
    size_t limit = run->spec.max_output_bytes;

    if (output->text->len <= limit)
        return;
    run->result.truncated = true;
    if (run->spec.keep_tail)
        g_string_erase(output->text, 0, (gssize)(output->text->len - limit));
    else
        g_string_truncate(output->text, limit);
}

static void on_output(void *data, const char *bytes, size_t length)
{
    Output *output = data;
    Run *run = output->run;

    if (run->spec.on_output) {
        if (!run->spec.on_output(run->data, output == &run->err, bytes, length))
            pause_output(run, true);
        return;
    }
    g_string_append_len(output->text, bytes, (gssize)length);
    /* A tail is cut only now and then, as that moves all of it. */
    if (!run->spec.keep_tail || output->text->len > 2 * run->spec.max_output_bytes)
        trim_output(output);
}

static void on_output_end(void *data, const GError *error)
{
    g_clear_pointer(&((Output *)data)->stream, stream_free);
}

static void open_output(Output *output, int fd)
{
    static const StreamHandler HANDLER = {.on_read = on_output, .on_end = on_output_end};

    if (fd >= 0)
        output->stream = stream_new(fd, &HANDLER, output);
}

static void finish_output(Output *output)
{
    if (output->stream)
        child_drain(stream_fd(output->stream), on_output, output);
    trim_output(output);
}

static void free_output(Output *output)
{
    g_clear_pointer(&output->stream, child_discard);
    g_string_free(output->text, true);
}

static void on_input_end(void *data, const GError *error)
{
    g_clear_pointer(&((Run *)data)->input, stream_free);
}

static void on_input_drain(void *data)
{
    Run *run = data;

    if (run->input_closing && !stream_pending(run->input))
        on_input_end(run, NULL);
}

bool run_write_input(Call *call, GBytes *bytes, bool then_close, GError **error)
{
    Run *run = (Run *)call;

    if (!run->input || run->input_closing)
        return FAIL(error, ERROR_CONFLICT, "the command's stdin is closed");
    if (bytes && g_bytes_get_size(bytes)) {
        if (stream_pending(run->input) > MAX_UNREAD_INPUT_BYTES)
            return FAIL(error, ERROR_RATE_LIMITED, "the command has over %zu bytes of stdin still to read",
                        MAX_UNREAD_INPUT_BYTES);
        stream_write(run->input, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    }
    run->input_closing = then_close;
    on_input_drain(run);
    return true;
}

static void run_free(Call *call)
{
    Run *run = (Run *)call;

    if (run->child)
        child_end(run->child, 0, NULL, NULL);
    g_clear_pointer(&run->timer, call_cancel);
    g_clear_pointer(&run->input, stream_free);
    free_output(&run->out);
    free_output(&run->err);
    g_free(run);
}

static void on_exit_of_child(void *data, const ChildExit *exit)
{
    Run *run = data;

    g_clear_pointer(&run->child, child_release);
    finish_output(&run->out);
    finish_output(&run->err);
    run->result.exit = *exit;
    run->done(run->data, &run->result, NULL);
    run_free(&run->call);
}

static void on_timeout(void *data, const GError *error)
{
    Run *run = data;

    run->timer = NULL;
    run->result.timed_out = true;
    child_stop(run->child, 0);
}

static void on_start_failed(void *data, const GError *error)
{
    Run *run = data;

    run->timer = NULL;
    run->done(run->data, NULL, error);
    run_free(&run->call);
}

static Run *run_new(const RunSpec *spec, RunDoneFn *done, void *data)
{
    Run *run = g_new(Run, 1);

    *run = (Run){
        .call.cancel = run_free,
        .spec = *spec,
        .out = {.run = run, .text = g_string_new(NULL)},
        .err = {.run = run, .text = g_string_new(NULL)},
        .done = done,
        .data = data,
    };
    run->spec.max_output_bytes = spec->max_output_bytes ?: DEFAULT_OUTPUT_BYTES;
    run->result = (RunResult){.out = run->out.text, .err = run->err.text};
    return run;
}

static bool run_spawn(Run *run, GError **error)
{
    static const StreamHandler INPUT_HANDLER = {.on_drain = on_input_drain, .on_end = on_input_end};
    ChildFds fds;

    run->child = child_spawn(&run->spec.child, &fds, on_exit_of_child, run, error);
    if (!run->child)
        return false;
    open_output(&run->out, fds.out);
    open_output(&run->err, fds.err);
    run->input = stream_new(fds.in, &INPUT_HANDLER, run);
    if (run->spec.timeout_s > 0)
        run->timer = call_after(run->spec.timeout_s, on_timeout, run);
    return run_write_input(&run->call, run->spec.input, !run->spec.keep_input_open, error);
}

Call *run_try_start(const RunSpec *spec, RunDoneFn *done, void *data, GError **error)
{
    Run *run = run_new(spec, done, data);

    if (run_spawn(run, error))
        return &run->call;
    run_free(&run->call);
    return NULL;
}

Call *run_start(const RunSpec *spec, RunDoneFn *done, void *data)
{
    Run *run = run_new(spec, done, data);
    GError *error = NULL;

    if (!run_spawn(run, &error))
        run->timer = call_later(error, on_start_failed, run);
    return &run->call;
}

void run_resume(Call *call)
{
    pause_output((Run *)call, false);
}

Child *run_child(Call *call)
{
    return ((Run *)call)->child;
}

char *run_describe_failure(const char *what, const RunResult *result, const GError *error)
{
    if (error)
        return g_strdup(error->message);
    if (result->exit.code == 0 && !result->timed_out)
        return NULL;

    size_t length = MIN(result->out->len, 4 * KIB);
    g_autofree char *tail = g_utf8_make_valid(result->out->str + result->out->len - length, (gssize)length);
    g_autofree char *how = result->timed_out ? g_strdup("timed out") : child_exit_describe(&result->exit);
    return g_strstrip(g_strdup_printf("%s %s\n%s", what, how, tail));
}
