#include "store/attempts.h"

#include "store/sql.h"

bool store_add_attempt(const cJSON *attempt, GError **error)
{
    return sql_run(error,
                   "INSERT INTO attempts VALUES (?1 ->> 'sandbox_id', ?1 ->> 'tenant_id', ?1 ->> 'source_id',"
                   " ?1 ->> 'set_id', ?1 ->> 'position', NULL, ?1 ->> 'created_at')",
                   SQL_JSON(attempt));
}

bool store_set_attempt_task(const char *sandbox_id, const char *task_id, GError **error)
{
    return sql_run(error, "UPDATE attempts SET task_id = ? WHERE sandbox_id = ?", SQL_TEXT(task_id),
                   SQL_TEXT(sandbox_id));
}

cJSON *store_list_attempts(const char *tenant, const char *source_id, const char *set_id, GError **error)
{
    return sql_all(error,
                   "SELECT * FROM attempts WHERE tenant_id = ?1 AND source_id = ?2"
                   " AND (?3 IS NULL OR set_id = upper(?3)) ORDER BY created_at DESC, set_id, position",
                   SQL_TEXT(tenant), SQL_TEXT(source_id), SQL_TEXT(set_id));
}

bool store_is_attempt(const char *sandbox_id)
{
    g_autoptr(cJSON) rows =
        sql_all(NULL, "SELECT set_id FROM attempts WHERE sandbox_id = ?", SQL_TEXT(sandbox_id));

    return rows && rows->child;
}

bool store_forget_attempt(const char *sandbox_id, GError **error)
{
    return sql_run(error, "DELETE FROM attempts WHERE sandbox_id = ?", SQL_TEXT(sandbox_id));
}

cJSON *store_unbegun_attempts(GError **error)
{
    return sql_all(
        error, "SELECT * FROM attempts WHERE set_id IN (SELECT set_id FROM attempts WHERE task_id IS NULL)");
}
