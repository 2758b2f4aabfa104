/* Finding a request's route, and reading what the client sent. */
#include "guest/http_private.h"

#include <inttypes.h>
#include <string.h>

static GHashTable *string_table_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

Request *request_new(Connection *connection, Stream *stream)
{
    Request *req = g_new(Request, 1);

    *req = (Request){
        .connection = connection,
        .stream = stream,
        .headers = string_table_new(),
        .params = string_table_new(),
        .query = string_table_new(),
        .reply_headers = g_string_new(NULL),
    };
    return req;
}

void request_free(Request *req)
{
    ev_timer_stop(EV_DEFAULT, &req->heartbeat);
    g_hash_table_unref(req->headers);
    g_hash_table_unref(req->params);
    g_hash_table_unref(req->query);
    g_bytes_unref(req->body);
    cJSON_Delete(req->json);
    g_string_free(req->reply_headers, true);
    g_free(req);
}

static bool match_path(const char *pattern, const char *path, GHashTable *params)
{
    g_hash_table_remove_all(params);
    while (*pattern) {
        if (*pattern != '{') {
            if (*pattern++ != *path++)
                return false;
            continue;
        }
        const char *name_end = strchr(pattern, '}');
        const char *value_end = strchrnul(path, '/');
        char *value = value_end > path ? g_uri_unescape_segment(path, value_end, NULL) : NULL;

        if (!value)
            return false;
        g_hash_table_insert(params, g_strndup(pattern + 1, (size_t)(name_end - pattern - 1)), value);
        pattern = name_end + 1;
        path = value_end;
    }
    return !*path;
}

/* GLib's own query parser refuses what is not UTF-8, as a file's name may be. */
static bool parse_query(const char *text, GHashTable *query, GError **error)
{
    g_auto(GStrv) fields = g_strsplit(text, "&", -1);

    for (char **field = fields; *field; field++) {
        const char *equals = strchrnul(g_strdelimit(*field, "+", ' '), '=');
        g_autofree char *name = g_uri_unescape_segment(*field, equals, NULL);
        g_autofree char *value = g_uri_unescape_string(*equals ? equals + 1 : "", NULL);

        if (!name || !value)
            return FAIL(error, ERROR_INVALID, "the query field '%.*s' holds NUL or a bad percent escape",
                        (int)MIN(equals - *field, 100), *field);
        if (!g_hash_table_contains(query, name))
            g_hash_table_insert(query, g_steal_pointer(&name), g_steal_pointer(&value));
    }
    return true;
}

const Route *request_route(Request *req, const Route *const *tables, const char *method, const char *target,
                           GError **error)
{
    const char *query = strchrnul(target, '?');
    g_autofree char *path = g_strndup(target, (size_t)(query - target));

    if (*query && !parse_query(query + 1, req->query, error))
        return NULL;
    for (; *tables; tables++)
        for (const Route *route = *tables; route->path; route++)
            if (str_equal(route->method, method) && match_path(route->path, path, req->params))
                return route;
    return FAIL_NULL(error, ERROR_NOT_FOUND, "no such route: %s %.200s", method, path);
}

const char *request_param(const Request *req, const char *name)
{
    return g_hash_table_lookup(req->params, name);
}

const char *request_query(const Request *req, const char *name)
{
    return g_hash_table_lookup(req->query, name);
}

const char *request_header(const Request *req, const char *lower_case_name)
{
    return g_hash_table_lookup(req->headers, lower_case_name);
}

bool request_query_int(const Request *req, const char *name, int64_t min, int64_t max, int64_t *out,
                       GError **error)
{
    const char *text = request_query(req, name);

    return str_empty(text) || g_ascii_string_to_signed(text, 10, min, max, out, NULL) ||
           FAIL(error, ERROR_INVALID, "'%s' must be a whole number from %" PRId64 " to %" PRId64, name, min,
                max);
}

bool request_query_bool(const Request *req, const char *name, bool *out, GError **error)
{
    static const char *const WORDS[] = {"false", "true", "0", "1", NULL};
    const char *text = request_query(req, name);

    if (str_empty(text))
        return true;

    g_autofree char *word = g_ascii_strdown(text, -1);
    int index = str_index(WORDS, word);
    if (index < 0)
        return FAIL(error, ERROR_INVALID, "'%s' must be true or false", name);
    *out = index % 2;
    return true;
}

GBytes *request_body(const Request *req)
{
    return req->body;
}

const cJSON *request_json(Request *req, GError **error)
{
    size_t length = 0;
    const char *text = g_bytes_get_data(req->body, &length);

    if (!req->json)
        req->json = length ? json_parse(text, length, error) : cJSON_CreateObject();
    if (req->json && !cJSON_IsObject(req->json))
        return FAIL_NULL(error, ERROR_INVALID, "the body must be a JSON object");
    return req->json;
}

bool request_wants_upgrade(const Request *req, const char *protocol)
{
    const char *wanted = request_header(req, "upgrade");

    return req->upgrade && wanted && g_ascii_strcasecmp(wanted, protocol) == 0;
}

void request_hold(Request *req, Call *call)
{
    req->held = call;
}

void request_on_close(Request *req, void (*on_close)(void *data), void *data)
{
    req->on_close = on_close;
    req->close_data = data;
}

void request_on_drain(Request *req, void (*on_drain)(void *data), void *data)
{
    req->on_drain = on_drain;
    req->drain_data = data;
}
