#include "core/tenant.h"

#include "core/policy.h"
#include "lib/id.h"
#include "store/tenants.h"

#define MAX_NAME_BYTES 200

const char *const TENANT_STATUSES[] = {"active", "suspended", "deleting", NULL};

static GTree *by_id;
static GSList *observers;

static void tenant_free(void *data)
{
    Tenant *tenant = data;

    g_free(tenant->id);
    g_free(tenant->name);
    cJSON_Delete(tenant->policy);
    g_free(tenant);
}

const Tenant *tenant_lookup(const char *id)
{
    return id ? g_tree_lookup(by_id, id) : NULL;
}

const Tenant *tenant_find(const char *id, GError **error)
{
    const Tenant *tenant = tenant_lookup(id);

    return tenant ? tenant : FAIL_NULL(error, ERROR_NOT_FOUND, "tenant '%.64s' not found", id);
}

GPtrArray *tenant_all(void)
{
    GPtrArray *list = g_ptr_array_new();

    for (GTreeNode *node = g_tree_node_first(by_id); node; node = g_tree_node_next(node))
        g_ptr_array_add(list, g_tree_node_value(node));
    return list;
}

bool tenant_id_is_valid(const char *id)
{
    return g_regex_match_simple("^(?!\\.)[A-Za-z0-9._@-]{1,64}$", id, G_REGEX_DOLLAR_ENDONLY, 0);
}

bool tenant_require_active(const char *id, GError **error)
{
    const Tenant *tenant = tenant_lookup(id);

    if (tenant && tenant->status == TENANT_ACTIVE)
        return true;
    return FAIL(error, ERROR_SUSPENDED, "the tenant '%s' is %s", id,
                tenant && tenant->status == TENANT_SUSPENDED ? "suspended" : "deleted");
}

void tenant_observe(TenantObserver *observer)
{
    observers = g_slist_append(observers, observer);
}

void tenant_notify(const char *id)
{
    for (GSList *observer = observers; observer; observer = observer->next)
        ((TenantObserver *)observer->data)(id);
}

static const Tenant *remember(const cJSON *row)
{
    Tenant *tenant = g_tree_lookup(by_id, json_string(row, "id"));

    if (!tenant) {
        tenant = g_new0(Tenant, 1);
        tenant->id = g_strdup(json_string(row, "id"));
        g_tree_insert(by_id, tenant->id, tenant);
    }
    str_set(&tenant->name, json_string(row, "name"));
    tenant->status = (TenantStatus)str_index(TENANT_STATUSES, json_string(row, "status"));
    cJSON_Delete(tenant->policy);
    tenant->policy = json_copy(json_item(row, "policy"));
    tenant->created_at = json_int(row, "created_at");
    return tenant;
}

static bool put(const Tenant *tenant, GError **error)
{
    g_autoptr(cJSON) row = cJSON_CreateObject();

    json_add_string(row, "id", tenant->id);
    json_add_string(row, "name", tenant->name);
    json_add_string(row, "status", TENANT_STATUSES[tenant->status]);
    json_add(row, "policy", json_copy(tenant->policy));
    json_add_int(row, "created_at", tenant->created_at);
    if (!store_save_tenant(row, error))
        return false;
    tenant_notify(remember(row)->id);
    return true;
}

/* `tenant` is a shallow copy. */
static bool put_edited(Tenant tenant, const cJSON *fields, GError **error)
{
    g_autoptr(cJSON) policy = tenant.policy ? json_copy(tenant.policy) : cJSON_CreateObject();
    const cJSON *edits = NULL;
    const char *name = tenant.name;
    int status = (int)tenant.status;

    if (!json_read_string(fields, "name", MAX_NAME_BYTES, &name, error) ||
        !json_read_choice(fields, "status", (const char *[]){"active", "suspended", NULL}, &status, error) ||
        !json_read_object(fields, "policy", &edits, error) || !policy_edit(policy, edits, error))
        return false;
    if (status != TENANT_ACTIVE && str_equal(tenant.id, OPERATOR_TENANT))
        return FAIL(error, ERROR_CONFLICT, "the operator's own tenant cannot be suspended");
    tenant.name = str_empty(name) ? tenant.id : (char *)name;
    tenant.status = (TenantStatus)status;
    tenant.policy = policy;
    return put(&tenant, error);
}

const Tenant *tenant_create(const cJSON *fields, GError **error)
{
    Id generated = id_new();
    const char *id = generated.text;

    if (!json_check_keys(fields, (const char *[]){"id", "name", "status", "policy", NULL}, error) ||
        !json_read_string(fields, "id", MAX_NAME_BYTES, &id, error))
        return NULL;
    if (!tenant_id_is_valid(id))
        return FAIL_NULL(error, ERROR_INVALID,
                         "'id' takes up to 64 letters, digits and ._@-, and may not start with a dot");
    if (tenant_lookup(id))
        return FAIL_NULL(error, ERROR_CONFLICT, "the tenant '%s' exists", id);
    return put_edited((Tenant){.id = (char *)id, .created_at = now_ms()}, fields, error) ? tenant_lookup(id)
                                                                                         : NULL;
}

bool tenant_ensure(const char *id, GError **error)
{
    return tenant_lookup(id) || put_edited((Tenant){.id = (char *)id, .created_at = now_ms()}, NULL, error);
}

bool tenant_update(const char *id, const cJSON *fields, GError **error)
{
    const Tenant *tenant = tenant_find(id, error);

    if (!tenant || !json_check_keys(fields, (const char *[]){"name", "status", "policy", NULL}, error))
        return false;
    if (tenant->status == TENANT_DELETING)
        return FAIL(error, ERROR_CONFLICT, "the tenant '%s' is being deleted", id);
    return put_edited(*tenant, fields, error);
}

bool tenant_mark_deleting(const char *id, GError **error)
{
    const Tenant *found = tenant_find(id, error);

    if (!found)
        return false;
    if (str_equal(id, OPERATOR_TENANT))
        return FAIL(error, ERROR_CONFLICT, "the operator's own tenant cannot be deleted");

    Tenant tenant = *found;
    tenant.status = TENANT_DELETING;
    return put(&tenant, error);
}

bool tenant_forget(const char *id, GError **error)
{
    if (!store_delete_tenant(id, error))
        return false;
    g_tree_remove(by_id, id);
    tenant_notify(id);
    return true;
}

static int compare_ids(const void *a, const void *b, void *unused)
{
    return strcmp(a, b);
}

static bool tenant_start(GError **error)
{
    g_autoptr(cJSON) rows = store_list_tenants(error);
    const cJSON *row = NULL;

    by_id = g_tree_new_full(compare_ids, NULL, NULL, tenant_free);
    cJSON_ArrayForEach (row, rows)
        remember(row);
    return rows && tenant_ensure(OPERATOR_TENANT, error);
}

const Module TENANT_MODULE = {.start = tenant_start};
