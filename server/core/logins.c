#include "core/logins.h"

#include "core/providers.h"
#include "core/vendors.h"
#include "lib/env.h"
#include "lib/http_client.h"
#include "store/providers.h"

#include <string.h>

#define MAX_FILE_BYTES (256 * KIB)
#define MAX_TOKEN_BYTES (8 * KIB)
#define TIMEOUT_S 30
#define MAX_UNDER_WAY 32
#define NEARLY_OUT_MS 60000
#define ASSUMED_LIFE_MS 3600000
#define MAX_RETRY_MS 300000
#define STORE_RETRY_S 10
#define MAX_WAIT_MS 3600000

typedef struct {
    const char *agent;
    const char *file;
    const char *group; /* the file's object with the next two */
    const char *access_key;
    const char *refresh_key;
    const char *client_id;
    const char *token_url;
    const char *base_url; /* NULL where API keys go too */
} Issuer;

static Issuer claude = {"claude-code",
                        "~/.claude/.credentials.json",
                        "claudeAiOauth",
                        "accessToken",
                        "refreshToken",
                        "9d1c250a-e61b-44d9-88ed-5944d1962f5e",
                        "https://platform.claude.com/v1/oauth/token",
                        NULL};
static Issuer codex = {"codex",
                       "~/.codex/auth.json",
                       "tokens",
                       "access_token",
                       "refresh_token",
                       "app_EMoamEEZ73f0CkXaXp7hrann",
                       "https://auth.openai.com/oauth/token",
                       "https://chatgpt.com/backend-api/codex"};

typedef struct {
    char *tenant;
    const Issuer *issuer;
    cJSON *details;     /* with sealed_refresh, and maybe refresh_at and refresh_failures */
    cJSON *stored;      /* the details as they were read; NULL for an import */
    char *access_token; /* the new one */
    int64_t expires_at;
    Waiters waiters;
} Refresh;

static GQueue refreshes;
static Call *timer;

static void schedule(int64_t delay_ms);

static const Issuer *issuer_of(const char *agent_id)
{
    return str_equal(agent_id, claude.agent) ? &claude : str_equal(agent_id, codex.agent) ? &codex : NULL;
}

bool login_is_supported(const cJSON *agent)
{
    return issuer_of(agent->string) != NULL;
}

bool login_has_ended(const cJSON *provider)
{
    return json_item(provider, "sealed_refresh") && !json_item(provider, "refresh_at");
}

static const char *read_token(const cJSON *object, const char *key)
{
    const char *token = json_string(object, key);

    return token && strlen(token) <= MAX_TOKEN_BYTES && g_regex_match_simple("^[!-~]+\\z", token, 0, 0)
               ? token
               : NULL;
}

/* In ms; 0 if it is not a JWT with an expiry. */
static int64_t jwt_expiry(const char *token)
{
    g_auto(GStrv) parts = g_strsplit(token, ".", 3);
    if (g_strv_length(parts) != 3)
        return 0;

    g_autofree char *padded = g_strconcat(g_strdelimit(g_strdelimit(parts[1], "-", '+'), "_", '/'),
                                          &"==="[3 - (4 - strlen(parts[1]) % 4) % 4], NULL);
    size_t length = 0;
    g_autofree char *text = (char *)g_base64_decode(padded, &length);
    g_autoptr(cJSON) claims = json_parse(text, length, NULL);
    return CLAMP(json_int(claims, "exp"), 0, UINT32_MAX) * 1000;
}

static char *seal_context(const Refresh *refresh)
{
    return g_strdup_printf("login/%s/%s", refresh->tenant, refresh->issuer->agent);
}

static void set_refresh_token(Refresh *refresh, const char *token)
{
    g_autofree char *context = seal_context(refresh);
    g_autofree char *sealed = key_seal(&secrets_key, context, token);

    json_set(refresh->details, "sealed_refresh", cJSON_CreateString(sealed));
}

/* The last quarter of a token's life is left for retries, and for a control plane that is down. */
static bool save(Refresh *refresh, GError **error)
{
    int64_t life_ms = refresh->expires_at ? refresh->expires_at - now_ms() : ASSUMED_LIFE_MS;
    int64_t refresh_at = now_ms() + MAX(life_ms / 4 * 3, 1000);

    json_set(refresh->details, "refresh_at", cJSON_CreateNumber((double)refresh_at));
    json_set(refresh->details, "refresh_failures", NULL);
    json_set(refresh->details, "check_error", NULL);
    if (!provider_save(refresh->tenant, refresh->issuer->agent, refresh->access_token, refresh->details,
                       error))
        return false;
    store_sync(NULL, NULL);
    return true;
}

static void finish(void *data, const GError *error)
{
    Refresh *refresh = data;

    g_queue_remove(&refreshes, refresh);
    waiters_finish(&refresh->waiters, error);
    cJSON_Delete(refresh->details);
    cJSON_Delete(refresh->stored);
    g_free(refresh->access_token);
    g_free(refresh->tenant);
    g_free(refresh);
    schedule(0);
}

/* The tenant may have disconnected or replaced it meanwhile. */
static bool is_still_stored(const Refresh *refresh)
{
    g_autoptr(cJSON) rows = store_list_providers(refresh->tenant, NULL);
    const cJSON *row = NULL;

    cJSON_ArrayForEach (row, rows)
        if (cJSON_Compare(json_item(row, "details"), refresh->stored, true))
            return true;
    return false;
}

static void note_failure(Refresh *refresh, const GError *failure)
{
    int64_t failures = json_int(refresh->details, "refresh_failures");
    int64_t retry_at = now_ms() + MIN((int64_t)2000 << MIN(failures, 10), MAX_RETRY_MS);

    log_warn("login not refreshed", "tenant", refresh->tenant, "error", failure->message);
    json_set(refresh->details, "refresh_failures", cJSON_CreateNumber((double)failures + 1));
    json_set(refresh->details, "refresh_at",
             error_is(failure, ERROR_INVALID) ? NULL : cJSON_CreateNumber((double)retry_at));
    json_set(refresh->details, "checked", cJSON_CreateFalse());
    json_set(refresh->details, "check_error", cJSON_CreateString(failure->message));
}

/* The old refresh token is spent, so the outcome is kept in memory until the store takes it. */
static void store_outcome(void *data, const GError *unused)
{
    Refresh *refresh = data;
    g_autoptr(GError) error = NULL;

    if (!is_still_stored(refresh) ||
        (refresh->access_token ? save(refresh, &error)
                               : store_set_provider_details(refresh->tenant, refresh->issuer->agent,
                                                            refresh->details, &error))) {
        finish(refresh, NULL);
        return;
    }
    log_error("login not stored yet", "tenant", refresh->tenant, "error", error->message);
    call_after(STORE_RETRY_S, store_outcome, refresh);
}

/* ERROR_INVALID means that trying again is no use. */
static bool accept_tokens(Refresh *refresh, const HttpResponse *response, GError **error)
{
    g_autoptr(cJSON) reply = http_json(response);
    const char *access_token = read_token(reply, "access_token");
    int64_t life_s = CLAMP(json_int(reply, "expires_in"), 0, INT32_MAX);

    if (response->status == 400 || response->status == 401)
        return FAIL(error, ERROR_INVALID, "the login has ended (HTTP %d); log in again and import the new %s",
                    response->status, refresh->issuer->file);
    if (response->status != 200 || !access_token)
        return FAIL(error, ERROR_UNAVAILABLE, "the login could not be refreshed: HTTP %d with no token",
                    response->status);
    if (read_token(reply, "refresh_token"))
        set_refresh_token(refresh, read_token(reply, "refresh_token"));
    json_set(refresh->details, "checked", cJSON_CreateTrue());
    refresh->access_token = g_strdup(access_token);
    refresh->expires_at = life_s ? now_ms() + life_s * 1000 : jwt_expiry(access_token);
    return true;
}

static void on_answered(void *data, const HttpResponse *response, const GError *send_error)
{
    Refresh *refresh = data;
    g_autoptr(GError) error = NULL;

    if (send_error)
        error = error_new(ERROR_UNAVAILABLE, "the login could not be refreshed: %s", send_error->message);
    else
        accept_tokens(refresh, response, &error);
    if (refresh->stored) {
        if (error)
            note_failure(refresh, error);
        store_outcome(refresh, NULL);
    } else {
        if (!error)
            save(refresh, &error);
        finish(refresh, error);
    }
}

static void on_unsendable(void *data, const GError *error)
{
    on_answered(data, NULL, error);
}

static void ask_for_tokens(Refresh *refresh)
{
    GError *error = NULL;
    g_autofree char *context = seal_context(refresh);
    g_autofree char *token =
        key_open(&secrets_key, context, json_string(refresh->details, "sealed_refresh"), &error);
    g_autoptr(cJSON) body = cJSON_CreateObject();

    json_add_string(body, "grant_type", "refresh_token");
    json_add_string(body, "refresh_token", token);
    json_add_string(body, "client_id", refresh->issuer->client_id);
    if (token)
        http_start(&(HttpRequest){.method = "POST",
                                  .url = refresh->issuer->token_url,
                                  .json = body,
                                  .timeout_s = TIMEOUT_S,
                                  .max_body_bytes = MIB},
                   on_answered, refresh);
    else
        call_later(error, on_unsendable, refresh);
}

/* Takes `details`. */
static Refresh *refresh_new(const char *tenant, const Issuer *issuer, cJSON *details)
{
    Refresh *refresh = g_new(Refresh, 1);

    *refresh = (Refresh){.tenant = g_strdup(tenant),
                         .issuer = issuer,
                         .details = details,
                         .stored = json_item(details, "refresh_at") ? json_copy(details) : NULL};
    g_queue_push_tail(&refreshes, refresh);
    return refresh;
}

/* A refresh token works once, so a login never has two refreshes under way. */
static bool is_under_way(const char *tenant, const Issuer *issuer)
{
    for (GList *link = refreshes.head; link; link = link->next)
        if (((Refresh *)link->data)->issuer == issuer && str_equal(((Refresh *)link->data)->tenant, tenant))
            return true;
    return false;
}

static void on_due(void *data, const GError *unused)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(cJSON) rows = store_refreshable_providers(&error);
    const cJSON *row = NULL;
    int64_t wait_ms = rows ? MAX_WAIT_MS : MAX_RETRY_MS;

    timer = NULL;
    if (error)
        log_error("logins not read", "error", error->message);
    cJSON_ArrayForEach (row, rows) {
        const char *tenant = json_string(row, "tenant_id");
        const Issuer *issuer = issuer_of(json_string(row, "agent"));
        int64_t left_ms = json_int(json_item(row, "details"), "refresh_at") - now_ms();

        if (left_ms > 0)
            wait_ms = MIN(wait_ms, left_ms);
        else if (refreshes.length < MAX_UNDER_WAY && !is_under_way(tenant, issuer))
            ask_for_tokens(refresh_new(tenant, issuer, json_copy(json_item(row, "details"))));
    }
    schedule(wait_ms);
}

static void schedule(int64_t delay_ms)
{
    g_clear_pointer(&timer, call_cancel);
    timer = call_after((double)delay_ms / 1000, on_due, NULL);
}

static cJSON *read_file(const Issuer *issuer, const cJSON *fields, GError **error)
{
    const char *text = NULL;

    if (!issuer)
        return FAIL_NULL(error, ERROR_INVALID, "only claude-code and codex take a login; connect an API key");
    if (!json_check_keys(fields, (const char *[]){"credentials", "model", NULL}, error) ||
        !json_require_string(fields, "credentials", MAX_FILE_BYTES, &text, error))
        return NULL;

    g_autoptr(cJSON) file = json_parse(text, strlen(text), NULL);
    const cJSON *tokens = json_item(file, issuer->group);
    if (!read_token(tokens, issuer->access_key) || !read_token(tokens, issuer->refresh_key))
        return FAIL_NULL(
            error, ERROR_INVALID,
            "'credentials' must be the text of %s after a subscription login: JSON with %s.%s and %s",
            issuer->file, issuer->group, issuer->access_key, issuer->refresh_key);
    return json_copy(tokens);
}

Call *login_import(const char *tenant, const cJSON *agent, const cJSON *fields, DoneFn *done, void *data)
{
    GError *error = NULL;
    const Issuer *issuer = issuer_of(agent->string);
    g_autoptr(cJSON) tokens = read_file(issuer, fields, &error);
    if (tokens && is_under_way(tenant, issuer))
        error = error_new(ERROR_CONFLICT, "this agent's login is being refreshed; try again in a moment");

    /* A key with no known prefix means the agent's own maker. */
    cJSON *details = error ? NULL : vendor_details(agent, "login", fields, &error);
    if (!details)
        return call_later(error, done, data);

    json_set(details, "method", cJSON_CreateString("oauth"));
    json_set(details, "auth", cJSON_CreateString("bearer"));
    json_add_bool(details, "checked", false);
    json_add_string(details, "account", read_token(tokens, "account_id"));
    if (issuer->base_url)
        json_set(details, "base_url", cJSON_CreateString(issuer->base_url));

    const char *access_token = read_token(tokens, issuer->access_key);
    int64_t expires_at = MAX(json_int(tokens, "expiresAt"), 0) ?: jwt_expiry(access_token);
    Refresh *refresh = refresh_new(tenant, issuer, details);
    set_refresh_token(refresh, read_token(tokens, issuer->refresh_key));
    if (expires_at < now_ms() + NEARLY_OUT_MS) {
        ask_for_tokens(refresh);
    } else {
        refresh->access_token = g_strdup(access_token);
        refresh->expires_at = expires_at;
        save(refresh, &error);
        call_later(error, finish, refresh);
    }
    return waiters_add(&refresh->waiters, done, data);
}

static bool read_url(const char *name, const char **url, GError **error)
{
    *url = env_string(name, *url);
    return g_regex_match_simple("^https?://[!-~]+\\z", *url, 0, 0) ||
           FAIL(error, ERROR_INVALID, "%s must be an http:// or https:// URL", name);
}

static bool logins_check(GError **error)
{
    return read_url("SANDBOXD_ANTHROPIC_TOKEN_URL", &claude.token_url, error) &&
           read_url("SANDBOXD_OPENAI_TOKEN_URL", &codex.token_url, error) &&
           read_url("SANDBOXD_CHATGPT_BASE_URL", &codex.base_url, error);
}

static bool logins_start(GError **error)
{
    schedule(0);
    return true;
}

const Module LOGINS_MODULE = {.check = logins_check, .start = logins_start};
