#include "gateway/model.h"

#include "gateway/budget.h"
#include "gateway/link.h"
#include "gateway/meter.h"
#include "gateway/model_request.h"
#include "gateway/scrub.h"
#include "gateway/share.h"
#include "lib/log.h"

#define PREFIX "/model/"
#define VERSION "/v1/"
#define MAX_AGENT_BYTES 64
#define CONNECT_TIMEOUT_S 10.0
/* Shorter keys are stand-ins such as "ollama", and masking one would damage the model's text. */
#define MIN_MASKED_KEY_BYTES 12
/* What a call is taken to claim until its body says otherwise. */
#define GUESSED_OUTPUT_TOKENS 32000
#define GUESSED_COST_PER_TOKEN 25e-6

/* Idle connections to one provider. A new one would delay the first token by two round trips. */
typedef struct {
    RelayPool pool;
    unsigned calls;
} Route;

typedef struct {
    Exchange *exchange;
    Sandbox *sandbox;   /* NULL until the caller and its path are accepted */
    const char *placed; /* the tenant whose share it uses, or NULL */
    GList link;
    char *agent;
    Id thread; /* empty if the path names none */
    bool anthropic;
    const char *path; /* what follows /v1/, with the query */
    GUri *base;
    Route *route;
    char *key;
    char *account; /* of a ChatGPT login, or NULL */
    bool bearer;
    bool operator_key;
    Scrub *scrub;

    bool metered;
    bool chat;
    Call *waiting; /* for room in a budget */
    Claim claim;
    ModelRequest body;
    cJSON *price;
    int status; /* of the final answer; 0 before it */
    Meter meter;
} ModelCall;

/* A name that ends in a dash stands for all that begin with it. */
static const char *const REQUEST_HEADERS[] = {
    "accept",       "content-type", "user-agent",  "expect",     "anthropic-version", "anthropic-beta",
    "openai-beta",  "x-stainless-", "x-app",       "originator", "session_id",        "session-id",
    "http-referer", "x-title",      "x-opencode-", NULL};
static const char *const RESPONSE_HEADERS[] = {
    "content-type",   "cache-control",        "date",       "retry-after",
    "retry-after-ms", "x-should-retry",       "request-id", "x-request-id",
    "x-ratelimit-",   "anthropic-ratelimit-", NULL};

static GQueue calls;
static Share places;
static GHashTable *routes; /* by tenant and base URL */

static bool is_listed(const char *const *names, const Header *header)
{
    for (; *names; names++)
        if (g_str_has_suffix(*names, "-") ? header_starts(header, *names) : header_is(header, *names))
            return true;
    return false;
}

/* A key also opens files, batches, stored responses and billing, none of which a sandbox may reach. */
static bool read_kind(ModelCall *call, const char *method)
{
    static const char *const METERED[] = {"messages", "chat/completions", "responses", "responses/compact",
                                          NULL};
    static const char *const FREE[] = {"messages/count_tokens", "responses/input_tokens", NULL};
    g_autofree char *name = g_strndup(call->path, strcspn(call->path, "?"));

    if (!str_equal(method, "POST"))
        return str_equal(method, "GET") &&
               g_regex_match_simple("^models(/[A-Za-z0-9][A-Za-z0-9._:-]*)?$", name, 0, 0);
    call->metered = str_index(METERED, name) >= 0;
    call->chat = str_equal(name, "chat/completions");
    return call->metered || str_index(FREE, name) >= 0;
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
                       : status == 402 ? (call->anthropic ? "billing_error" : "insufficient_quota")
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
        json_add(error, "code", status == 402 ? cJSON_CreateString(type) : cJSON_CreateNull());
    }

    g_autofree char *body = json_print(json);
    tell_status(call, status, NULL);
    relay_reply(call->exchange, status,
                status == 429 || status == 503
                    ? "Content-Type: application/json\r\nRetry-After: 1\r\n"
                    : "Content-Type: application/json\r\nx-should-retry: false\r\n",
                body);
}

static bool is_one_word(const char *text)
{
    for (; *text; text++)
        if (!g_ascii_isgraph(*text))
            return false;
    return true;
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
    if (call->account && is_one_word(call->account))
        head_write(out, "ChatGPT-Account-ID", call->account);
    if (*call->key)
        g_string_append_printf(out, call->bearer ? "Authorization: Bearer %s\r\n" : "x-api-key: %s\r\n",
                               call->key);
}

static bool approve(ModelCall *call, GError **error)
{
    const ModelRequest *body = &call->body;
    Usage most = {.input = (int64_t)body->prompt_bytes / (BYTES_PER_TOKEN - 1),
                  .output = (body->max_output ?: GUESSED_OUTPUT_TOKENS) * MAX(body->choices, 1)};

    call->price = json_copy(price_find(table.prices, body->model, body->tier));
    if (!call->price && budget_needs_price(&call->claim))
        return FAIL(error, ERROR_BUDGET,
                    "the model '%s%s%s' has no price, so it cannot be used under a budget of money; the "
                    "operator can add one with PATCH /v1/prices",
                    body->model, body->tier ? ":" : "", body->tier ?: "");
    if (body->names_other_models && budget_needs_price(&call->claim))
        return FAIL(
            error, ERROR_BUDGET,
            "a call with fallback or advisor models has no price, so it cannot be made under a budget of "
            "money");
    return budget_confirm(&call->claim, (Spend){(double)usage_total(&most), price_cost(call->price, &most)},
                          error);
}

static void filter_request(void *data, const char *bytes, size_t length, GString *out)
{
    ModelCall *call = data;
    g_autoptr(GError) error = NULL;

    if (!call->metered)
        g_string_append_len(out, bytes, (gssize)length);
    else if (model_request_feed(&call->body, bytes, length, out, &error) && !length && approve(call, &error))
        model_request_close(&call->body, call->chat, out);
    if (error)
        refuse(call, error_status(error), error->message);
}

static void on_response(void *data, const Head *response)
{
    ModelCall *call = data;
    g_autoptr(GError) error = NULL;

    if (response->status >= 200)
        call->status = response->status;
    if (!scrub_begin(call->scrub, call->exchange, response, &error)) {
        g_prefix_error(&error, "the provider ");
        refuse(call, 502, error->message);
    }
}

static void write_response(void *data, const Head *response, GString *out)
{
    const ModelCall *call = data;

    if (response->status >= 200)
        tell_status(call, response->status, head_get(response, "retry-after"));
    for (size_t i = 0; i < response->count; i++)
        if (is_listed(RESPONSE_HEADERS, &response->headers[i]))
            scrub_header(call->scrub, &response->headers[i], out);
}

static void filter_response(void *data, const char *bytes, size_t length, GString *out)
{
    ModelCall *call = data;
    int failure = call->meter.failure;

    if (!scrub_body(call->scrub, bytes, length, out))
        relay_abort(call->exchange);
    else if (call->metered)
        meter_feed(&call->meter, out->str, out->len);
    if (call->meter.failure != failure && call->status < 300)
        tell_status(call, call->meter.failure, NULL);
}

static void on_failure(void *data, RelayFailure failure, const GError *error)
{
    ModelCall *call = data;
    const char *host = g_uri_get_host(call->base);
    /* The operator's URL is not the tenant's to see, and the cause may name it. */
    g_autofree char *message =
        call->operator_key ? g_strdup("the operator's provider failed")
        : failure == RELAY_FORBIDDEN
            ? g_strdup_printf("the provider at %s has a private address that the operator has not allowed",
                              host)
            : g_strdup_printf("the provider at %s failed: %s", host, error->message);

    /* The caller abandoned it, so it is charged: the provider has refused nothing. */
    if (failure == RELAY_BROKEN && relay_client_ended(call->exchange)) {
        relay_abort(call->exchange);
        return;
    }
    if (call->operator_key && failure != RELAY_STALE)
        log_debug("the operator's provider failed", "host", host, "error", error->message);
    call->status = failure == RELAY_FORBIDDEN ? 403
                   : failure == RELAY_STALE   ? 503
                   : failure == RELAY_TIMEOUT ? 504
                                              : 502;
    refuse(call, call->status, message);
}

/* A provider bills a call that its caller has abandoned, and not one that it has refused. */
static void charge(const ModelCall *call)
{
    Usage usage = meter_usage(&call->meter, call->body.prompt_bytes);
    int64_t most = call->body.max_output ?: GUESSED_OUTPUT_TOKENS;

    /* Unlike a stream, a whole answer shows nothing of what has been written so far. */
    if (!call->body.streams && usage.estimated &&
        (call->meter.form == REPLY_UNKNOWN || call->meter.scan.depth))
        usage.output = MAX(usage.output, MIN(most, GUESSED_OUTPUT_TOKENS));
    if (call->claim.firm && call->status < 300 && (usage_total(&usage) || !call->meter.failure))
        ledger_add(&(Charge){.sandbox = call->sandbox,
                             .task = call->claim.task.text,
                             .model = call->body.model,
                             .operator_key = call->operator_key,
                             .priced = call->price,
                             .usage = usage,
                             .cost = price_cost(call->price, &usage)});
}

static void on_end(void *data)
{
    ModelCall *call = data;

    g_clear_pointer(&call->waiting, call_cancel);
    charge(call);
    budget_release(&call->claim);
    scrub_free(call->scrub);
    cJSON_Delete(call->price);
    if (call->route)
        call->route->calls--;
    if (call->placed)
        share_return(&places, call->placed);
    g_queue_unlink(&calls, &call->link);
    g_clear_pointer(&call->sandbox, sandbox_entry_unref);
    g_clear_pointer(&call->base, g_uri_unref);
    g_free(call->agent);
    g_free(call->key);
    g_free(call->account);
    g_free(call);
}

static gboolean drop_if_unused(void *name, void *value, void *unused)
{
    Route *route = value;

    if (route->calls || route->pool.idle.length)
        return false;
    relay_pool_clear(&route->pool);
    return true;
}

static Route *route_take(const char *tenant, const char *url)
{
    g_autofree char *name = g_strconcat(tenant, " ", url, NULL);

    if (!routes)
        routes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    if (!g_hash_table_contains(routes, name)) {
        g_hash_table_foreach_remove(routes, drop_if_unused, NULL);
        g_hash_table_insert(routes, g_strdup(name), g_new0(Route, 1));
    }

    Route *route = g_hash_table_lookup(routes, name);
    route->calls++;
    return route;
}

static void forward(const ModelCall *call)
{
    bool tls = str_equal(g_uri_get_scheme(call->base), "https");
    RelayTarget target = {.host = g_uri_get_host(call->base),
                          .port = tls ? 443 : 80,
                          .tls = tls,
                          .allow_address = table_allows_address,
                          .owner = call->sandbox->tenant,
                          .timeout_s = CONNECT_TIMEOUT_S};

    if (g_uri_get_port(call->base) > 0)
        target.port = g_uri_get_port(call->base);
    if (!relay_reuse_at_risk(call->exchange, &call->route->pool))
        relay_forward(call->exchange, &target, &call->route->pool);
}

static void admit(void *data, const GError *unused)
{
    ModelCall *call = data;
    double tokens =
        (double)MAX(relay_request(call->exchange)->length, 0) / BYTES_PER_TOKEN + GUESSED_OUTPUT_TOKENS;
    Spend guess = {tokens, tokens * GUESSED_COST_PER_TOKEN};
    g_autoptr(GError) error = NULL;

    call->waiting = NULL;
    if (!call->metered || budget_claim(&call->claim, call->sandbox, call->thread.text, guess, &error))
        forward(call);
    else if (error_is(error, ERROR_RATE_LIMITED))
        call->waiting = budget_wait(call->sandbox, admit, call);
    else
        refuse(call, error_status(error), error->message);
}

static void use_provider(ModelCall *call, const cJSON *provider)
{
    const char *url = json_string(provider, "base_url");
    const char *key = json_string(provider, "key");

    call->base = url && is_one_word(url) ? g_uri_parse(url, G_URI_FLAGS_ENCODED, NULL) : NULL;
    call->key = g_strdup(key ? key : "");
    call->account = g_strdup(json_string(provider, "account"));
    call->bearer = !str_equal(json_string(provider, "auth"), "x-api-key");
    call->operator_key = json_bool(provider, "operators");
    if (strlen(call->key) >= MIN_MASKED_KEY_BYTES)
        scrub_hide(call->scrub, call->key);

    const char *scheme = call->base ? g_uri_get_scheme(call->base) : NULL;
    if (!(str_equal(scheme, "https") || str_equal(scheme, "http")) || str_empty(g_uri_get_host(call->base)) ||
        !is_one_word(call->key)) {
        refuse(call, 400, "the provider's URL or key is malformed; connect it again");
        return;
    }

    if (!share_take(&places, call->sandbox->tenant)) {
        refuse(call, 429, "this tenant has too many model calls under way");
        return;
    }
    call->placed = call->sandbox->tenant;
    if (call->chat)
        relay_lengthen_request(call->exchange, strlen(USAGE_OPTION));
    call->route = route_take(call->sandbox->tenant, url);
    admit(call, NULL);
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

void model_route(Sandbox *sandbox, Exchange *exchange, const Head *request)
{
    static const RelayHandler HANDLER = {.write_request = write_request,
                                         .write_response = write_response,
                                         .on_failure = on_failure,
                                         .on_end = on_end,
                                         .filter_response = filter_response,
                                         .filter_request = filter_request,
                                         .on_response = on_response};

    ModelCall *call = g_new(ModelCall, 1);

    *call = (ModelCall){.exchange = exchange, .link.data = call, .scrub = scrub_new()};
    read_target(call, request->target);
    call->anthropic = g_str_has_prefix(call->path, "messages") || head_get(request, "anthropic-version");
    g_queue_push_tail_link(&calls, &call->link);
    relay_attach(exchange, &HANDLER, call);
    if (!shows_placeholder(request, sandbox)) {
        refuse(call, 401, "the API key is not this sandbox's placeholder");
        return;
    }
    if (!read_kind(call, request->method) || request->upgrade) {
        refuse(call, 404, "the model proxy forwards only calls to a model");
        return;
    }
    if (head_get(request, "content-encoding") || (call->metered && request->body == BODY_NONE)) {
        refuse(call, 400, "a call to a model needs a JSON body that is not compressed");
        return;
    }

    const cJSON *provider = table_provider(sandbox, call->agent);
    call->sandbox = sandbox_entry_ref(sandbox);
    if (provider)
        use_provider(call, provider);
    else
        refuse(call, 403,
               "no provider is connected for this agent; connect one with POST /v1/agents/{agent}/api-key");
}

void model_set_capacity(unsigned count)
{
    places.free = count;
}

void model_end_calls(const Sandbox *sandbox)
{
    for (GList *link = calls.head; link; link = link->next)
        if (((ModelCall *)link->data)->sandbox == sandbox)
            relay_abort(((ModelCall *)link->data)->exchange);
}
