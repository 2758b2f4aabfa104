#include "core/origins.h"

#include "core/policy.h"
#include "lib/env.h"

#define FIELD "cors_origins"
#define MAX_ORIGINS 100
/* As a browser sends it, and so without the scheme's own port. */
#define ORIGIN_PATTERN                                                                                       \
    "^(?!http://.*:80$|https://.*:443$)https?://([a-z0-9_.-]{1,253}|\\[[0-9a-f:]+\\])(:[1-9][0-9]{0,4})?$"

static GHashTable *of_all_tenants; /* made on demand */

static bool check_origins(const cJSON *list, GError **error)
{
    const cJSON *origin = NULL;

    cJSON_ArrayForEach (origin, list)
        if (!g_regex_match_simple(ORIGIN_PATTERN, origin->valuestring,
                                  G_REGEX_DOLLAR_ENDONLY | G_REGEX_CASELESS, 0))
            return FAIL(
                error, ERROR_INVALID,
                "'%.100s' is not an origin such as https://app.example.com, which has no wildcard, path, "
                "final slash or default port",
                origin->valuestring);
    return true;
}

bool origins_allow(const char *tenant, const char *origin)
{
    const cJSON *allowed = NULL;

    cJSON_ArrayForEach (allowed, policy_get(tenant, FIELD))
        if (g_ascii_strcasecmp(allowed->valuestring, origin) == 0)
            return true;
    return false;
}

bool origins_allow_for_some_tenant(const char *origin)
{
    if (!of_all_tenants) {
        g_autoptr(GPtrArray) tenants = tenant_all();
        const cJSON *allowed = NULL;

        of_all_tenants = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        for (size_t i = 0; i < tenants->len; i++)
            cJSON_ArrayForEach (allowed, policy_get(((const Tenant *)tenants->pdata[i])->id, FIELD))
                g_hash_table_add(of_all_tenants, g_ascii_strdown(allowed->valuestring, -1));
    }
    return g_hash_table_contains(of_all_tenants, origin);
}

static void on_tenant(const char *id)
{
    g_clear_pointer(&of_all_tenants, g_hash_table_unref);
}

static bool origins_check(GError **error)
{
    g_auto(GStrv) items = env_list("SANDBOXD_CORS_ORIGINS", "");
    g_autoptr(cJSON) list = cJSON_CreateStringArray((const char *const *)items, (int)g_strv_length(items));

    if (!check_origins(list, error)) {
        g_prefix_error(error, "SANDBOXD_CORS_ORIGINS: ");
        return false;
    }
    policy_define((Setting){FIELD, SETTING_STRINGS, 0, MAX_ORIGINS, check_origins}, json_copy(list),
                  json_copy(list));
    tenant_observe(on_tenant);
    return true;
}

const Module ORIGINS_MODULE = {.check = origins_check};
