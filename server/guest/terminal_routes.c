/* Terminals, as the API gives them. */
#include "guest/config.h"
#include "guest/hooks.h"
#include "guest/routes.h"
#include "guest/terminal.h"
#include "guest/websocket.h"
#include "lib/manifest.h"

#include <string.h>

#define DEFAULT_COLS 80
#define DEFAULT_ROWS 24
#define TERMINAL_TYPE "xterm-256color"

static Terminal *find_terminal(Request *req, GError **error)
{
    return terminal_find(request_param(req, "name"), error);
}

static bool read_launch(const cJSON *fields, Launch *launch, GError **error)
{
    if (!launch_read(fields, config_app_dir(), launch, error))
        return false;
    if (launch->input || launch->timeout_s > 0)
        return FAIL(error, ERROR_INVALID, "a terminal takes neither 'stdin' nor 'timeout_s'");
    if (!launch->argv)
        launch->argv = hooks_as_user(config_shell(NULL));
    if (!json_item(json_item(fields, "env"), "TERM"))
        launch->env = g_environ_setenv(launch->env, "TERM", TERMINAL_TYPE, true);
    return true;
}

static bool check_name(const char *name, GError **error)
{
    return !name || manifest_is_name(name) ||
           FAIL(error, ERROR_INVALID, "'name' must have 1 to 64 letters, digits, '_' or '-'");
}

/* A WebSocket handshake has no body, so the query stands in for one. */
static cJSON *query_to_fields(Request *req, GError **error)
{
    g_autoptr(cJSON) fields = cJSON_CreateObject();

    for (const char *const *key = (const char *[]){"name", "cmd", "cwd", NULL}; *key; key++)
        if (!str_empty(request_query(req, *key)))
            json_add(fields, *key, cJSON_CreateString(request_query(req, *key)));
    for (const char *const *key = (const char *[]){"cols", "rows", NULL}; *key; key++) {
        int64_t cells = 0;

        if (!request_query_int(req, *key, 1, TERMINAL_MAX_CELLS, &cells, error))
            return NULL;
        if (cells)
            json_add_int(fields, *key, cells);
    }
    return g_steal_pointer(&fields);
}

static bool join(Terminal *terminal, Request *req, const cJSON *fields, GError **error)
{
    TerminalSize size = {.cols = json_int(fields, "cols"), .rows = json_int(fields, "rows")};

    if (!terminal_attach(terminal, req, error))
        return false;
    terminal_resize(terminal, size, NULL);
    return true;
}

static bool open_terminal(Request *req, GError **error)
{
    g_autoptr(cJSON) fields = query_to_fields(req, error);
    const char *name = json_string(fields, "name");
    TerminalSize size = {DEFAULT_COLS, DEFAULT_ROWS};
    g_auto(Launch) launch = {0};

    if (!fields || !websocket_check(req, error) || !check_name(name, error) ||
        !read_launch(fields, &launch, error) || !terminal_read_size(fields, &size, error))
        return false;

    Terminal *terminal = name ? terminal_find(name, NULL) : NULL;
    g_autoptr(GError) failure = NULL;
    if (!terminal || !terminal_is_running(terminal))
        terminal = terminal_start(name, &launch, size, &failure);
    if (terminal)
        return join(terminal, req, fields, error);

    /* A browser shows a script nothing of a refused handshake. */
    WebSocket *socket = websocket_accept(req, NULL, NULL);
    g_autofree char *message = g_utf8_make_valid(failure->message, -1);
    websocket_send(socket, true, message, strlen(message));
    websocket_close(socket, WEBSOCKET_SERVER_ERROR, "the terminal could not be started");
    return true;
}

static bool attach_terminal(Request *req, GError **error)
{
    g_autoptr(cJSON) fields = query_to_fields(req, error);
    Terminal *terminal = fields ? find_terminal(req, error) : NULL;

    return terminal && websocket_check(req, error) && join(terminal, req, fields, error);
}

static bool create_terminal(Request *req, GError **error)
{
    const cJSON *body = request_json(req, error);
    const char *name = NULL;
    TerminalSize size = {DEFAULT_COLS, DEFAULT_ROWS};
    g_auto(Launch) launch = {0};

    if (!body || !json_require_string(body, "name", KIB, &name, error) || !check_name(name, error) ||
        !read_launch(body, &launch, error) || !terminal_read_size(body, &size, error))
        return false;

    const Terminal *terminal = terminal_start(name, &launch, size, error);
    if (!terminal) {
        launch_blame_client(error);
        return false;
    }
    request_reply_json(req, 201, terminal_to_json(terminal));
    return true;
}

static bool list_terminals(Request *req, GError **error)
{
    cJSON *reply = cJSON_CreateObject();

    json_add(reply, "terminals", terminals_to_json());
    request_reply_json(req, 200, reply);
    return true;
}

static bool get_terminal(Request *req, GError **error)
{
    const Terminal *terminal = find_terminal(req, error);

    if (terminal)
        request_reply_json(req, 200, terminal_to_json(terminal));
    return terminal != NULL;
}

static bool delete_terminal(Request *req, GError **error)
{
    Terminal *terminal = find_terminal(req, error);

    if (terminal)
        request_hold(req, terminal_delete(terminal, request_reply_done, req));
    return terminal != NULL;
}

static bool post_input(Request *req, GError **error)
{
    Terminal *terminal = find_terminal(req, error);
    size_t length = 0;
    const char *bytes = g_bytes_get_data(request_body(req), &length);

    if (!terminal || !terminal_write(terminal, bytes, length, error))
        return false;
    request_reply_done(req, NULL);
    return true;
}

static bool post_resize(Request *req, GError **error)
{
    Terminal *terminal = find_terminal(req, error);
    const cJSON *body = terminal ? request_json(req, error) : NULL;
    TerminalSize size = {0};

    if (!body || !terminal_read_size(body, &size, error))
        return false;
    if (!size.cols && !size.rows)
        return FAIL(error, ERROR_INVALID, "'cols' or 'rows' is required");
    if (!terminal_resize(terminal, size, error))
        return false;
    request_reply_done(req, NULL);
    return true;
}

static bool post_signal(Request *req, GError **error)
{
    Terminal *terminal = find_terminal(req, error);
    const cJSON *body = terminal ? request_json(req, error) : NULL;
    int signal = 0;

    if (!body || !launch_read_signal(body, &signal, error) || !terminal_signal(terminal, signal, error))
        return false;
    request_reply_done(req, NULL);
    return true;
}

const Route TERMINAL_ROUTES[] = {
    {"GET", "/terminal", open_terminal, 0},
    {"POST", "/terminals", create_terminal, 0},
    {"GET", "/terminals", list_terminals, 0},
    {"GET", "/terminals/{name}", get_terminal, 0},
    {"DELETE", "/terminals/{name}", delete_terminal, 0},
    {"GET", "/terminals/{name}/socket", attach_terminal, 0},
    {"POST", "/terminals/{name}/input", post_input, 0},
    {"POST", "/terminals/{name}/resize", post_resize, 0},
    {"POST", "/terminals/{name}/signal", post_signal, 0},
    {0},
};
