#include "core/providers.h"

#include "core/agents.h"
#include "core/link.h"
#include "core/policy.h"
#include "core/settings.h"
#include "core/vendors.h"
#include "lib/env.h"
#include "lib/http_client.h"
#include "store/providers.h"

#include <string.h>

#define MAX_KEY_BYTES 4096
#define MAX_LISTED_MODELS 500
#define CHECK_TIMEOUT_S 10
/* What OpenCode itself sends when nobody has logged in. */
#define FREE_TIER_KEY "public"
#define GRANT "use_operator_providers"

typedef struct {
    Call call;
    char *tenant;
    const cJSON *agent;
    char *key;
    cJSON *details;
    Call *pending;
    DoneFn *done;
    void *data;
} Connecting;

static char *seal_context(const char *tenant, const char *agent_id)
{
    return g_strdup_printf("provider/%s/%s", tenant, agent_id);
}

/* The agent's own, else the first that it can use. Zen's key is for OpenCode alone. */
static const cJSON *pick_row(const cJSON *rows, const cJSON *agent)
{
    const cJSON *shared = NULL;
    const cJSON *row = NULL;

    cJSON_ArrayForEach (row, rows) {
        const cJSON *details = json_item(row, "details");

        if (!agent_speaks(agent, json_string(details, "api")))
            continue;
        if (str_equal(json_string(row, "agent"), agent->string))
            return row;
        if (!shared && str_equal(json_string(details, "method"), "api_key") &&
            !str_equal(json_string(details, "vendor"), "opencode"))
            shared = row;
    }
    return shared;
}

/* A subscription is one person's, and is not lent. */
static const cJSON *drop_logins(cJSON *rows)
{
    for (int i = cJSON_GetArraySize(rows) - 1; i >= 0; i--)
        if (!str_equal(json_string(json_item(cJSON_GetArrayItem(rows, i), "details"), "method"), "api_key"))
            cJSON_DeleteItemFromArray(rows, i);
    return rows;
}

static bool has_free_tier(const cJSON *agent)
{
    return str_equal(agent->string, "opencode") && settings_bool("agents.opencode_free_tier");
}

/* `key`, if not NULL, gets the secret. */
static cJSON *resolve(const char *tenant, const cJSON *agent, char **key, GError **error)
{
    g_autoptr(cJSON) rows = store_list_providers(tenant, error);
    if (!rows)
        return NULL;

    const cJSON *row = pick_row(rows, agent);
    bool lent = !row && cJSON_IsTrue(policy_get(tenant, GRANT));
    g_autoptr(cJSON) operators = lent ? store_list_providers(OPERATOR_TENANT, error) : NULL;
    if (lent && !operators)
        return NULL;
    if (lent)
        row = pick_row(drop_logins(operators), agent);
    if (!row && !has_free_tier(agent))
        return FAIL_NULL(
            error, ERROR_CONFLICT,
            "no model provider is connected for %s: POST /v1/agents/%s/api-key with "
            "{\"api_key\":\"...\"}, or with {\"base_url\":\"...\"} for a local one%s",
            agent->string, agent->string,
            str_equal(agent->string, "opencode")
                ? ". The operator can also set SANDBOXD_OPENCODE_FREE_TIER=true, which sends your "
                  "code to OpenCode's free service"
                : "");
    if (key) {
        g_autofree char *context =
            row ? seal_context(lent ? OPERATOR_TENANT : tenant, json_string(row, "agent")) : NULL;
        *key = row ? key_open(&secrets_key, context, json_string(row, "sealed_secret"), error)
                   : g_strdup(FREE_TIER_KEY);
        if (!*key)
            return NULL;
    }

    cJSON *details = row ? json_copy(json_item(row, "details")) : vendor_zen_details();
    json_add_string(details, "source", !row ? "free_tier" : lent ? "operator" : json_string(row, "agent"));
    return details;
}

cJSON *provider_for(const char *tenant, const cJSON *agent, GError **error)
{
    return resolve(tenant, agent, NULL, error);
}

static void add_to_link(const char *tenant, cJSON *message)
{
    cJSON *providers = cJSON_CreateObject();
    const cJSON *agent = NULL;

    cJSON_ArrayForEach (agent, agents_all()) {
        g_autoptr(GError) error = NULL;
        g_autofree char *key = NULL;
        g_autoptr(cJSON) details = agent_is_runnable(agent) ? resolve(tenant, agent, &key, &error) : NULL;

        if (details) {
            cJSON *entry = cJSON_AddObjectToObject(providers, agent->string);
            json_add_string(entry, "api", json_string(details, "api"));
            json_add_string(entry, "base_url", json_string(details, "base_url"));
            json_add_string(entry, "auth", json_string(details, "auth"));
            json_add_string(entry, "key", key);
            json_add_string(entry, "account", json_string(details, "account"));
            json_add_bool(entry, "operators", str_equal(json_string(details, "source"), "operator"));
        } else if (error && !error_is(error, ERROR_CONFLICT)) {
            log_error("provider unusable", "tenant", tenant, "agent", agent->string, "error", error->message);
        }
    }
    json_set(message, "providers", providers);
}

static void publish(const char *tenant)
{
    if (str_equal(tenant, OPERATOR_TENANT))
        link_publish_all();
    else
        link_publish_tenant(tenant);
}

bool provider_save(const char *tenant, const char *agent_id, const char *secret, const cJSON *details,
                   GError **error)
{
    g_autofree char *context = seal_context(tenant, agent_id);
    g_autofree char *sealed = key_seal(&secrets_key, context, secret);

    if (!store_save_provider(tenant, agent_id, sealed, details, error))
        return false;
    publish(tenant);
    return true;
}

bool provider_disconnect(const char *tenant, const cJSON *agent, GError **error)
{
    if (!store_delete_provider(tenant, agent->string, error))
        return false;
    publish(tenant);
    return true;
}

static void connecting_free(Call *call)
{
    Connecting *connecting = (Connecting *)call;

    g_clear_pointer(&connecting->pending, call_cancel);
    cJSON_Delete(connecting->details);
    g_free(connecting->tenant);
    g_free(connecting->key);
    g_free(connecting);
}

static void on_connected(void *data, const GError *error)
{
    Connecting *connecting = data;

    connecting->pending = NULL;
    connecting->done(connecting->data, error);
    connecting_free(&connecting->call);
}

/* `problem` says why the key could not be checked, or is NULL. */
static void keep(Connecting *connecting, const char *problem)
{
    GError *error = NULL;

    json_add_bool(connecting->details, "checked", !problem);
    json_add_string(connecting->details, "check_error", problem);
    provider_save(connecting->tenant, connecting->agent->string, connecting->key, connecting->details,
                  &error);
    connecting->pending = call_later(error, on_connected, connecting);
}

static void note_models(cJSON *details, const HttpResponse *response)
{
    g_autoptr(cJSON) reply = http_json(response);
    cJSON *models = cJSON_AddArrayToObject(details, "models");
    const cJSON *model = NULL;
    int count = 0;

    cJSON_ArrayForEach (model, json_item(reply, "data")) {
        const char *id = json_string(model, "id");
        if (!str_empty(id) && strlen(id) <= MAX_MODEL_BYTES && count++ < MAX_LISTED_MODELS)
            json_add_string(models, NULL, id);
    }
}

static void check_key(Connecting *connecting);

static void on_key_checked(void *data, const HttpResponse *response, const GError *error)
{
    Connecting *connecting = data;
    cJSON *details = connecting->details;
    const char *url = json_string(details, "base_url");
    int status = error ? 0 : response->status;
    /* OpenAI refuses the list to a good key that may only call models. */
    bool refused = (status == 401 || status == 403) && !strstr(response->body->str, "Missing scopes");
    g_autoptr(GError) refusal = NULL;

    if (refused && *connecting->key && json_bool(details, "compatible") &&
        str_equal(json_string(details, "auth"), "x-api-key")) {
        json_set(details, "auth", cJSON_CreateString("bearer"));
        check_key(connecting);
    } else if (refused) {
        refusal = error_new(ERROR_INVALID, "%s %s (HTTP %d); nothing was changed", url,
                            *connecting->key ? "refused this key" : "needs an 'api_key'", status);
    } else if (error_is(error, ERROR_FORBIDDEN)) {
        refusal = error_new(
            ERROR_INVALID,
            "%s is not a public address; the operator can allow it with SANDBOXD_PRIVATE_ALLOW", url);
    } else if (status == 200) {
        note_models(details, response);
        keep(connecting, NULL);
    } else {
        g_autofree char *problem =
            error ? g_strdup(error->message) : g_strdup_printf("it answered HTTP %d", status);
        keep(connecting, problem);
    }
    if (refusal)
        on_connected(connecting, refusal);
}

static void check_key(Connecting *connecting)
{
    const cJSON *details = connecting->details;
    bool bearer = str_equal(json_string(details, "auth"), "bearer");
    g_autofree char *url = g_strconcat(json_string(details, "base_url"), vendor_check_path(details), NULL);
    g_autofree char *auth =
        g_strconcat(bearer ? "Authorization: Bearer " : "x-api-key: ", connecting->key, NULL);
    const char *headers[] = {"anthropic-version: 2023-06-01", *connecting->key ? auth : NULL, NULL};

    connecting->pending = http_start(&(HttpRequest){.url = url,
                                                    .headers = headers,
                                                    .timeout_s = CHECK_TIMEOUT_S,
                                                    .max_body_bytes = 4 * MIB,
                                                    .allow_address = config_allows_address},
                                     on_key_checked, connecting);
}

static char *read_key(const cJSON *fields, GError **error)
{
    const char *given = "";

    if (!json_read_string(fields, "api_key", MAX_KEY_BYTES, &given, error))
        return NULL;

    g_autofree char *key = g_strstrip(g_strdup(given));
    if (!g_regex_match_simple("^[!-~]*\\z", key, 0, 0))
        return FAIL_NULL(error, ERROR_INVALID, "'api_key' must be printable ASCII without spaces");
    return g_steal_pointer(&key);
}

Call *provider_connect(const char *tenant, const cJSON *agent, const cJSON *fields, DoneFn *done, void *data)
{
    GError *error = NULL;
    g_autofree char *key = read_key(fields, &error);
    cJSON *details = key ? vendor_details(agent, key, fields, &error) : NULL;
    if (!details)
        return call_later(error, done, data);

    Connecting *connecting = g_new(Connecting, 1);
    *connecting = (Connecting){
        {connecting_free}, g_strdup(tenant), agent, g_steal_pointer(&key), details, NULL, done, data};
    if (vendor_check_path(details))
        check_key(connecting);
    else
        keep(connecting, "this provider has no call to check a key with");
    return &connecting->call;
}

static void on_free_tier_edited(void *data, const GError *unused)
{
    link_publish_all();
}

/* By the loop's next turn the edit is in force, or was refused. */
static bool check_free_tier(const cJSON *value, GError **error)
{
    call_later(NULL, on_free_tier_edited, NULL);
    return true;
}

static bool providers_check(GError **error)
{
    static const LinkExtension LINK = {.tenant = add_to_link};
    bool free_tier = false;

    if (!env_read_bool("SANDBOXD_OPENCODE_FREE_TIER", &free_tier, error))
        return false;
    settings_define(
        (Setting){.path = "agents.opencode_free_tier", .type = SETTING_BOOL, .check = check_free_tier},
        cJSON_CreateBool(free_tier));
    policy_define((Setting){.path = GRANT, .type = SETTING_BOOL}, cJSON_CreateFalse(), cJSON_CreateFalse());
    link_extend(&LINK);
    return true;
}

const Module PROVIDERS_MODULE = {.check = providers_check};
