#include "store/events.h"

#include "store/sql.h"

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
    return sql_all(
        error,
        "SELECT number, id, type, severity, message, app_id, sandbox_id, task_id, snapshot_id, payload_json,"
        " created_at FROM events WHERE tenant_id = ? AND number > ? ORDER BY number LIMIT ?",
        SQL_TEXT(tenant), SQL_INT(number), SQL_INT(limit));
}
