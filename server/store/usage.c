#include "store/usage.h"

#include "store/sql.h"

#define SUMS                                                                                                 \
    "total(calls) AS calls, total(estimated_calls) AS estimated_calls, "                                     \
    "total(unpriced_calls) AS unpriced_calls, total(input) AS input, total(output) AS output, "              \
    "total(reasoning) AS reasoning, total(cache_read) AS cache_read, total(cache_write) AS cache_write, "    \
    "total(input + output + cache_read + cache_write) AS total, round(total(cost), 9) AS cost"
#define TEXT(name) SQL_TEXT(json_string(entry, name) ?: "")
#define COUNT(name) SQL_INT(json_int(entry, name))

const char *const USAGE_GROUPS[] = {"day",     "month", "model",     "external_user",
                                    "sandbox", "task",  "key_owner", NULL};

bool store_add_usage(const cJSON *entry, GError **error)
{
    return sql_run(
               error,
               "INSERT INTO usage SELECT ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ? FROM tenants WHERE "
               "id = ?1 "
               "ON CONFLICT DO UPDATE SET calls = calls + ?8, estimated_calls = estimated_calls + ?9, "
               "unpriced_calls = unpriced_calls + ?10, input = input + ?11, output = output + ?12, "
               "reasoning = reasoning + ?13, cache_read = cache_read + ?14, cache_write = cache_write + ?15, "
               "cost = cost + ?16",
               TEXT("tenant"), TEXT("day"), TEXT("sandbox_id"), TEXT("task_id"), TEXT("external_user_id"),
               TEXT("model"), TEXT("key_owner"), COUNT("calls"), COUNT("estimated_calls"),
               COUNT("unpriced_calls"), COUNT("input"), COUNT("output"), COUNT("reasoning"),
               COUNT("cache_read"), COUNT("cache_write"), SQL_REAL(json_number(entry, "cost"))) &&
           sql_run(error,
                   "INSERT INTO monthly_usage SELECT ?1, substr(?2, 1, 7), ?3, ?4 FROM tenants WHERE id = ?1 "
                   "ON CONFLICT DO UPDATE SET tokens = tokens + ?3, cost = cost + ?4",
                   TEXT("tenant"), TEXT("day"), COUNT("tokens"), SQL_REAL(json_number(entry, "cost")));
}

cJSON *store_month_usage(const char *tenant, GError **error)
{
    return sql_one(
        error, "usage",
        "SELECT strftime('%Y-%m') AS month, total(tokens) AS tokens, round(total(cost), 9) AS cost "
        "FROM monthly_usage WHERE tenant_id = ? AND monthly_usage.month = strftime('%Y-%m')",
        SQL_TEXT(tenant));
}

cJSON *store_task_usage(const char *tenant, const char *task_id, GError **error)
{
    return sql_one(error, "usage",
                   "SELECT " SUMS " FROM usage INDEXED BY usage_by_task WHERE tenant_id = ? AND task_id = ?",
                   SQL_TEXT(tenant), SQL_TEXT(task_id));
}

bool store_set_task_tokens(const char *tenant, const char *task_id, const cJSON *tokens, GError **error)
{
    return sql_run(error,
                   "UPDATE tasks SET result_json = json_set(result_json, '$.tokens', json(?)) "
                   "WHERE tenant_id = ? AND id = ? AND result_json IS NOT NULL",
                   SQL_JSON(tokens), SQL_TEXT(tenant), SQL_TEXT(task_id));
}

#define MATCHING                                                                                             \
    " FROM usage WHERE tenant_id = ?1 AND day BETWEEN ?2 AND ?3 AND external_user_id = ifnull(?4, "          \
    "external_user_id)"                                                                                      \
    " AND sandbox_id = ifnull(?5, sandbox_id) AND key_owner = ifnull(?6, key_owner)"
#define MATCHING_ARGS                                                                                        \
    SQL_TEXT(tenant), SQL_TEXT(query->from), SQL_TEXT(query->to), SQL_TEXT(query->external_user_id),         \
        SQL_TEXT(query->sandbox_id), SQL_TEXT(query->key_owner)

cJSON *store_sum_usage(const char *tenant, const UsageQuery *query, GError **error)
{
    if (!query->group_by)
        return sql_all(error, "SELECT " SUMS MATCHING, MATCHING_ARGS);
    return sql_all(
        error,
        "SELECT CASE ?7 WHEN 'day' THEN day WHEN 'month' THEN substr(day, 1, 7) WHEN 'model' THEN model "
        "WHEN 'external_user' THEN external_user_id WHEN 'sandbox' THEN sandbox_id "
        "WHEN 'task' THEN task_id ELSE key_owner END AS key, " SUMS MATCHING
        " AND (?8 IS NULL OR key > ?8) GROUP BY key ORDER BY key LIMIT ?9",
        MATCHING_ARGS, SQL_TEXT(query->group_by), SQL_TEXT(query->after), SQL_INT(query->limit));
}
