#include "api/routes.h"

#include "core/policy.h"
#include "core/quota.h"

#define DEFAULT_PAGE 100
#define MAX_PAGE 1000

static cJSON *tenant_to_json(const Tenant *tenant)
{
    cJSON *json = cJSON_CreateObject();
    cJSON *usage = quota_usage(tenant->id, NULL);

    if (usage)
        json_add_int(usage, "streams", traffic_streams(tenant->id));
    json_add_string(json, "id", tenant->id);
    json_add_string(json, "name", tenant->name);
    json_add_string(json, "status", TENANT_STATUSES[tenant->status]);
    json_add(json, "policy", policy_describe(tenant->id));
    json_add(json, "own_policy", json_copy(tenant->policy));
    json_add(json, "usage", usage);
    json_add_time(json, "created_at", tenant->created_at);
    return json;
}

static bool reply_tenant(Request *req, const char *id, GError **error)
{
    const Tenant *tenant = tenant_find(id, error);

    return tenant && request_reply_json(req, 200, tenant_to_json(tenant));
}

static bool create_tenant(Request *req, GError **error)
{
    const cJSON *body = request_json(req, error);
    const Tenant *tenant = body ? tenant_create(body, error) : NULL;

    req->audit_detail = tenant ? json_print(body) : NULL;
    return tenant && request_reply_json(req, 201, tenant_to_json(tenant));
}

static bool list_tenants(Request *req, GError **error)
{
    g_autoptr(GPtrArray) all = tenant_all();
    const Tenant *const *tenants = (const Tenant *const *)all->pdata;
    int64_t limit = DEFAULT_PAGE;
    size_t next = 0;

    if (!request_query_int(req, "limit", 1, MAX_PAGE, &limit, error))
        return false;
    while (next < all->len && g_strcmp0(tenants[next]->id, request_query(req, "cursor")) <= 0)
        next++;

    cJSON *page = cJSON_CreateObject();
    cJSON *list = cJSON_AddArrayToObject(page, "tenants");
    for (; next < all->len && limit; next++, limit--)
        json_add(list, NULL, tenant_to_json(tenants[next]));
    if (next < all->len)
        json_add_string(page, "next_cursor", tenants[next - 1]->id);
    return request_reply_json(req, 200, page);
}

static bool get_tenant(Request *req, GError **error)
{
    return reply_tenant(req, request_param(req, "tenant"), error);
}

static bool get_own_tenant(Request *req, GError **error)
{
    return reply_tenant(req, req->tenant, error);
}

static bool patch_tenant(Request *req, GError **error)
{
    const cJSON *body = request_json(req, error);

    if (!body || !tenant_update(request_param(req, "tenant"), body, error))
        return false;
    req->audit_detail = json_print(body);
    return get_tenant(req, error);
}

static void on_deleted(void *data, const GError *error)
{
    if (request_resume(data, error))
        request_reply_empty(data, 204);
}

static bool delete_tenant(Request *req, GError **error)
{
    const char *id = request_param(req, "tenant");

    /* The next start would bring it back. */
    if (auth_setting_names(id) && !str_equal(id, OPERATOR_TENANT))
        return FAIL(error, ERROR_CONFLICT, "SANDBOXD_API_TOKENS names this tenant; take it out there first");
    return request_await(req, tenant_delete(id, on_deleted, req));
}

const Route TENANT_ROUTES[] = {
    {"POST", "/v1/tenants", ACCESS_OPERATOR, create_tenant, 0},
    {"GET", "/v1/tenants", ACCESS_OPERATOR, list_tenants, 0},
    {"GET", "/v1/tenants/{tenant}", ACCESS_OPERATOR, get_tenant, 0},
    {"PATCH", "/v1/tenants/{tenant}", ACCESS_OPERATOR, patch_tenant, 0},
    {"DELETE", "/v1/tenants/{tenant}", ACCESS_OPERATOR, delete_tenant, 0},
    {"GET", "/v1/tenant", ACCESS_READ, get_own_tenant, 0},
    {0},
};
