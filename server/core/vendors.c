#include "core/vendors.h"

#include "core/agents.h"
#include "lib/env.h"

#include <string.h>

#define MAX_URL_BYTES 2000

typedef struct {
    const char *name;
    const char *url;
    const char *api;        /* unless the agent needs the other */
    const char *key_prefix; /* a regular expression, or NULL */
    const char *check_path;
    const char *default_model;
    bool compatible; /* not the API's own maker */
} Vendor;

enum {
    ANTHROPIC,
    OPENAI,
    OPENROUTER,
    ZEN,
    MINIMAX,
    VENDOR_COUNT
};

/* Those without a /models check list their models to anyone, or not at all. */
static Vendor vendors[VENDOR_COUNT] = {
    [ANTHROPIC] = {"anthropic", "https://api.anthropic.com/v1", "anthropic", "^sk-ant-", "/models", NULL,
                   false},
    [OPENAI] = {"openai", "https://api.openai.com/v1", "openai", "^sk-(proj|svcacct)-", "/models", NULL,
                false},
    [OPENROUTER] = {"openrouter", "https://openrouter.ai/api/v1", "openai", "^sk-or-", "/key",
                    "anthropic/claude-sonnet-4.6", true},
    [ZEN] = {"opencode", "https://opencode.ai/zen/v1", "openai", NULL, NULL, "big-pickle", true},
    [MINIMAX] = {"minimax", "https://api.minimax.io/anthropic/v1", "anthropic", NULL, NULL, "MiniMax-M2.7",
                 true},
};

/* Where the vendors' keys go instead, if the operator says so. */
static char *url_overrides[VENDOR_COUNT];

/* Ends it in what stands for /v1, whether it was given with that, without, or with an endpoint after it. */
static char *normalize_url(const char *given, GError **error)
{
    g_autofree char *text = g_strstrip(g_strdup(given));
    g_autoptr(GUri) uri = g_uri_parse(text, G_URI_FLAGS_ENCODED, NULL);

    if (!uri || !g_regex_match_simple("^https?://[!-~]+\\z", text, G_REGEX_CASELESS, 0) ||
        str_empty(g_uri_get_host(uri)) || g_uri_get_port(uri) == 0)
        return FAIL_NULL(error, ERROR_INVALID, "it must be an http:// or https:// URL");
    if (g_uri_get_userinfo(uri) || g_uri_get_query(uri) || g_uri_get_fragment(uri))
        return FAIL_NULL(error, ERROR_INVALID, "it must have no user name, query or fragment");

    g_autoptr(GRegex) tail = g_regex_new("(/(chat/completions|messages|responses|models))?/*$", 0, 0, NULL);
    g_autofree char *path = g_regex_replace_literal(tail, g_uri_get_path(uri), -1, 0, "", 0, NULL);
    g_autofree char *versioned =
        g_strconcat(path, g_regex_match_simple("/v\\d\\w*(/|$)", path, 0, 0) ? "" : "/v1", NULL);
    g_autofree char *host = g_ascii_strdown(g_uri_get_host(uri), -1);
    return g_uri_join(G_URI_FLAGS_ENCODED, g_uri_get_scheme(uri), NULL, host, g_uri_get_port(uri), versioned,
                      NULL, NULL);
}

static const Vendor *vendor_at(const char *url)
{
    for (const Vendor *vendor = vendors; vendor < vendors + VENDOR_COUNT; vendor++)
        if (str_equal(vendor->url, url))
            return vendor;
    return NULL;
}

static const Vendor *guess_vendor(const cJSON *agent, const char *key, const char *api)
{
    for (const Vendor *vendor = vendors; vendor < vendors + VENDOR_COUNT; vendor++)
        if (vendor->key_prefix && g_regex_match_simple(vendor->key_prefix, key, 0, 0))
            return vendor;
    for (const Vendor *vendor = vendors; !api && vendor < vendors + VENDOR_COUNT; vendor++)
        if (str_equal(vendor->name, agent->string))
            return vendor;
    return &vendors[(api ? str_equal(api, "anthropic") : agent_speaks(agent, "anthropic")) ? ANTHROPIC
                                                                                           : OPENAI];
}

static cJSON *details_new(const Vendor *vendor, const char *url, const char *api)
{
    cJSON *details = cJSON_CreateObject();
    bool bearer = str_equal(api, "openai") || (vendor && vendor->compatible);

    json_add_string(details, "method", "api_key");
    json_add_string(details, "api", api);
    json_add_string(details, "auth", bearer ? "bearer" : "x-api-key");
    json_add_string(details, "base_url", url ?: url_overrides[vendor - vendors] ?: vendor->url);
    json_add_bool(details, "compatible", !vendor || vendor->compatible);
    if (vendor) {
        json_add_string(details, "vendor", vendor->name);
        json_add_string(details, "default_model", vendor->default_model);
    }
    return details;
}

static const char *choose_api(const cJSON *agent, const Vendor *vendor, const char *url, const char *key)
{
    if (vendor && vendor != &vendors[OPENROUTER])
        return vendor->api;
    if (!agent_speaks(agent, "openai"))
        return "anthropic";

    bool looks_anthropic = g_str_has_prefix(key, "sk-ant-") || (url && strstr(url, "/anthropic/"));
    return looks_anthropic && agent_speaks(agent, "anthropic") ? "anthropic" : "openai";
}

cJSON *vendor_details(const cJSON *agent, const char *key, const cJSON *fields, GError **error)
{
    static const char *const APIS[] = {"anthropic", "openai", NULL};
    const char *given_url = NULL;
    const char *model = NULL;
    int given_api = -1;

    if (!json_read_string(fields, "base_url", MAX_URL_BYTES, &given_url, error) ||
        !json_read_string(fields, "model", MAX_MODEL_BYTES, &model, error) ||
        !json_read_choice(fields, "api", APIS, &given_api, error))
        return NULL;

    g_autofree char *url = NULL;
    if (!str_empty(given_url) && !(url = normalize_url(given_url, error))) {
        g_prefix_error(error, "'base_url': ");
        return NULL;
    }
    if (!url && !*key)
        return FAIL_NULL(error, ERROR_INVALID,
                         "'api_key' is required, unless 'base_url' names a keyless provider");

    const char *api = given_api < 0 ? NULL : APIS[given_api];
    const Vendor *vendor = url ? vendor_at(url) : guess_vendor(agent, key, api);
    api = api ?: choose_api(agent, vendor, url, key);
    if (!agent_speaks(agent, api))
        return FAIL_NULL(error, ERROR_INVALID, "%s cannot use a provider with the %s API", agent->string,
                         api);

    cJSON *details = details_new(vendor, url, api);
    json_add_string(details, "model", str_empty(model) ? NULL : model);
    return details;
}

cJSON *vendor_zen_details(void)
{
    return details_new(&vendors[ZEN], NULL, vendors[ZEN].api);
}

const char *vendor_check_path(const cJSON *details)
{
    for (const Vendor *vendor = vendors; vendor < vendors + VENDOR_COUNT; vendor++)
        if (str_equal(vendor->name, json_string(details, "vendor")))
            return vendor->check_path;
    return "/models";
}

static bool read_override(const char *name, int vendor, GError **error)
{
    const char *url = env_string(name, NULL);

    if (!url || (url_overrides[vendor] = normalize_url(url, error)))
        return true;
    g_prefix_error(error, "%s: ", name);
    return false;
}

static bool vendors_check(GError **error)
{
    int zen_path = 0;
    int region = 0;

    if (!env_read_choice("SANDBOXD_OPENCODE_ZEN_PATH", (const char *[]){"zen", "zengo", NULL}, &zen_path,
                         error) ||
        !env_read_choice("SANDBOXD_MINIMAX_REGION", (const char *[]){"global_en", "cn_zh", NULL}, &region,
                         error))
        return false;
    if (zen_path)
        vendors[ZEN].url = "https://opencode.ai/zen/go/v1";
    if (region)
        vendors[MINIMAX].url = "https://api.minimaxi.com/anthropic/v1";
    vendors[ZEN].default_model = env_string("SANDBOXD_OPENCODE_FREE_MODEL", vendors[ZEN].default_model);
    return read_override("SANDBOXD_ANTHROPIC_BASE_URL", ANTHROPIC, error) &&
           read_override("SANDBOXD_OPENAI_BASE_URL", OPENAI, error);
}

const Module VENDORS_MODULE = {.check = vendors_check};
