#include "gateway/model.h"

#include "gateway/hold.h"
#include "gateway/link.h"
#include "gateway/mask.h"
#include "gateway/share.h"

#define PREFIX "/model/"
#define VERSION "/v1/"
#define MAX_AGENT_BYTES 64
#define CONNECT_TIMEOUT_S 10.0
/* Shorter keys are stand-ins such as "ollama", and masking one would damage the model's text. */
#define MIN_MASKED_KEY_BYTES 12

typedef struct {
    Exchange *exchange;
    Sandbox *sandbox;    /* NULL until the caller and its path are accepted */
    const char *charged; /* the tenant whose share it uses, or NULL */
    GList link;
    char *agent;
    Id thread; /* empty if the path names none */
    bool anthropic;
    const char *path; /* what follows /v1/, with the query */
    GUri *base;
    char *key;
    bool bearer;
    Mask mask;
} ModelCall;

/* A name that ends in a dash stands for all that begin with it. */
static const char *const REQUEST_HEADERS[] = {
    "accept",         "content-type", "content-encoding", "user-agent",  "expect",     "anthropic-version",
    "anthropic-beta", "openai-beta",  "x-stainless-",     "x-app",       "originator", "session_id",
    "session-id",     "http-referer", "x-title",          "x-opencode-", NULL};
static const char *const RESPONSE_HEADERS[] = {"content-type",   "content-encoding",     "cache-control",
                                               "date",           "retry-after",          "retry-after-ms",
                                               "x-should-retry", "request-id",           "x-request-id",
                                               "x-ratelimit-",   "anthropic-ratelimit-", NULL};

static GQueue calls;
static Waiters synced;
static Share places;

static bool is_listed(const char *const *names, const Header *header)
{
    for (; *names; names++)
        if (g_str_has_suffix(*names, "-") ? header_starts(header, *names) : header_is(header, *names))
            return true;
    return false;
}

/* A key also opens files, batches, stored responses and billing, none of which a sandbox may reach. */
static bool is_model_call(const char *method, const char *path)
{
    static const char *const POSTS[] = {"messages",  "messages/count_tokens", "chat/completions",
                                        "responses", "responses/compact",     "responses/input_tokens",
                                        NULL};
    g_autofree char *name = g_strndup(path, strcspn(path, "?"));

    if (str_equal(method, "POST"))
        return str_index(POSTS, name) >= 0;
    return str_equal(method, "GET") &&
           g_regex_match_simple("^models(/[A-Za-z0-9][A-Za-z0-9._:-]*)?$", name, 0, 0);
}

/* Lets the control plane fail a task whose agent would retry in silence. */
static void tell_status(const ModelCall *call, int status, const char *retry_after)
{
    int64_t seconds = 0;

    if (!call->sandbox || !str_equal(relay_request(call->exchange)->method, "POST"))
        return;

    g_autoptr(cJSON) message = link_message("model_status");
    json_add_string(message, "id", call->sandbox->id.text);
    json_add_text(message, "agent", call->agent, strnlen(call->agent, MAX_AGENT_BYTES));
    json_add_string(message, "thread", *call->thread.text ? call->thread.text : NULL);
    json_add_int(message, "status", status);
    if (retry_after && g_ascii_string_to_signed(retry_after, 10, 0, INT32_MAX, &seconds, NULL))
        json_add_int(message, "retry_after_s", seconds);
    link_send(message);
}

static void refuse(const ModelCall *call, int status, const char *message)
{
    const char *type = status == 401   ? "authentication_error"
                       : status == 403 ? "permission_error"
                       : status == 404 ? "not_found_error"
                       : status == 429 ? "rate_limit_error"
                       : status < 500  ? "invalid_request_error"
                                       : "api_error";
    g_autofree char *text = g_strconcat("sandboxd: ", message, NULL);
    g_autoptr(cJSON) json = cJSON_CreateObject();

    if (call->anthropic)
        json_add_string(json, "type", "error");

    cJSON *error = cJSON_AddObjectToObject(json, "error");
    json_add_string(error, "type", type);
    json_add_text(error, "message", text, strlen(text));
    if (!call->anthropic) {
        cJSON_AddNullToObject(error, "param");
        cJSON_AddNullToObject(error, "code");
    }

    g_autofree char *body = json_print(json);
    tell_status(call, status, NULL);
    relay_reply(call->exchange, status, "Content-Type: application/json\r\nx-should-retry: false\r\n", body);
}

static void write_request(void *data, const Head *request, GString *out)
{
    const ModelCall *call = data;
    const char *base_path = g_uri_get_path(call->base);
    const char *name = g_uri_get_host(call->base);
    g_autofree char *target =
        g_strconcat(base_path, g_str_has_suffix(base_path, "/") ? "" : "/", call->path, NULL);

    head_write_request_line(out, request->method, target);
    g_string_append_printf(out, strchr(name, ':') ? "Host: [%s]" : "Host: %s", name);
    if (g_uri_get_port(call->base) > 0)
        g_string_append_printf(out, ":%d", g_uri_get_port(call->base));
    g_string_append(out, "\r\n");
    for (size_t i = 0; i < request->count; i++)
        if (is_listed(REQUEST_HEADERS, &request->headers[i]))
            head_copy(out, &request->headers[i]);
    /* The answer must be readable here. */
    head_write(out, "Accept-Encoding", "identity");
    if (*call->key)
        g_string_append_printf(out, call->bearer ? "Authorization: Bearer %s\r\n" : "x-api-key: %s\r\n",
                               call->key);
}

static void write_response(void *data, const Head *response, GString *out)
{
    const ModelCall *call = data;

    if (response->status >= 200)
        tell_status(call, response->status, head_get(response, "retry-after"));
    for (size_t i = 0; i < response->count; i++) {
        const Header *header = &response->headers[i];

        if (is_listed(RESPONSE_HEADERS, header) && !(call->mask.secret && strstr(header->value, call->key)))
            head_copy(out, header);
    }
}

/* Providers quote a key that they reject. */
static void filter_response(void *data, const char *bytes, size_t length, GString *out)
{
    ModelCall *call = data;

    if (call->mask.secret)
        mask_feed(&call->mask, bytes, length, out);
    else
        g_string_append_len(out, bytes, (gssize)length);
}

static void on_failure(void *data, RelayFailure failure, const GError *error)
{
    const ModelCall *call = data;
    const char *host = g_uri_get_host(call->base);
    g_autofree char *message =
        failure == RELAY_FORBIDDEN
            ? g_strdup_printf("the provider at %s has a private address that the operator has not allowed",
                              host)
            : g_strdup_printf("the provider at %s failed: %s", host, error->message);

    refuse(call, failure == RELAY_FORBIDDEN ? 403 : failure == RELAY_TIMEOUT ? 504 : 502, message);
}

static void on_end(void *data)
{
    ModelCall *call = data;

    if (call->charged)
        share_return(&places, call->charged);
    g_queue_unlink(&calls, &call->link);
    g_clear_pointer(&call->sandbox, sandbox_entry_unref);
    g_clear_pointer(&call->base, g_uri_unref);
    g_free(call->agent);
    g_free(call->key);
    g_free(call);
}

static bool is_one_word(const char *text)
{
    for (; *text; text++)
        if (!g_ascii_isgraph(*text))
            return false;
    return true;
}

static void forward(ModelCall *call, const cJSON *provider)
{
    const char *url = json_string(provider, "base_url");
    const char *key = json_string(provider, "key");

    call->base = url && is_one_word(url) ? g_uri_parse(url, G_URI_FLAGS_ENCODED, NULL) : NULL;
    call->key = g_strdup(key ? key : "");
    call->bearer = !str_equal(json_string(provider, "auth"), "x-api-key");
    if (strlen(call->key) >= MIN_MASKED_KEY_BYTES)
        call->mask.secret = call->key;

    const char *scheme = call->base ? g_uri_get_scheme(call->base) : NULL;
    bool tls = str_equal(scheme, "https");
    if (!(tls || str_equal(scheme, "http")) || str_empty(g_uri_get_host(call->base)) ||
        !is_one_word(call->key)) {
        refuse(call, 400, "the provider's URL or key is malformed; connect it again");
        return;
    }

    if (!share_take(&places, call->sandbox->tenant)) {
        refuse(call, 429, "this tenant has too many model calls under way");
        return;
    }
    call->charged = call->sandbox->tenant;

    RelayTarget target = {.host = g_uri_get_host(call->base),
                          .port = tls ? 443 : 80,
                          .tls = tls,
                          .allow_address = table_allows_address,
                          .timeout_s = CONNECT_TIMEOUT_S};
    if (g_uri_get_port(call->base) > 0)
        target.port = g_uri_get_port(call->base);
    relay_forward(call->exchange, &target, NULL);
}

static bool shows_placeholder(const Head *request, const Sandbox *sandbox)
{
    const char *bearer = head_get(request, "authorization");

    if (!sandbox || str_empty(sandbox->placeholder))
        return false;
    return token_equal(head_get(request, "x-api-key"), sandbox->placeholder) ||
           (bearer && strncasecmp(bearer, "Bearer ", 7) == 0 &&
            token_equal(bearer + 7, sandbox->placeholder));
}

/* /model/<agent>[/<thread>]/v1/<path> */
static void read_target(ModelCall *call, const char *target)
{
    const char *next = g_str_has_prefix(target, PREFIX) ? target + strlen(PREFIX) : "";
    Id thread;

    call->agent = g_strndup(next, strcspn(next, "/"));
    next += strlen(call->agent);
    if (*next && id_parse(next + 1, strcspn(next + 1, "/"), &thread)) {
        call->thread = thread;
        next += 1 + ID_LENGTH;
    }
    call->path = g_str_has_prefix(next, VERSION) ? next + strlen(VERSION) : "";
}

void model_route(void *data, Exchange *exchange, const Head *request)
{
    static const RelayHandler HANDLER = {.write_request = write_request,
                                         .write_response = write_response,
                                         .on_failure = on_failure,
                                         .on_end = on_end,
                                         .filter_response = filter_response};

    if (!table.synced) {
        hold_until(&synced, exchange, model_route);
        return;
    }

    Sandbox *sandbox = table_find_by_address(relay_peer(exchange)->ip);
    ModelCall *call = g_new(ModelCall, 1);

    *call = (ModelCall){.exchange = exchange, .link.data = call};
    read_target(call, request->target);
    call->anthropic = g_str_has_prefix(call->path, "messages") || head_get(request, "anthropic-version");
    g_queue_push_tail_link(&calls, &call->link);
    relay_attach(exchange, &HANDLER, call);
    if (!shows_placeholder(request, sandbox)) {
        refuse(call, 401, "the API key is not this sandbox's placeholder");
        return;
    }
    if (!is_model_call(request->method, call->path) || request->upgrade) {
        refuse(call, 404, "the model proxy forwards only calls to a model");
        return;
    }

    const cJSON *provider = table_provider(sandbox, call->agent);
    call->sandbox = sandbox_entry_ref(sandbox);
    if (provider)
        forward(call, provider);
    else
        refuse(call, 403,
               "no provider is connected for this agent; connect one with POST /v1/agents/{agent}/api-key");
}

void model_set_capacity(unsigned count)
{
    places.free = count;
}

void model_release(void)
{
    waiters_finish(&synced, NULL);
}

void model_end_calls(const Sandbox *sandbox)
{
    for (GList *link = calls.head; link; link = link->next)
        if (((ModelCall *)link->data)->sandbox == sandbox)
            relay_abort(((ModelCall *)link->data)->exchange);
}
