#include "core/policy.h"

#define GROUP "tenant_defaults"

static cJSON *operator_defaults;

void policy_define(Setting field, cJSON *for_operator, cJSON *for_others)
{
    g_autofree char *path = g_strconcat(GROUP ".", field.path, NULL);

    g_assert(field.type != SETTING_STRING_MAP);
    if (!operator_defaults)
        operator_defaults = cJSON_CreateObject();
    json_add(operator_defaults, field.path, for_operator);
    field.path = g_intern_string(path);
    settings_define(field, for_others);
}

const cJSON *policy_get(const char *tenant, const char *name)
{
    const Tenant *found = tenant_lookup(tenant);
    const cJSON *own = found ? json_item(found->policy, name) : NULL;
    char path[128];

    g_assert(json_item(operator_defaults, name));
    if (own)
        return own;
    if (str_equal(tenant, OPERATOR_TENANT))
        return json_item(operator_defaults, name);
    g_snprintf(path, sizeof path, GROUP ".%s", name);
    return settings_get(path);
}

double policy_number(const char *tenant, const char *name)
{
    return policy_get(tenant, name)->valuedouble;
}

cJSON *policy_describe(const char *tenant)
{
    cJSON *json = cJSON_CreateObject();
    const cJSON *field = NULL;

    cJSON_ArrayForEach (field, operator_defaults)
        json_add(json, field->string, json_copy(policy_get(tenant, field->string)));
    return json;
}

bool policy_edit(cJSON *own, const cJSON *edits, GError **error)
{
    const cJSON *edit = NULL;

    cJSON_ArrayForEach (edit, edits) {
        g_autofree char *path = g_strconcat(GROUP ".", edit->string, NULL);
        cJSON *value = NULL;

        if (!json_item(operator_defaults, edit->string))
            return FAIL(error, ERROR_INVALID, "'%.100s' is not a field of a tenant's policy", edit->string);
        if (!cJSON_IsNull(edit) && !(value = settings_read_edit(path, edits, edit, error)))
            return false;
        json_set(own, edit->string, value);
    }
    return true;
}

static void on_settings(const cJSON *edits)
{
    g_autoptr(GPtrArray) tenants = json_item(edits, GROUP) ? tenant_all() : NULL;

    for (size_t i = 0; tenants && i < tenants->len; i++)
        tenant_notify(((const Tenant *)tenants->pdata[i])->id);
}

static bool policy_start(GError **error)
{
    settings_observe(on_settings);
    return true;
}

const Module POLICY_MODULE = {.start = policy_start};
