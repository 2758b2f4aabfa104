#include "store/history.h"

#include "lib/id.h"
#include "store/sql.h"

/* For each sandbox. */
#define KEPT_TASKS 1000
#define KEPT_EVENT_BYTES (64 * MIB)
#define TRIMMED_NOTICE                                                                                       \
    "{\"text\":\"This task's steps were dropped: a sandbox keeps those of its latest 64 MiB.\"}"

#define PIECE_BYTES (128 * KIB)
/* What a row costs in time, whatever it holds. */
#define EVENT_BYTES 256
#define TASK_BYTES (16 * (int64_t)KIB)

#define FINISHED " FROM tasks WHERE tenant_id = ?1 AND sandbox_id = ?2 AND finished_at IS NOT NULL"

int64_t store_history_bytes(const char *tenant, GError **error)
{
    g_autoptr(cJSON) rows =
        sql_all(error, "SELECT bytes FROM history_sizes WHERE tenant_id = ?", SQL_TEXT(tenant));

    return rows ? json_int(rows->child, "bytes") : -1;
}

/* {last, bytes} of the task's next events, from number `first` on and without `done`. It reads no others. */
static cJSON *measure_piece(int64_t task, int64_t first, GError **error)
{
    return sql_one(
        error, "piece",
        "WITH RECURSIVE piece (last, bytes) AS (SELECT ?2 - 1, 0 UNION ALL"
        " SELECT n, bytes + ?3 + length(CAST(data AS BLOB)) FROM piece JOIN task_events"
        " ON task = ?1 AND n = (SELECT min(n) FROM task_events WHERE task = ?1 AND n > last)"
        " WHERE bytes < ?4 AND type != 'done') SELECT max(last) AS last, max(bytes) AS bytes FROM piece",
        SQL_INT(task), SQL_INT(first), SQL_INT(EVENT_BYTES), SQL_INT(PIECE_BYTES));
}

static int64_t copy_next_task(HistoryCopy *copy, GError **error)
{
    Id id = id_new();
    g_autoptr(cJSON) next =
        sql_all(error,
                "SELECT number, copy.id AS thread_id, stored_bytes - event_bytes AS bytes FROM tasks"
                " CROSS JOIN threads copy ON copy.sandbox_id = ?3 AND copy.forked_from = thread_id"
                " WHERE tasks.tenant_id = ?1 AND tasks.sandbox_id = ?2 AND finished_at <= ?4 AND number > ?5"
                " ORDER BY number LIMIT 1",
                SQL_TEXT(copy->tenant), SQL_TEXT(copy->from), SQL_TEXT(copy->to), SQL_INT(copy->finished_by),
                SQL_INT(copy->task));

    if (!next || !next->child)
        return next ? 0 : -1;
    copy->task = json_int(next->child, "number");
    copy->next_event = 0;
    if (!sql_run(error,
                 "INSERT INTO tasks (id, tenant_id, sandbox_id, thread_id, created_at, started_at,"
                 " finished_at, event_bytes, options_json, prompt, result_json)"
                 " SELECT ?2, tenant_id, ?3, ?4, created_at, started_at, finished_at, event_bytes,"
                 " options_json, prompt, json_remove(json_set(result_json, '$.id', ?2, '$.thread_id', ?4),"
                 " '$.checkpoint_id', '$.verification.screenshot_url') FROM tasks WHERE number = ?1",
                 SQL_INT(copy->task), SQL_TEXT(id.text), SQL_TEXT(copy->to),
                 SQL_TEXT(json_string(next->child, "thread_id"))))
        return -1;
    copy->task_copy = sqlite3_last_insert_rowid(database);
    return TASK_BYTES + json_int(next->child, "bytes");
}

int64_t store_copy_history(HistoryCopy *copy, GError **error)
{
    if (!copy->task_copy)
        return copy_next_task(copy, error);

    g_autoptr(cJSON) piece = measure_piece(copy->task, copy->next_event, error);
    int64_t bytes = json_int(piece, "bytes");
    int64_t last = bytes ? json_int(piece, "last") : INT64_MAX;

    if (!piece ||
        !sql_run(error,
                 "INSERT INTO task_events SELECT ?2, n, guest_n, type,"
                 " iif(type = 'done', (SELECT result_json FROM tasks WHERE number = ?2), data)"
                 " FROM task_events WHERE task = ?1 AND n BETWEEN ?3 AND ?4",
                 SQL_INT(copy->task), SQL_INT(copy->task_copy), SQL_INT(copy->next_event), SQL_INT(last)))
        return -1;
    if (bytes)
        copy->next_event = last + 1;
    else
        copy->task_copy = 0;
    return bytes ?: EVENT_BYTES;
}

/* Leaves `done`. */
static int64_t erase_events(int64_t task, GError **error)
{
    g_autoptr(cJSON) piece = measure_piece(task, 0, error);

    return piece && sql_run(error, "DELETE FROM task_events WHERE task = ? AND n <= ?", SQL_INT(task),
                            SQL_INT(json_int(piece, "last")))
               ? json_int(piece, "bytes")
               : -1;
}

int64_t store_history_cut(const char *tenant, const char *sandbox_id, int64_t before, GError **error)
{
    g_autoptr(cJSON) row = sql_one(error, "cut",
                                   "SELECT max(number) + 1 AS cut FROM (SELECT number,"
                                   " max(ifnull(finished_at, 9e18)) OVER (ORDER BY number) AS ended,"
                                   " min(started_at) OVER (ORDER BY number DESC ROWS BETWEEN UNBOUNDED "
                                   "PRECEDING AND 1 PRECEDING) AS next"
                                   " FROM tasks WHERE tenant_id = ? AND sandbox_id = ?) WHERE number < ? AND "
                                   "ended <= ifnull(next, 8e18)",
                                   SQL_TEXT(tenant), SQL_TEXT(sandbox_id), SQL_INT(before));

    return row ? json_int(row, "cut") : -1;
}

int64_t store_erase_history(const char *tenant, const char *sandbox_id, int64_t before, GError **error)
{
    g_autoptr(cJSON) oldest = sql_all(error,
                                      "SELECT number, stored_bytes - event_bytes AS bytes" FINISHED
                                      " AND number < ?3 ORDER BY number LIMIT 1",
                                      SQL_TEXT(tenant), SQL_TEXT(sandbox_id), SQL_INT(before));

    if (!oldest || !oldest->child)
        return oldest ? 0 : -1;

    int64_t task = json_int(oldest->child, "number");
    int64_t bytes = erase_events(task, error);
    if (bytes)
        return bytes;
    return sql_run(error, "DELETE FROM tasks WHERE number = ?", SQL_INT(task))
               ? TASK_BYTES + json_int(oldest->child, "bytes")
               : -1;
}

/* {surplus?, too_large?}: the newest task that must go, and the oldest that must lose its events. */
static cJSON *find_excess(const char *tenant, const char *sandbox_id, GError **error)
{
    return sql_one(error, "excess",
                   "SELECT max(number) FILTER (WHERE place > ?3) AS surplus,"
                   " min(number) FILTER (WHERE total > ?4 AND event_bytes > 0) AS too_large"
                   " FROM (SELECT number, event_bytes, count(*) OVER newer AS place,"
                   " sum(event_bytes) OVER newer AS total" FINISHED
                   " WINDOW newer AS (ORDER BY number DESC))",
                   SQL_TEXT(tenant), SQL_TEXT(sandbox_id), SQL_INT(KEPT_TASKS), SQL_INT(KEPT_EVENT_BYTES));
}

bool store_history_needs_trim(const char *tenant, const char *sandbox_id)
{
    g_autoptr(cJSON) excess = find_excess(tenant, sandbox_id, NULL);

    return excess && excess->child;
}

int64_t store_trim_history(const char *tenant, const char *sandbox_id, GError **error)
{
    g_autoptr(cJSON) excess = find_excess(tenant, sandbox_id, error);

    if (!excess || !excess->child)
        return excess ? 0 : -1;
    if (json_item(excess, "surplus"))
        return store_erase_history(tenant, sandbox_id, json_int(excess, "surplus") + 1, error);

    int64_t task = json_int(excess, "too_large");
    int64_t bytes = erase_events(task, error);
    if (bytes)
        return bytes;
    return sql_run(error, "INSERT OR IGNORE INTO task_events VALUES (?, 0, NULL, 'notice', ?)", SQL_INT(task),
                   SQL_TEXT(TRIMMED_NOTICE)) &&
                   sql_run(error, "UPDATE tasks SET event_bytes = 0 WHERE number = ?", SQL_INT(task))
               ? (int64_t)PIECE_BYTES
               : -1;
}
