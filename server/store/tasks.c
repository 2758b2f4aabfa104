#include "store/tasks.h"

#include "store/sql.h"

/* What an event takes beside its data. */
#define EVENT_ROW_BYTES 48

#define SELECT_TASKS                                                                                         \
    "SELECT number, t.id, t.tenant_id, t.sandbox_id, thread_id, t.created_at, started_at, finished_at,"      \
    " checkpoint_id, reverted_by, event_bytes, options_json, result_json, prompt, agent,"                    \
    " implicit AS implicit_bool FROM tasks t JOIN threads ON threads.id = thread_id"

bool store_add_task(const cJSON *task, const cJSON *images, GError **error)
{
    g_autoptr(Txn) txn = txn_begin(error);

    return txn &&
           sql_run(
               error,
               "INSERT INTO tasks (id, tenant_id, sandbox_id, thread_id, created_at, options_json, prompt)"
               " VALUES (?1 ->> 'id', ?1 ->> 'tenant_id', ?1 ->> 'sandbox_id', ?1 ->> 'thread_id', ?2,"
               " ?1 -> 'options', ?1 ->> 'prompt')",
               SQL_JSON(task), SQL_INT(now_ms())) &&
           (!images ||
            sql_run(error, "INSERT INTO task_images VALUES (last_insert_rowid(), ?)", SQL_JSON(images))) &&
           txn_commit(txn, error);
}

cJSON *store_find_task(const char *tenant, const char *sandbox_id, const char *id, GError **error)
{
    return sql_one(error, "task",
                   SELECT_TASKS " WHERE t.tenant_id = ? AND t.sandbox_id = ? AND t.id = upper(?)",
                   SQL_TEXT(tenant), SQL_TEXT(sandbox_id), SQL_TEXT(id));
}

cJSON *store_list_tasks(const char *tenant, const char *sandbox_id, const char *thread_id, int64_t before,
                        int limit, GError **error)
{
    return sql_all(error,
                   SELECT_TASKS " WHERE t.tenant_id = ?1 AND t.sandbox_id = ?2"
                                " AND (?3 IS NULL OR thread_id = upper(?3)) AND number < ?4"
                                " ORDER BY number DESC LIMIT ?5",
                   SQL_TEXT(tenant), SQL_TEXT(sandbox_id), SQL_TEXT(thread_id),
                   SQL_INT(before ? before : INT64_MAX), SQL_INT(limit));
}

cJSON *store_unfinished_tasks(GError **error)
{
    return sql_all(error, SELECT_TASKS " WHERE finished_at IS NULL ORDER BY number");
}

cJSON *store_task_images(int64_t number, GError **error)
{
    return sql_one(error, "task",
                   "SELECT (SELECT images_json FROM task_images WHERE task = ?) AS images_json",
                   SQL_INT(number));
}

bool store_start_task(int64_t number, int64_t started_at, GError **error)
{
    return sql_run(error, "UPDATE tasks SET started_at = ? WHERE number = ?", SQL_INT(started_at),
                   SQL_INT(number));
}

bool store_set_task_checkpoint(int64_t number, const char *checkpoint_id, GError **error)
{
    return sql_run(error, "UPDATE tasks SET checkpoint_id = ? WHERE number = ?", SQL_TEXT(checkpoint_id),
                   SQL_INT(number));
}

bool store_finish_task(int64_t number, const cJSON *result, GError **error)
{
    return sql_run(error,
                   "UPDATE tasks SET finished_at = ?1, result_json = ?2, event_bytes = (SELECT"
                   " coalesce(sum(?4 + length(CAST(data AS BLOB))), 0) FROM task_events WHERE task = ?3)"
                   " WHERE number = ?3",
                   SQL_INT(now_ms()), SQL_JSON(result), SQL_INT(number), SQL_INT(EVENT_ROW_BYTES)) &&
           sql_run(error, "DELETE FROM task_images WHERE task = ?", SQL_INT(number));
}

bool store_add_task_event(int64_t number, int64_t n, int64_t guest_n, const char *type, const char *data,
                          GError **error)
{
    return sql_run(error, "INSERT INTO task_events VALUES (?, ?, nullif(?, -1), ?, ?)", SQL_INT(number),
                   SQL_INT(n), SQL_INT(guest_n), SQL_TEXT(type), SQL_TEXT(data));
}

cJSON *store_task_events(int64_t number, int64_t from, int limit, GError **error)
{
    return sql_all(error,
                   "SELECT n, type, data FROM task_events WHERE task = ? AND n >= ? ORDER BY n LIMIT ?",
                   SQL_INT(number), SQL_INT(from), SQL_INT(limit));
}

cJSON *store_task_progress(int64_t number, GError **error)
{
    return sql_one(error, "task",
                   "SELECT max(n) + 1 AS next_n, max(guest_n) + 1 AS next_guest_n,"
                   " sum(length(CAST(data AS BLOB))) AS bytes,"
                   " json_group_array(json_object('type', type, 'data', json(data)))"
                   " FILTER (WHERE type IN ('status', 'decision', 'decision_closed')) AS changes_json"
                   " FROM (SELECT * FROM task_events WHERE task = ? ORDER BY n)",
                   SQL_INT(number));
}

cJSON *store_revert_scope(int64_t number, GError **error)
{
    return sql_one(
        error, "task",
        "WITH lines AS (SELECT number, t.id, started_at, finished_at, iif(implicit, '', thread_id) AS"
        "  line FROM tasks t JOIN threads ON threads.id = thread_id WHERE checkpoint_id IS NOT NULL"
        "  AND reverted_by IS NULL AND t.sandbox_id = (SELECT sandbox_id FROM tasks WHERE number = ?1)),"
        " own AS (SELECT * FROM lines WHERE number >= ?1"
        "  AND line = (SELECT line FROM lines WHERE number = ?1))"
        " SELECT (SELECT group_concat(id, ' ') FROM (SELECT id FROM own ORDER BY number)) AS own,"
        " (SELECT group_concat(id, ' ') FROM lines WHERE EXISTS (SELECT 1 FROM own WHERE"
        "  own.line != lines.line AND own.started_at < lines.finished_at"
        "  AND lines.started_at < own.finished_at)) AS others",
        SQL_INT(number));
}

bool store_mark_reverted(const char *own, const char *revert_id, bool undo, const char *note, GError **error)
{
    g_autoptr(Txn) txn = txn_begin(error);
    g_auto(GStrv) ids = g_strsplit(undo ? "" : own, " ", -1);

    if (!txn)
        return false;
    /* Of two reverts sent at once, the second finds nothing to change, and so has nothing to undo. */
    for (char **id = ids; *id; id++)
        if (!sql_run(error, "UPDATE tasks SET reverted_by = ? WHERE id = ? AND reverted_by IS NULL",
                     SQL_TEXT(revert_id), SQL_TEXT(*id)))
            return false;
    return sql_run(
               error,
               "UPDATE threads SET note = ? WHERE id IN (SELECT thread_id FROM tasks WHERE reverted_by = ?)",
               SQL_TEXT(note), SQL_TEXT(revert_id)) &&
           (!undo || sql_run(error, "UPDATE tasks SET reverted_by = NULL WHERE reverted_by = ?",
                             SQL_TEXT(revert_id))) &&
           txn_commit(txn, error);
}
