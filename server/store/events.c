#include "store/events.h"

#include "store/sql.h"

#define SELECT_EVENTS                                                                                        \
    "SELECT number, id, type, severity, message, app_id, sandbox_id, task_id, snapshot_id, payload_json,"    \
    " created_at FROM events WHERE tenant_id = ?1 "
#define TIMELINE(column)                                                                                     \
    SELECT_EVENTS                                                                                            \
    "AND " column " = ?2 AND number < iif(?3 IS NULL, 1 << 62,"                                              \
    " (SELECT number FROM events WHERE tenant_id = ?1 AND id = ?3)) ORDER BY number DESC LIMIT ?4"

int64_t store_latest_event_number(const char *tenant, GError **error)
{
    g_autoptr(cJSON) row = sql_one(
        error, "event", "SELECT max(number) AS number FROM events WHERE tenant_id = ?", SQL_TEXT(tenant));

    return row ? json_int(row, "number") : -1;
}

int64_t store_add_event(const char *tenant, const cJSON *event, int64_t keep, GError **error)
{
    g_autoptr(Txn) txn = txn_begin(error);
    int64_t number = txn ? store_latest_event_number(tenant, error) + 1 : 0;

    if (!number ||
        !sql_run(
            error,
            "INSERT INTO events VALUES (?1, ?2, ?3 ->> 'id', ?3 ->> 'type', ?3 ->> 'severity', ?3 ->> "
            "'message',"
            " ?3 ->> 'app_id', ?3 ->> 'sandbox_id', ?3 ->> 'task_id', ?3 ->> 'snapshot_id', ?3 -> 'payload',"
            " ?3 ->> 'created_at')",
            SQL_TEXT(tenant), SQL_INT(number), SQL_JSON(event)) ||
        !sql_run(error, "DELETE FROM events WHERE tenant_id = ? AND number <= ?", SQL_TEXT(tenant),
                 SQL_INT(number - keep)) ||
        !txn_commit(txn, error))
        return 0;
    return number;
}

cJSON *store_events_after(const char *tenant, int64_t number, int limit, GError **error)
{
    return sql_all(error, SELECT_EVENTS "AND number > ?2 ORDER BY number LIMIT ?3", SQL_TEXT(tenant),
                   SQL_INT(number), SQL_INT(limit));
}

static bool require_task(const char *tenant, const char *id, GError **error)
{
    g_autoptr(cJSON) row = sql_one(error, "task",
                                   "SELECT 1 AS found FROM events WHERE tenant_id = ?1 AND task_id = ?2"
                                   " UNION ALL SELECT 1 FROM tasks WHERE tenant_id = ?1 AND id = ?2 LIMIT 1",
                                   SQL_TEXT(tenant), SQL_TEXT(id));

    return row;
}

cJSON *store_timeline(const char *tenant, const TimelineQuery *query, GError **error)
{
    if (query->task_id && !require_task(tenant, query->task_id, error))
        return NULL;
    return sql_all(error, query->app_id ? TIMELINE("app_id") : TIMELINE("task_id"), SQL_TEXT(tenant),
                   SQL_TEXT(query->app_id ?: query->task_id), SQL_TEXT(query->before), SQL_INT(query->limit));
}
