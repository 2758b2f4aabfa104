#include "core/agents.h"

#include "agent_instructions.md.h"
#include "agents.json.h"
#include "core/providers.h"
#include "core/reconcile.h"
#include "core/settings.h"
#include "lib/env.h"
#include "lib/wire.h"

#include <string.h>

#define DEFAULT_MEMORY_MB 500

EMBED(BUILT_IN_AGENTS, "server/core/agents.json");
EMBED(AGENT_INSTRUCTIONS, "server/core/agent_instructions.md");

static cJSON *built_in;
static cJSON *rows;
static const char *default_agent;
static int64_t idle_s = 300;
static GSList *extensions;

const cJSON *agents_all(void)
{
    return rows;
}

bool agent_is_runnable(const cJSON *agent)
{
    return json_item(agent, "command") != NULL;
}

bool agent_is_built_in(const cJSON *agent)
{
    return json_item(built_in, agent->string) != NULL;
}

static char *runnable_ids(void)
{
    GString *ids = g_string_new(NULL);
    const cJSON *row = NULL;

    cJSON_ArrayForEach (row, rows)
        if (agent_is_runnable(row))
            g_string_append_printf(ids, "%s%s", ids->len ? ", " : "", row->string);
    return g_string_free(ids, false);
}

const cJSON *agent_find(const char *id, GError **error)
{
    const cJSON *agent = json_item(rows, id);
    g_autofree char *ids = agent ? NULL : runnable_ids();

    return agent ?: FAIL_NULL(error, ERROR_NOT_FOUND, "unknown agent '%.64s'; there are %s", id, ids);
}

static const cJSON *find_runnable(const char *id, GError **error)
{
    const cJSON *agent = json_item(rows, id);
    g_autofree char *ids = runnable_ids();

    return agent_is_runnable(agent) ? agent
                                    : FAIL_NULL(error, ERROR_INVALID, "agent '%s' is not one of %s", id, ids);
}

const cJSON *agent_read(const cJSON *body, GError **error)
{
    const char *id = NULL;

    return json_read_string(body, "agent", 64, &id, error)
               ? find_runnable(str_empty(id) ? default_agent : id, error)
               : NULL;
}

bool agent_speaks(const cJSON *agent, const char *api)
{
    return json_item(json_item(agent, "apis"), api) != NULL;
}

int64_t agent_memory_mb(const cJSON *agent)
{
    return json_int(agent, "memory_mb") ?: DEFAULT_MEMORY_MB;
}

int64_t agents_idle_s(void)
{
    return idle_s;
}

/* Objects are merged at every depth, a null removes a field, and anything else replaces it. */
static void merge(cJSON *into, const cJSON *changes) // NOLINT(misc-no-recursion)
{
    const cJSON *change = NULL;

    cJSON_ArrayForEach (change, changes) {
        cJSON *present = json_item(into, change->string);

        if (cJSON_IsObject(present) && cJSON_IsObject(change))
            merge(present, change);
        else
            json_set(into, change->string, cJSON_IsNull(change) ? NULL : json_copy(change));
    }
}

/* In one pass, so that a value is never taken for a variable. NULL if the text needs one that is null. */
static char *expand_text(const char *text, const cJSON *variables)
{
    g_autoptr(GString) expanded = g_string_new(NULL);

    while (*text) {
        const char *end = g_str_has_prefix(text, "${") ? strchr(text, '}') : NULL;
        g_autofree char *name = end ? g_strndup(text + 2, (size_t)(end - text - 2)) : NULL;
        const cJSON *value = name ? cJSON_GetObjectItemCaseSensitive(variables, name) : NULL;

        if (cJSON_IsNull(value))
            return NULL;
        if (value)
            g_string_append(expanded, value->valuestring);
        else
            g_string_append_c(expanded, *text);
        text = value ? end + 1 : text + 1;
    }
    return g_string_free(g_steal_pointer(&expanded), false);
}

static cJSON *expand(const cJSON *template, const cJSON *variables) // NOLINT(misc-no-recursion)
{
    if (cJSON_IsString(template)) {
        g_autofree char *text = expand_text(template->valuestring, variables);
        return text ? cJSON_CreateString(text) : NULL;
    }

    cJSON *expanded = cJSON_Duplicate(template, false);
    const cJSON *item = NULL;
    cJSON_ArrayForEach (item, template) {
        g_autofree char *key = item->string ? expand_text(item->string, variables) : NULL;
        if (key || cJSON_IsArray(template))
            json_add(expanded, cJSON_IsArray(template) ? NULL : key, expand(item, variables));
    }
    return expanded;
}

static GString *instructions_for(const Sandbox *sandbox)
{
    g_autoptr(cJSON) ports = sandbox_exposed_ports(sandbox);
    g_autoptr(GString) previews = g_string_new(NULL);
    GString *text = g_string_new(AGENT_INSTRUCTIONS);
    const cJSON *port = NULL;

    cJSON_ArrayForEach (port, ports) {
        g_autofree char *url = hosts_preview_url(&config.hosts, sandbox->record.id, port->valueint);
        g_string_append_printf(previews, "- Port %d is previewed at %s\n", port->valueint, url);
    }
    g_string_append(previews, previews->len
                                  ? "\nThose URLs are for the user's browser; from here, use localhost."
                                  : "No port of this sandbox has a preview.");
    g_string_replace(text, "${previews}", previews->str, 1);
    return text;
}

static bool lists_model(const cJSON *provider, const char *model)
{
    const cJSON *listed = NULL;

    cJSON_ArrayForEach (listed, json_item(provider, "models"))
        if (str_equal(listed->valuestring, model))
            return true;
    return false;
}

/* NULL leaves the choice to the agent. */
static const char *choose_model(const AgentUse *use, const cJSON *provider, const char *rows_default)
{
    const char *chosen = use->model ?: json_string(provider, "model");

    chosen = chosen ?: json_string(settings_get("agents.default_models"), use->agent->string);
    if (chosen) {
        /* OpenCode's users write provider/model. Elsewhere, as at OpenRouter, that is the real name. */
        const char *vendor = json_string(provider, "vendor");
        const char *slash = strchr(chosen, '/');
        bool prefixed =
            slash && !str_equal(vendor, "openrouter") && vendor && g_str_has_prefix(chosen, vendor);
        return prefixed ? slash + 1 : chosen;
    }
    if (!json_bool(provider, "compatible") || lists_model(provider, rows_default))
        return rows_default;
    return json_string(provider, "default_model")
               ?: cJSON_GetStringValue(cJSON_GetArrayItem(json_item(provider, "models"), 0));
}

static cJSON *row_for(const AgentUse *use, const cJSON *provider)
{
    const cJSON *apis = json_item(use->agent, "apis");
    g_autofree char *variant = g_strconcat(json_string(provider, "api"), "-compatible", NULL);
    g_autofree char *login = g_strconcat(json_string(provider, "api"), "-login", NULL);
    cJSON *row = json_copy(use->agent);

    json_set(row, "apis", NULL);
    json_set(row, "permissions", NULL);
    merge(row, json_item(apis, json_string(provider, "api")));
    if (json_bool(provider, "compatible"))
        merge(row, json_item(apis, variant));
    if (str_equal(json_string(provider, "method"), "oauth"))
        merge(row, json_item(apis, login));
    merge(row, json_item(json_item(use->agent, "permissions"), use->ask ? "ask" : "auto"));
    return row;
}

static void add_verbatim(cJSON *launch, const cJSON *additions)
{
    const cJSON *addition = NULL;
    const cJSON *item = NULL;

    cJSON_ArrayForEach (addition, additions) {
        cJSON *present = json_item(launch, addition->string);

        if (cJSON_IsArray(present)) {
            cJSON_ArrayForEach (item, addition)
                json_add(present, NULL, json_copy(item));
        } else {
            json_set(launch, addition->string, json_copy(addition));
        }
    }
}

cJSON *agent_launch(const AgentUse *use, GError **error)
{
    g_autoptr(cJSON) provider = provider_for(use->sandbox->record.tenant, use->agent, error);
    if (!provider)
        return NULL;
    if (!engine_egress_address())
        return FAIL_NULL(error, ERROR_UNAVAILABLE, "the container engine has not answered yet");

    g_autoptr(cJSON) row = row_for(use, provider);
    g_autoptr(GString) instructions = instructions_for(use->sandbox);
    g_autoptr(cJSON) additions = cJSON_CreateObject();
    for (GSList *link = extensions; link; link = link->next)
        if (!((LaunchExtension *)link->data)(use, additions, instructions, error))
            return NULL;

    const char *model = choose_model(use, provider, json_string(row, "model"));
    if (!model && json_item(row, "model"))
        return FAIL_NULL(error, ERROR_CONFLICT,
                         "the provider lists no models: name one with 'model', here or when you connect it");

    g_autoptr(cJSON) variables = cJSON_CreateObject();
    g_autofree char *key = sandbox_placeholder(use->sandbox);
    g_autofree char *base_url =
        g_strdup_printf("http://%s/model/%s/%s", engine_egress_address(), use->agent->string, use->thread_id);
    json_add(variables, "model", model ? cJSON_CreateString(model) : cJSON_CreateNull());
    json_add_string(variables, "base_url", base_url);
    json_add_string(variables, "key", key);
    json_add_string(variables, "instructions", instructions->str);
    json_add_string(variables, "thread", use->thread_id);
    json_add_string(variables, "home", SANDBOX_HOME);

    cJSON *launch = expand(row, variables);
    add_verbatim(launch, additions);
    json_set(launch, "model", model ? cJSON_CreateString(model) : NULL);
    json_add_int(launch, "idle_s", idle_s);
    return launch;
}

void agents_extend_launch(LaunchExtension *extend)
{
    extensions = g_slist_append(extensions, extend);
}

/* The fields that a row shares with its `apis` and `permissions` entries. */
static bool check_part(const cJSON *part, GError **error)
{
    static const char *const FIELDS[] = {
        "label",       "command", "memory_mb",    "env",         "files",          "default_files",
        "model",       "mode",    "session_meta", "mcp_servers", "failure_marker", "apis",
        "permissions", NULL};
    static const char *const OBJECTS[] = {
        "env", "files", "default_files", "session_meta", "failure_marker", "apis", "permissions", NULL};
    const cJSON *item = NULL;
    const char *text = NULL;

    if (!cJSON_IsObject(part))
        return FAIL(error, ERROR_INVALID, "'%s' must be an object", part->string);
    for (const char *const *name = OBJECTS; *name; name++)
        if (!json_read_object(part, *name, &item, error))
            return false;
    return json_check_keys(part, FIELDS, error) && json_read_strings(part, "command", 100, &item, error) &&
           json_read_array(part, "mcp_servers", 100, &item, error) &&
           json_read_int(part, "memory_mb", 1, 1000000, &(int64_t){0}, error) &&
           json_read_string(part, "label", 100, &text, error) &&
           json_read_string(part, "model", MAX_MODEL_BYTES, &text, error) &&
           json_read_string(part, "mode", 100, &text, error);
}

static bool check_variants(const cJSON *variants, const char *const *names, GError **error)
{
    const cJSON *variant = NULL;

    cJSON_ArrayForEach (variant, variants)
        if (!check_part(variant, error))
            return false;
    return !variants || json_check_keys(variants, names, error);
}

static bool check_row(const cJSON *row, GError **error)
{
    static const char *const APIS[] = {
        "anthropic",    "openai", "anthropic-compatible", "openai-compatible", "anthropic-login",
        "openai-login", NULL};
    static const char *const PERMISSIONS[] = {"auto", "ask", NULL};

    if (!g_regex_match_simple("^[a-z0-9][a-z0-9-]{0,31}\\z", row->string, 0, 0))
        return FAIL(error, ERROR_INVALID, "an id has at most 32 of a-z, 0-9 and '-'");
    return check_part(row, error) && check_variants(json_item(row, "apis"), APIS, error) &&
           check_variants(json_item(row, "permissions"), PERMISSIONS, error) &&
           (agent_speaks(row, "anthropic") || agent_speaks(row, "openai") ||
            FAIL(error, ERROR_INVALID, "'apis' must have 'anthropic' or 'openai'"));
}

static bool load_operators_rows(const char *name, GError **error)
{
    g_autofree char *path = g_path_is_absolute(name) ? g_strdup(name) : config_path(name);
    g_autofree char *text = NULL;
    size_t length = 0;
    g_autoptr(cJSON) given =
        g_file_get_contents(path, &text, &length, error) ? json_parse(text, length, error) : NULL;
    const cJSON *row = NULL;

    if (!given)
        return false;
    if (!cJSON_IsObject(given))
        return FAIL(error, ERROR_INVALID, "it must be an object of agents by id");
    merge(rows, given);
    cJSON_ArrayForEach (row, rows) {
        if (!check_row(row, error)) {
            g_prefix_error(error, "agent '%s': ", row->string);
            return false;
        }
    }
    return true;
}

static bool check_default_models(const cJSON *models, GError **error)
{
    const cJSON *model = NULL;

    cJSON_ArrayForEach (model, models)
        if (!find_runnable(model->string, error))
            return false;
    return true;
}

static void describe(cJSON *settings)
{
    cJSON *group = settings_group(settings, "agents");
    cJSON *ids = cJSON_AddArrayToObject(group, "providers");
    const cJSON *row = NULL;

    cJSON_ArrayForEach (row, rows)
        if (agent_is_runnable(row))
            json_add_string(ids, NULL, row->string);
    json_add_string(group, "default_agent", default_agent);
    json_add_string(group, "system_prompt", AGENT_INSTRUCTIONS);
}

static bool agents_check(GError **error)
{
    const char *file = env_string("SANDBOXD_AGENTS_FILE", NULL);
    cJSON *models = cJSON_CreateObject();

    json_add_string(models, "opencode", env_string("SANDBOXD_OPENCODE_MODEL", NULL));
    settings_define(
        (Setting){"agents.default_models", SETTING_STRING_MAP, 0, MAX_MODEL_BYTES, check_default_models},
        models);
    settings_extend(describe);

    built_in = cJSON_Parse(BUILT_IN_AGENTS);
    rows = json_copy(built_in);
    if (file && !load_operators_rows(file, error)) {
        g_prefix_error(error, "SANDBOXD_AGENTS_FILE: ");
        return false;
    }
    default_agent = env_string("SANDBOXD_DEFAULT_AGENT", "opencode");
    if (!find_runnable(default_agent, error)) {
        g_prefix_error(error, "SANDBOXD_DEFAULT_AGENT: ");
        return false;
    }
    return env_read_int("SANDBOXD_AGENT_IDLE_SECONDS", 1, 86400, &idle_s, error);
}

const Module AGENTS_MODULE = {.check = agents_check};
