/* Model usage and prices. */
#include "api/routes.h"

#include "core/prices.h"
#include "core/usage.h"

#define DEFAULT_GROUPS 1000
#define MAX_GROUPS 10000
#define DAY_FORM "YYYY-MM-DD"

static bool read_day(Request *req, const char *name, const char *otherwise, const char **out, GError **error)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    const char *day =
        request_query(req, name) ?: request_own(req, g_date_time_format(now, otherwise), g_free);
    g_autofree char *midnight = g_strconcat(day, "T00:00:00Z", NULL);
    g_autoptr(GDateTime) parsed = g_date_time_new_from_iso8601(midnight, NULL);

    *out = day;
    return (parsed && g_regex_match_simple("^\\d{4}-\\d\\d-\\d\\d$", day, 0, 0)) ||
           FAIL(error, ERROR_INVALID, "'%s' must be a day in UTC, as " DAY_FORM, name);
}

static bool read_query(Request *req, UsageQuery *query, GError **error)
{
    *query = (UsageQuery){.external_user_id = request_query(req, "external_user_id"),
                          .sandbox_id = request_query(req, "sandbox_id"),
                          .key_owner = request_query(req, "key_owner")};
    if (!read_day(req, "from", "%Y-%m-01", &query->from, error) ||
        !read_day(req, "to", "%F", &query->to, error))
        return false;
    if (strcmp(query->from, query->to) > 0)
        return FAIL(error, ERROR_INVALID, "'from' (%s) is after 'to' (%s)", query->from, query->to);
    return !query->key_owner ||
           str_index((const char *[]){"tenant", "operator", NULL}, query->key_owner) >= 0 ||
           FAIL(error, ERROR_INVALID, "'key_owner' must be tenant or operator");
}

/* The cursor is the last key behind a dot, as that key may be empty. */
static bool read_page(Request *req, UsageQuery *query, GError **error)
{
    const char *cursor = request_query(req, "cursor");
    int64_t limit = DEFAULT_GROUPS;

    query->group_by = request_query(req, "group_by") ?: "day";
    if (str_index(USAGE_GROUPS, query->group_by) < 0) {
        g_autofree char *choices = g_strjoinv(", ", (char **)USAGE_GROUPS);

        return FAIL(error, ERROR_INVALID, "'group_by' must be one of %s", choices);
    }
    if (cursor && *cursor != '.')
        return FAIL(error, ERROR_INVALID, "'cursor' must be the next_cursor of an earlier page");
    if (!request_query_int(req, "limit", 1, MAX_GROUPS, &limit, error))
        return false;
    query->after = cursor ? cursor + 1 : NULL;
    query->limit = (int)limit;
    return true;
}

static cJSON *report_new(const UsageQuery *query)
{
    cJSON *json = cJSON_CreateObject();

    json_add_string(json, "from", query->from);
    json_add_string(json, "to", query->to);
    return json;
}

static bool describe_tenant(cJSON *json, const char *tenant, const UsageQuery *query, GError **error)
{
    cJSON *total = usage_sum(tenant, query, error);
    cJSON *month = total ? usage_of_month(tenant, error) : NULL;

    json_add_string(json, "tenant", tenant);
    json_add(json, "total", total);
    json_add(json, "this_month", month);
    return month;
}

static bool get_usage(Request *req, GError **error)
{
    UsageQuery query;

    if (!read_query(req, &query, error) || !read_page(req, &query, error))
        return false;

    g_autoptr(cJSON) json = report_new(&query);
    cJSON *groups =
        describe_tenant(json, req->tenant, &query, error) ? usage_groups(req->tenant, &query, error) : NULL;
    if (!groups)
        return false;
    json_add(json, "groups", groups);
    if (cJSON_GetArraySize(groups) == query.limit) {
        g_autofree char *cursor =
            g_strconcat(".", json_string(cJSON_GetArrayItem(groups, query.limit - 1), "key"), NULL);

        json_add_string(json, "next_cursor", cursor);
    }
    return request_reply_json(req, 200, g_steal_pointer(&json));
}

static bool get_usage_by_tenant(Request *req, GError **error)
{
    g_autoptr(GPtrArray) tenants = tenant_all();
    UsageQuery query;

    if (!read_query(req, &query, error))
        return false;

    g_autoptr(cJSON) json = report_new(&query);
    cJSON *list = cJSON_AddArrayToObject(json, "tenants");
    for (unsigned i = 0; i < tenants->len; i++) {
        cJSON *item = cJSON_CreateObject();

        json_add(list, NULL, item);
        if (!describe_tenant(item, ((const Tenant *)tenants->pdata[i])->id, &query, error))
            return false;
    }
    return request_reply_json(req, 200, g_steal_pointer(&json));
}

static bool get_prices(Request *req, GError **error)
{
    return request_reply_wrapped(req, 200, "prices", prices_all());
}

static bool patch_prices(Request *req, GError **error)
{
    const cJSON *body = request_json(req, error);

    return body && prices_edit(body, error) && get_prices(req, error);
}

const Route USAGE_ROUTES[] = {
    {"GET", "/v1/usage", ACCESS_READ, get_usage, 0},
    {"GET", "/v1/usage/tenants", ACCESS_OPERATOR, get_usage_by_tenant, 0},
    {"GET", "/v1/prices", ACCESS_READ, get_prices, 0},
    {"PATCH", "/v1/prices", ACCESS_OPERATOR, patch_prices, 0},
    {0},
};
