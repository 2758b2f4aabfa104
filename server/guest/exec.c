/* POST /exec: a command that lasts as long as its request. */
#include "guest/launch.h"
#include "guest/routes.h"

#define DEFAULT_OUTPUT_BYTES (4 * MIB)
#define MAX_OUTPUT_BYTES (16 * MIB)
#define EXIT_NOT_EXECUTABLE 126
#define EXIT_NOT_FOUND 127

typedef struct {
    Request *req;
    Call *run;
    bool as_base64;
    size_t max_output_bytes;
    GString *held_stderr; /* of a streamed reply, where it follows stdout; else NULL */
} Exec;

static void exec_free(void *data)
{
    Exec *exec = data;

    g_clear_pointer(&exec->run, call_cancel);
    if (exec->held_stderr)
        g_string_free(exec->held_stderr, true);
    g_free(exec);
}

static bool on_streamed_output(void *data, bool is_stderr, const char *bytes, size_t length)
{
    Exec *exec = data;

    if (!is_stderr)
        return request_write(exec->req, bytes, length);
    g_string_append_len(exec->held_stderr, bytes,
                        (gssize)MIN(length, exec->max_output_bytes - exec->held_stderr->len));
    return true;
}

static void on_drain(void *data)
{
    run_resume(((Exec *)data)->run);
}

static void end_stream(Exec *exec, const RunResult *result)
{
    GString *trailer = exec->held_stderr;

    g_string_append_len(trailer, result->err->str, (gssize)result->err->len);
    if (trailer->len)
        g_string_prepend(trailer, "---stderr---\n");
    g_string_append_printf(trailer, "exit_code: %d\n", result->exit.code);
    request_write(exec->req, trailer->str, trailer->len);
    request_end(exec->req);
}

static void reply(Exec *exec, const RunResult *result)
{
    cJSON *json = cJSON_CreateObject();

    launch_add_output(json, "stdout", result->out->str, result->out->len, exec->as_base64);
    launch_add_output(json, "stderr", result->err->str, result->err->len, exec->as_base64);
    launch_add_result(json, result);
    json_add_bool(json, "truncated", result->truncated);
    request_reply_json(exec->req, 200, json);
}

static void on_finished(void *data, const RunResult *result, const GError *error)
{
    Exec *exec = data;

    exec->run = NULL;
    (exec->held_stderr ? end_stream : reply)(exec, result);
    exec_free(exec);
}

/* As a shell would report it. */
static void finish_unstarted(Exec *exec, const GError *error)
{
    g_autoptr(GString) out = g_string_new(NULL);
    g_autoptr(GString) err = g_string_new(error->message);
    int code = error_is(error, ERROR_NOT_FOUND) ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE;

    on_finished(exec, &(RunResult){.exit.code = code, .out = out, .err = g_string_append_c(err, '\n')}, NULL);
}

static bool post_exec(Request *req, GError **error)
{
    const cJSON *body = request_json(req, error);
    g_auto(Launch) launch = {0};
    int64_t max_output_bytes = DEFAULT_OUTPUT_BYTES;
    int encoding = 0;
    bool stream = false;

    if (!body || !launch_read_command(body, &launch, error) ||
        !json_read_bool(body, "stream", &stream, error) ||
        !json_read_choice(body, "encoding", LAUNCH_ENCODINGS, &encoding, error) ||
        !json_read_int(body, "max_output_bytes", 1, MAX_OUTPUT_BYTES, &max_output_bytes, error))
        return false;

    Exec *exec = g_new(Exec, 1);
    RunSpec spec = launch_to_spec(&launch);
    g_autoptr(GError) failure = NULL;

    *exec = (Exec){.req = req, .as_base64 = encoding, .max_output_bytes = (size_t)max_output_bytes};
    spec.max_output_bytes = exec->max_output_bytes;
    spec.on_output = stream ? on_streamed_output : NULL;
    exec->run = run_try_start(&spec, on_finished, exec, &failure);
    if (failure && !error_is(failure, ERROR_NOT_FOUND) && !error_is(failure, ERROR_FORBIDDEN)) {
        exec_free(exec);
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    request_on_close(req, exec_free, exec);
    if (stream) {
        exec->held_stderr = g_string_new(NULL);
        request_begin(req, 200, "text/plain; charset=utf-8");
        request_on_drain(req, on_drain, exec);
    }
    if (failure)
        finish_unstarted(exec, failure);
    return true;
}

const Route EXEC_ROUTES[] = {
    {"POST", "/exec", post_exec, HTTP_MAX_BODY_BYTES},
    {0},
};
