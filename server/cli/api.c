#include "cli/api.h"

#include "lib/env.h"
#include "lib/lines.h"

#define DEFAULT_URL "http://127.0.0.1:9090"
#define MAX_REPLY_BYTES (256 * MIB)
#define MAX_EVENT_BYTES (16 * MIB)

static struct {
    char *url;
    char *token;
    char *host;
    char *authority;
    const char *prefix; /* of every path */
    int port;
    bool use_tls;
} server;

char *api_login_path(void)
{
    return g_build_filename(g_get_user_config_dir(), "sbx", "login.json", NULL);
}

void api_use(const char *url, const char *token)
{
    g_autoptr(GUri) uri = g_uri_parse(url, G_URI_FLAGS_ENCODED, NULL);
    const char *scheme = uri ? g_uri_get_scheme(uri) : NULL;

    if ((!str_equal(scheme, "http") && !str_equal(scheme, "https")) || str_empty(g_uri_get_host(uri)) ||
        g_uri_get_userinfo(uri) || strpbrk(url, "?# \t\r\n"))
        die("'%s' is not a server's address, such as " DEFAULT_URL, url);
    for (const char *at = token; at && *at; at++)
        if (!g_ascii_isgraph(*at))
            die("the API key holds a space or a character that no key has");
    str_set(&server.url, url);
    while (g_str_has_suffix(server.url, "/"))
        server.url[strlen(server.url) - 1] = '\0';

    const char *authority = strstr(server.url, "://") + strlen("://");
    server.prefix = authority + strcspn(authority, "/");
    g_free(server.authority);
    server.authority = g_strndup(authority, (size_t)(server.prefix - authority));
    server.use_tls = str_equal(scheme, "https");
    server.port = g_uri_get_port(uri) > 0 ? g_uri_get_port(uri) : server.use_tls ? 443 : 80;
    str_set(&server.host, g_uri_get_host(uri));
    str_set(&server.token, token);
}

static cJSON *read_login(void)
{
    g_autofree char *path = api_login_path();
    g_autofree char *text = NULL;
    g_autoptr(GError) error = NULL;
    size_t length = 0;

    if (!g_file_get_contents(path, &text, &length, &error) && error->code == G_FILE_ERROR_NOENT)
        return NULL;

    cJSON *login = text ? json_parse(text, length, &error) : NULL;
    if (!login)
        die("%s: %s; run 'sbx login' again", path, error->message);
    return login;
}

const char *api_url(void)
{
    if (server.url)
        return server.url;

    const char *url = env_string("SANDBOXD_URL", NULL);
    const char *token = env_string("SANDBOXD_TOKEN", NULL);
    g_autoptr(cJSON) login = url && token ? NULL : read_login();

    api_use(url ?: json_string(login, "url") ?: DEFAULT_URL, token);
    /* A saved key goes only to the server that it was saved for. */
    if (!token && str_equal(server.url, json_string(login, "url")))
        api_use(json_string(login, "url"), json_string(login, "token"));
    return server.url;
}

char *api_escape(const char *text)
{
    return g_uri_escape_string(text, NULL, false);
}

static Connection *send_request(const ApiRequest *request, GError **error)
{
    api_url();

    Connection *connection = connection_open(server.host, server.port, server.use_tls, error);
    if (!connection)
        return NULL;

    g_autofree char *json = request->json ? json_print(request->json) : NULL;
    size_t length = json ? strlen(json) : request->length;
    GString *out = connection->out;

    g_string_append_printf(out, "%s %s%s HTTP/1.1\r\nHost: %s\r\nUser-Agent: sbx/" SBX_VERSION "\r\n%s",
                           request->method, server.prefix, request->path, server.authority,
                           request->headers ?: "");
    if (server.token)
        g_string_append_printf(out, "Authorization: Bearer %s\r\n", server.token);
    if (json)
        head_write(out, "Content-Type", "application/json");
    if (!str_equal(request->method, "GET"))
        g_string_append_printf(out, "Content-Length: %zu\r\n", length);
    g_string_append(out, "\r\n");
    g_string_append_len(out, json ?: request->bytes, (gssize)length);
    connection_flush(connection);
    return connection;
}

static bool receive_more(Connection *connection, GError **error)
{
    if (connection->ended)
        return FAIL(error, ERROR_UNAVAILABLE, "the connection to %s was lost", server.url);
    connection_wait(connection, NULL, 0);
    return true;
}

static bool read_head(Connection *connection, Message *reply, GError **error)
{
    message_begin(reply, HTTP_RESPONSE, false);
    while (!reply->has_head) {
        if (!receive_more(connection, error))
            return false;
        if (!message_read_head(reply, connection->in, NULL))
            return FAIL(error, ERROR_INTERNAL, "%s does not answer in HTTP", server.url);
    }
    return true;
}

static bool read_body(Connection *connection, Message *reply, const ApiRequest *sink, GError **error)
{
    while (!reply->complete) {
        if (!message_read_body(reply, connection->in, sink->on_body, sink->data, error))
            return false;
        if ((connection->ended && reply->head.body == BODY_UNTIL_CLOSE) || (sink->stop && *sink->stop))
            break;
        if (!reply->complete && !receive_more(connection, error))
            return false;
    }
    return true;
}

static void collect(void *data, const char *bytes, size_t length)
{
    if (g_string_append_len(data, bytes, (gssize)length)->len > MAX_REPLY_BYTES)
        die("the server's reply is longer than %zu bytes", MAX_REPLY_BYTES);
}

static GError *refusal(int status, const cJSON *body)
{
    GError *error = error_from_json(status, body);
    const char *message = json_string(json_item(body, "error"), "message") ?: json_string(body, "error");

    g_free(error->message);
    if (status == HTTP_STATUS_UNAUTHORIZED)
        error->message = g_strdup_printf("%s %s; run 'sbx login'", server.url,
                                         server.token ? "refuses the API key" : "needs an API key");
    else
        error->message =
            message ? g_strdup(message) : g_strdup_printf("%s answered with status %d", server.url, status);
    return error;
}

static cJSON *read_json(Connection *connection, Message *reply, bool is_success, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);

    if (!read_body(connection, reply, &(ApiRequest){.on_body = collect, .data = text}, error))
        return NULL;

    g_autoptr(cJSON) body = text->len ? json_parse_lossy(text->str, text->len, NULL) : cJSON_CreateObject();
    if (!is_success) {
        g_propagate_error(error, refusal(reply->head.status, body));
        return NULL;
    }
    return body ? g_steal_pointer(&body)
                : FAIL_NULL(error, ERROR_INTERNAL, "%s is not sandboxd's API", server.url);
}

cJSON *api_try(const ApiRequest *request, GError **error)
{
    g_autoptr(Connection) connection = send_request(request, error);
    __attribute__((cleanup(message_clear))) Message reply = {0};

    if (!connection || !read_head(connection, &reply, error))
        return NULL;

    bool is_success = reply.head.status / 100 == 2;
    if (!is_success || !request->on_body)
        return read_json(connection, &reply, is_success, error);
    return read_body(connection, &reply, request, error) ? cJSON_CreateObject() : NULL;
}

cJSON *api_call(const char *method, const cJSON *body, const char *path_format, ...)
{
    g_autoptr(GError) error = NULL;
    va_list arguments;

    va_start(arguments, path_format);
    g_autofree char *path = g_strdup_vprintf(path_format, arguments);
    va_end(arguments);

    cJSON *reply = api_try(&(ApiRequest){.method = method, .path = path, .json = body}, &error);
    die_on(error);
    return reply;
}

Connection *api_upgrade(const char *path, const char *headers, GError **error)
{
    g_autoptr(Connection) connection =
        send_request(&(ApiRequest){.method = "GET", .path = path, .headers = headers}, error);
    __attribute__((cleanup(message_clear))) Message reply = {0};

    if (!connection || !read_head(connection, &reply, error))
        return NULL;
    if (reply.head.status == HTTP_STATUS_SWITCHING_PROTOCOLS)
        return g_steal_pointer(&connection);
    read_json(connection, &reply, false, error);
    return NULL;
}

typedef struct {
    Lines lines;
    char *type;
    int64_t id;
    cJSON *payload; /* the server sends it on one line */
    EventFn *on_event;
    void *data;
} Events;

static bool on_event_line(void *data, const char *bytes, size_t length)
{
    Events *events = data;
    g_autofree char *line = g_strndup(bytes, length);
    char *value = line + strcspn(line, ":");

    if (*value)
        *value++ = '\0';
    g_strstrip(value);
    if (str_equal(line, "event")) {
        str_set(&events->type, value);
    } else if (str_equal(line, "id")) {
        events->id = g_ascii_strtoll(value, NULL, 10);
    } else if (str_equal(line, "data")) {
        cJSON_Delete(events->payload);
        events->payload = json_parse_lossy(value, strlen(value), NULL);
    } else if (!length && events->payload) {
        events->on_event(events->data, events->type ?: "message", events->payload, events->id);
        g_clear_pointer(&events->payload, cJSON_Delete);
        g_clear_pointer(&events->type, g_free);
    }
    return true;
}

static void on_event_bytes(void *data, const char *bytes, size_t length)
{
    g_autoptr(GError) error = NULL;

    lines_feed(&((Events *)data)->lines, bytes, length, on_event_line, data, &error);
    die_on(error);
}

bool api_events(const char *path, EventFn *on_event, void *data, const volatile sig_atomic_t *stop,
                GError **error)
{
    Events events = {.lines.max_bytes = MAX_EVENT_BYTES, .id = -1, .on_event = on_event, .data = data};
    g_autoptr(cJSON) reply = api_try(
        &(ApiRequest){
            .method = "GET", .path = path, .on_body = on_event_bytes, .data = &events, .stop = stop},
        error);

    lines_clear(&events.lines);
    cJSON_Delete(events.payload);
    g_free(events.type);
    return reply != NULL;
}
