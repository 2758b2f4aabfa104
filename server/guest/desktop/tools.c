#include "guest/desktop/tools.h"

#include "guest/desktop/actions.h"
#include "guest/desktop/desktop.h"
#include "guest/http.h"
#include "lib/id.h"
#include "lib/net.h"

#define PROTOCOL_VERSION "2025-03-26"
#define METHOD_NOT_FOUND (-32601)
#define INVALID_PARAMS (-32602)

static char *token;
static int port;

/* Takes `value`, which goes under "result" or "error". */
static void reply(Request *req, const char *key, cJSON *value)
{
    cJSON *message = cJSON_CreateObject();

    json_add_string(message, "jsonrpc", "2.0");
    json_add(message, "id", json_copy(json_item(request_json(req, NULL), "id")));
    json_add(message, key, value);
    request_reply_json(req, 200, message);
}

static void refuse(Request *req, int code, const char *text)
{
    cJSON *error = cJSON_CreateObject();

    json_add_int(error, "code", code);
    json_add_string(error, "message", text);
    reply(req, "error", error);
}

static void on_acted(void *req, const GString *png, const GError *error)
{
    cJSON *result = cJSON_CreateObject();
    cJSON *item = cJSON_CreateObject();

    if (png && png->len) {
        g_autofree char *base64 = g_base64_encode((const guchar *)png->str, png->len);

        json_add_string(item, "type", "image");
        json_add_string(item, "mimeType", "image/png");
        json_add_string(item, "data", base64);
    } else {
        json_add_string(item, "type", "text");
        json_add_string(item, "text", error ? error->message : "Done.");
    }
    json_add(cJSON_AddArrayToObject(result, "content"), NULL, item);
    json_add_bool(result, "isError", error != NULL);
    reply(req, "result", result);
}

static void on_desktop_started(void *req, const GError *error)
{
    const cJSON *params = json_item(request_json(req, NULL), "params");
    const Action *action = action_find(json_string(params, "name"), NULL);
    g_autoptr(GError) failure = error ? g_error_copy(error) : NULL;
    Call *call = error ? NULL : action_start(action, json_item(params, "arguments"), on_acted, req, &failure);

    if (call)
        request_hold(req, call);
    else
        on_acted(req, NULL, failure);
}

static cJSON *list_tools(void)
{
    cJSON *result = cJSON_CreateObject();
    cJSON *tools = cJSON_AddArrayToObject(result, "tools");

    for (const Action *action = ACTIONS; action->name; action++) {
        g_autofree char *schema = g_strconcat("{\"type\":\"object\",", action->schema, "}", NULL);
        cJSON *tool = cJSON_CreateObject();

        json_add_string(tool, "name", action->name);
        json_add_string(tool, "description", action->description);
        json_add(tool, "inputSchema", cJSON_Parse(schema));
        json_add(tools, NULL, tool);
    }
    return result;
}

static bool post_message(Request *req, GError **error)
{
    const cJSON *message = request_json(req, error);
    const char *method = json_string(message, "method");

    if (!message)
        return false;
    if (!method || !json_item(message, "id"))
        request_reply(req, 202, NULL, "", 0);
    else if (str_equal(method, "initialize"))
        reply(req, "result",
              cJSON_Parse("{\"protocolVersion\":\"" PROTOCOL_VERSION "\",\"capabilities\":{\"tools\":{}},"
                          "\"serverInfo\":{\"name\":\"desktop\",\"version\":\"" GUEST_VERSION "\"}}"));
    else if (str_equal(method, "ping"))
        reply(req, "result", cJSON_CreateObject());
    else if (str_equal(method, "tools/list"))
        reply(req, "result", list_tools());
    else if (!str_equal(method, "tools/call"))
        refuse(req, METHOD_NOT_FOUND, "there is no such method");
    else if (!action_find(json_string(json_item(message, "params"), "name"), NULL))
        refuse(req, INVALID_PARAMS, "there is no such tool");
    else
        request_hold(req, desktop_start(DESKTOP_DEFAULT_SIZE, on_desktop_started, req));
    return true;
}

/* How a server says that it has no stream of its own messages. */
static bool refuse_stream(Request *req, GError **error)
{
    request_reply(req, 405, NULL, "", 0);
    return true;
}

static void on_accept(void *data, int fd, const Address *peer)
{
    static const Route ROUTES[] = {{"POST", "/mcp", post_message, 0}, {"GET", "/mcp", refuse_stream, 0}, {0}};
    static const Route *const TABLES[] = {ROUTES, NULL};

    http_serve(fd, TABLES, token);
}

static bool start_listening(void)
{
    static Listener *listener;
    Address address;

    if (!listener && address_from_ip("127.0.0.1", 0, &address) &&
        (listener = listener_new(&address, 0, on_accept, NULL, NULL))) {
        getsockname(listener_fd(listener), &address.any, &(socklen_t){sizeof address});
        port = address_port(&address);
        token = token_new("");
    }
    return listener != NULL;
}

cJSON *tools_server_to_acp(void)
{
    if (!desktop_is_installed() || !start_listening())
        return NULL;

    g_autofree char *text =
        g_strdup_printf("{\"type\":\"http\",\"name\":\"desktop\",\"url\":\"http://127.0.0.1:%d/mcp\","
                        "\"headers\":[{\"name\":\"Authorization\",\"value\":\"Bearer %s\"}]}",
                        port, token);
    return cJSON_Parse(text);
}

int tools_port(void)
{
    return port;
}
