#include "store/threads.h"

#include "store/sql.h"

#define SELECT_THREADS                                                                                       \
    "SELECT id, sandbox_id, agent, title, model, permissions, implicit AS implicit_bool, session_id, note,"  \
    " forked_from, created_at, ended_at,"                                                                    \
    " (SELECT count(*) FROM tasks WHERE thread_id = threads.id) AS task_count,"                              \
    " coalesce((SELECT coalesce(finished_at, created_at) FROM tasks WHERE thread_id = threads.id"            \
    "  ORDER BY number DESC LIMIT 1), created_at) AS updated_at"                                             \
    " FROM threads WHERE tenant_id = ? AND sandbox_id = ?"

bool store_add_thread(const cJSON *thread, GError **error)
{
    return sql_run(error,
                   "DELETE FROM threads WHERE sandbox_id = ? AND (implicit OR ended_at IS NOT NULL)"
                   " AND NOT EXISTS (SELECT 1 FROM tasks WHERE thread_id = threads.id)",
                   SQL_TEXT(json_string(thread, "sandbox_id"))) &&
           sql_run(
               error,
               "INSERT INTO threads (id, tenant_id, sandbox_id, agent, title, model, permissions, implicit,"
               " session_id, forked_from, created_at) VALUES (?1 ->> 'id', ?1 ->> 'tenant_id',"
               " ?1 ->> 'sandbox_id', ?1 ->> 'agent', ?1 ->> 'title', ?1 ->> 'model', ?1 ->> 'permissions',"
               " ?1 ->> 'implicit', ?1 ->> 'session_id', ?1 ->> 'forked_from', ?2)",
               SQL_JSON(thread), SQL_INT(now_ms()));
}

cJSON *store_find_thread(const char *tenant, const char *sandbox_id, const char *id, GError **error)
{
    return sql_one(error, "thread", SELECT_THREADS " AND id = upper(?)", SQL_TEXT(tenant),
                   SQL_TEXT(sandbox_id), SQL_TEXT(id));
}

cJSON *store_list_threads(const char *tenant, const char *sandbox_id, bool with_ended, GError **error)
{
    return sql_all(error, SELECT_THREADS " AND (? OR ended_at IS NULL) ORDER BY rowid DESC", SQL_TEXT(tenant),
                   SQL_TEXT(sandbox_id), SQL_INT(with_ended));
}

cJSON *store_find_implicit_thread(const char *tenant, const char *sandbox_id, const char *agent,
                                  GError **error)
{
    return sql_one(error, "thread",
                   SELECT_THREADS
                   " AND implicit AND agent = ? AND ended_at IS NULL ORDER BY rowid DESC LIMIT 1",
                   SQL_TEXT(tenant), SQL_TEXT(sandbox_id), SQL_TEXT(agent));
}

bool store_update_thread(const cJSON *thread, GError **error)
{
    return sql_run(error,
                   "UPDATE threads SET title = ?1 ->> 'title', model = ?1 ->> 'model',"
                   " permissions = ?1 ->> 'permissions' WHERE id = ?1 ->> 'id'",
                   SQL_JSON(thread));
}

bool store_set_thread_session(const char *id, const char *session_id, GError **error)
{
    return sql_run(error, "UPDATE threads SET session_id = ?, note = NULL WHERE id = ?", SQL_TEXT(session_id),
                   SQL_TEXT(id));
}

bool store_end_thread(const char *id, GError **error)
{
    return sql_run(error, "UPDATE threads SET ended_at = coalesce(ended_at, ?) WHERE id = ?",
                   SQL_INT(now_ms()), SQL_TEXT(id));
}
