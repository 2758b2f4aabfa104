/* An MCP server on stdin and stdout. Each tool call is a child process that writes its result to a pipe, so
 * calls run side by side, and cancelling one is a signal. */
#include "cli/command.h"
#include "cli/mcp_tools.h"
#include "lib/lines.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#define MAX_MESSAGE_BYTES (32 * MIB)
#define MAX_CALLS 64
#define PROGRESS_INTERVAL_MS 5000

enum {
    RPC_PARSE_ERROR = -32700,
    RPC_INVALID_REQUEST = -32600,
    RPC_NO_SUCH_METHOD = -32601,
    RPC_INVALID_PARAMS = -32602,
    RPC_INTERNAL_ERROR = -32603,
};

/* The newest first. */
static const char *const VERSIONS[] = {"2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05", NULL};

typedef struct {
    cJSON *id; /* NULL once it is cancelled */
    cJSON *progress_token;
    int64_t progress;
    pid_t pid;
    int fd;
    GString *output;
} ToolCall;

static ToolCall calls[MAX_CALLS];
static size_t call_count;

/* Takes `value`. */
static void send_message(const char *key, cJSON *value, const cJSON *id, const char *method)
{
    g_autoptr(cJSON) message = cJSON_CreateObject();

    json_add_string(message, "jsonrpc", "2.0");
    json_add(message, "id", id ? json_copy(id) : method ? NULL : cJSON_CreateNull());
    json_add_string(message, "method", method);
    json_add(message, key, value);
    ui_print_json(message);
}

static void reply(const cJSON *id, cJSON *result)
{
    send_message("result", result, id, NULL);
}

static void refuse(const cJSON *id, int code, const char *text)
{
    cJSON *error = cJSON_CreateObject();

    json_add_int(error, "code", code);
    json_add_string(error, "message", text);
    send_message("error", error, id, NULL);
}

static cJSON *greeting(const cJSON *params)
{
    cJSON *result = cJSON_CreateObject();
    cJSON *server = cJSON_AddObjectToObject(result, "serverInfo");

    json_add_string(result, "protocolVersion",
                    VERSIONS[MAX(str_index(VERSIONS, json_string(params, "protocolVersion")), 0)]);
    cJSON_AddObjectToObject(cJSON_AddObjectToObject(result, "capabilities"), "tools");
    json_add_string(server, "name", "sbx");
    json_add_string(server, "version", SBX_VERSION);
    return result;
}

G_NORETURN static void finish_child(const cJSON *result)
{
    ui_print_json(result);
    _exit(EXIT_SUCCESS);
}

static void on_tool_failed(const char *message)
{
    finish_child(mcp_text_result(message, true));
}

static void start_call(const cJSON *id, const cJSON *params)
{
    int ends[2];

    if (!mcp_has_tool(json_string(params, "name"))) {
        refuse(id, RPC_INVALID_PARAMS, "there is no such tool");
        return;
    }
    if (call_count == MAX_CALLS) {
        refuse(id, RPC_INTERNAL_ERROR, "at most " G_STRINGIFY(MAX_CALLS) " tool calls run at once");
        return;
    }

    pid_t pid = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (pid < 0)
        die_errno("start a process");
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        dup2(ends[1], STDOUT_FILENO);
        ui.on_fatal = on_tool_failed;
        finish_child(mcp_call_tool(json_string(params, "name"), json_item(params, "arguments")));
    }
    close(ends[1]);
    calls[call_count++] =
        (ToolCall){.id = json_copy(id),
                   .progress_token = json_copy(json_item(json_item(params, "_meta"), "progressToken")),
                   .pid = pid,
                   .fd = ends[0],
                   .output = g_string_new(NULL)};
}

static void cancel_call(const cJSON *id)
{
    for (ToolCall *call = calls; call < calls + call_count; call++) {
        if (cJSON_Compare(call->id, id, true)) {
            kill(call->pid, SIGTERM);
            g_clear_pointer(&call->id, cJSON_Delete);
        }
    }
}

static void read_call(ToolCall *call)
{
    char bytes[64 * KIB];
    ssize_t length = read(call->fd, bytes, sizeof bytes);

    if (length > 0) {
        g_string_append_len(call->output, bytes, length);
        return;
    }
    if (call->id)
        reply(call->id, json_parse(call->output->str, call->output->len, NULL)
                            ?: mcp_text_result("the call ended with no result", true));
    waitpid(call->pid, NULL, 0);
    close(call->fd);
    cJSON_Delete(call->id);
    cJSON_Delete(call->progress_token);
    g_string_free(call->output, true);
    *call = calls[--call_count];
}

/* Clients give up on a call that stays silent for a minute. */
static void report_progress(void)
{
    for (ToolCall *call = calls; call < calls + call_count; call++) {
        if (!call->id || !call->progress_token)
            continue;

        cJSON *params = cJSON_CreateObject();
        json_add(params, "progressToken", json_copy(call->progress_token));
        json_add_int(params, "progress", ++call->progress);
        send_message("params", params, NULL, "notifications/progress");
    }
}

static void answer(const cJSON *id, const char *method, const cJSON *params)
{
    if (str_equal(method, "initialize")) {
        reply(id, greeting(params));
    } else if (str_equal(method, "ping")) {
        reply(id, cJSON_CreateObject());
    } else if (str_equal(method, "tools/list")) {
        cJSON *result = cJSON_CreateObject();

        json_add(result, "tools", json_copy(mcp_tools()));
        reply(id, result);
    } else if (str_equal(method, "tools/call")) {
        start_call(id, params);
    } else {
        refuse(id, RPC_NO_SUCH_METHOD, "there is no such method");
    }
}

static bool on_line(void *data, const char *line, size_t length)
{
    g_autoptr(GError) error = NULL;

    if (!length || (length == 1 && *line == '\r'))
        return true;

    g_autoptr(cJSON) message = json_parse_lossy(line, length, &error);
    const char *method = json_string(message, "method");
    const cJSON *id = json_item(message, "id");
    const cJSON *params = json_item(message, "params");

    if (!message)
        refuse(NULL, RPC_PARSE_ERROR, error->message);
    else if (!method && !json_item(message, "result") && !json_item(message, "error"))
        refuse(id, RPC_INVALID_REQUEST, "a message is an object with a 'method'");
    else if (method && id)
        answer(id, method, params);
    else if (str_equal(method, "notifications/cancelled"))
        cancel_call(json_item(params, "requestId"));
    return true;
}

static bool read_requests(Lines *lines)
{
    g_autoptr(GError) error = NULL;
    char bytes[64 * KIB];
    ssize_t length = read(STDIN_FILENO, bytes, sizeof bytes);

    if (length > 0)
        lines_feed(lines, bytes, (size_t)length, on_line, NULL, &error);
    die_on(error);
    return length > 0 || (length < 0 && errno == EAGAIN);
}

static int serve(const Args *args)
{
    Lines lines = {.max_bytes = MAX_MESSAGE_BYTES};
    int64_t progress_at = now_ms() + PROGRESS_INTERVAL_MS;

    for (bool reading = true; reading || call_count;) {
        struct pollfd watched[1 + MAX_CALLS] = {{.fd = reading ? STDIN_FILENO : -1, .events = POLLIN}};

        for (size_t i = 0; i < call_count; i++)
            watched[1 + i] = (struct pollfd){.fd = calls[i].fd, .events = POLLIN};
        poll(watched, 1 + call_count, call_count ? PROGRESS_INTERVAL_MS : -1);
        for (size_t i = call_count; i > 0; i--)
            if (watched[i].revents)
                read_call(&calls[i - 1]);
        if (now_ms() >= progress_at) {
            report_progress();
            progress_at = now_ms() + PROGRESS_INTERVAL_MS;
        }
        if (watched[0].revents)
            reading = read_requests(&lines);
    }
    lines_clear(&lines);
    return EXIT_SUCCESS;
}

const Command MCP_COMMAND = {"mcp",
                             "",
                             0,
                             0,
                             "Serve sandboxes as tools to an MCP client, on stdin and stdout",
                             "claude mcp add sandboxd -- sbx mcp",
                             serve,
                             .flags = COMMAND_NO_JSON};
