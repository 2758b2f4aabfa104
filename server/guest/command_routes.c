/* Background commands, as the API gives them. */
#include "guest/command.h"
#include "guest/routes.h"

#define MAX_WAIT_S 3600

static Command *find_command(Request *req, GError **error)
{
    return command_find(request_param(req, "command"), error);
}

static bool start_command(Request *req, GError **error)
{
    const cJSON *body = request_json(req, error);
    g_auto(Launch) launch = {0};
    bool keep_stdin_open = false;
    bool keep_awake = true;
    bool attach = false;

    if (!body || !launch_read_command(body, &launch, error) ||
        !json_read_bool(body, "keep_stdin_open", &keep_stdin_open, error) ||
        !json_read_bool(body, "keep_awake", &keep_awake, error) ||
        !json_read_bool(body, "attach", &attach, error))
        return false;

    Command *command = command_start(&launch, keep_stdin_open, keep_awake, error);
    if (!command) {
        launch_blame_client(error);
        return false;
    }
    if (attach)
        return command_attach(command, req, 0, error);
    request_reply_json(req, 201, command_to_json(command));
    return true;
}

static bool list_commands(Request *req, GError **error)
{
    cJSON *reply = cJSON_CreateObject();

    json_add(reply, "commands", commands_to_json());
    request_reply_json(req, 200, reply);
    return true;
}

static void on_waited(void *data, const GError *unused)
{
    g_autoptr(GError) error = NULL;
    const Command *command = find_command(data, &error);

    if (!command) {
        request_fail(data, error);
        return;
    }

    cJSON *reply = command_to_json(command);
    command_add_output(command, reply, str_equal(request_query(data, "encoding"), "base64"));
    request_reply_json(data, 200, reply);
}

static bool get_command(Request *req, GError **error)
{
    Command *command = find_command(req, error);
    const char *encoding = request_query(req, "encoding");
    int64_t wait_s = 0;

    if (!command || !request_query_int(req, "wait_s", 0, MAX_WAIT_S, &wait_s, error))
        return false;
    if (!str_empty(encoding) && str_index(LAUNCH_ENCODINGS, encoding) < 0)
        return FAIL(error, ERROR_INVALID, "'encoding' must be text or base64");
    request_hold(req, command_await(command, (double)wait_s, on_waited, req));
    return true;
}

static bool delete_command(Request *req, GError **error)
{
    Command *command = find_command(req, error);

    if (command)
        request_hold(req, command_delete(command, request_reply_done, req));
    return command != NULL;
}

static bool get_events(Request *req, GError **error)
{
    Command *command = find_command(req, error);
    const char *last_id = request_header(req, "last-event-id");
    gint64 last_byte = -1;

    if (!command)
        return false;
    if (!str_empty(last_id) && !g_ascii_string_to_signed(last_id, 10, 0, INT64_MAX - 1, &last_byte, NULL))
        return FAIL(error, ERROR_INVALID, "'Last-Event-ID' must be the id of an event");

    int64_t since = last_byte + 1;
    return request_query_int(req, "since", 0, INT64_MAX, &since, error) &&
           command_attach(command, req, since, error);
}

static bool post_signal(Request *req, GError **error)
{
    Command *command = find_command(req, error);
    const cJSON *body = command ? request_json(req, error) : NULL;
    int signal = 0;

    if (!body || !launch_read_signal(body, &signal, error) || !command_signal(command, signal, error))
        return false;
    request_reply_done(req, NULL);
    return true;
}

static bool post_stdin(Request *req, GError **error)
{
    Command *command = find_command(req, error);
    bool then_close = false;

    if (!command || !request_query_bool(req, "close", &then_close, error) ||
        !command_write_input(command, request_body(req), then_close, error))
        return false;
    request_reply_done(req, NULL);
    return true;
}

const Route COMMAND_ROUTES[] = {
    {"POST", "/commands", start_command, HTTP_MAX_BODY_BYTES},
    {"GET", "/commands", list_commands, 0},
    {"GET", "/commands/{command}", get_command, 0},
    {"DELETE", "/commands/{command}", delete_command, 0},
    {"GET", "/commands/{command}/events", get_events, 0},
    {"POST", "/commands/{command}/signal", post_signal, 0},
    {"POST", "/commands/{command}/stdin", post_stdin, HTTP_MAX_BODY_BYTES},
    {0},
};
