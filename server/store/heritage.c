#include "store/heritage.h"

#include "lib/id.h"
#include "store/sql.h"

bool store_copy_threads(const char *tenant, const char *from, const char *to, GError **error)
{
    g_autoptr(Txn) txn = txn_begin(error);
    g_autoptr(cJSON) threads = txn ? sql_all(error,
                                             "SELECT id FROM threads WHERE tenant_id = ? AND sandbox_id = ?"
                                             " AND ended_at IS NULL ORDER BY rowid",
                                             SQL_TEXT(tenant), SQL_TEXT(from))
                                   : NULL;
    const cJSON *thread = NULL;

    cJSON_ArrayForEach (thread, threads) {
        Id id = id_new();

        if (!sql_run(error,
                     "INSERT INTO threads (id, tenant_id, sandbox_id, agent, title, model, permissions,"
                     " implicit, session_id, note, forked_from, created_at) SELECT ?, tenant_id, ?, agent,"
                     " title, model, permissions, implicit, session_id, note, id, created_at FROM threads"
                     " WHERE id = ?",
                     SQL_TEXT(id.text), SQL_TEXT(to), SQL_TEXT(json_string(thread, "id"))))
            return false;
    }
    return threads && txn_commit(txn, error);
}

cJSON *store_find_thread_copy(const char *tenant, const char *sandbox_id, const char *thread_id,
                              GError **error)
{
    return sql_one(error, "thread",
                   "SELECT id FROM threads WHERE tenant_id = ? AND sandbox_id = ? AND forked_from = upper(?)",
                   SQL_TEXT(tenant), SQL_TEXT(sandbox_id), SQL_TEXT(thread_id));
}

bool store_copy_agent_set_choice(const char *tenant, const char *from, const char *to, GError **error)
{
    return sql_run(error,
                   "REPLACE INTO agent_set_choices SELECT ?3, tenant_id, name FROM agent_set_choices"
                   " WHERE tenant_id = ?1 AND sandbox_id = ?2",
                   SQL_TEXT(tenant), SQL_TEXT(from), SQL_TEXT(to));
}

#define COPIES                                                                                               \
    "(SELECT c.* FROM threads c JOIN threads o ON o.id = c.forked_from"                                      \
    " WHERE c.tenant_id = ?1 AND o.sandbox_id = ?2 AND c.sandbox_id = ?3)"
#define MOVE(table) "UPDATE " table " SET sandbox_id = ?3 WHERE tenant_id = ?1 AND sandbox_id = ?2"

bool store_hand_down(const char *tenant, const char *from, const char *to, GError **error)
{
    static const char *const STATEMENTS[] = {
        ("UPDATE threads SET session_id = copy.session_id, note = copy.note FROM " COPIES
         " copy WHERE threads.id = copy.forked_from"),
        ("UPDATE tasks SET thread_id = copy.forked_from,"
         " result_json = json_replace(result_json, '$.thread_id', copy.forked_from) FROM " COPIES
         " copy WHERE thread_id = copy.id"),
        ("DELETE FROM threads WHERE id IN (SELECT id FROM " COPIES ")"),
        ("UPDATE tasks SET sandbox_id = ?3, result_json = replace(result_json, '/v1/sandboxes/' || ?2,"
         " '/v1/sandboxes/' || ?3) WHERE tenant_id = ?1 AND sandbox_id = ?2"),
        (MOVE("threads")),
        (MOVE("screenshots")),
        (MOVE("comments")),
        (MOVE("snapshots")),
        (MOVE("apps")),
        "UPDATE attempts SET source_id = ?3 WHERE tenant_id = ?1 AND source_id = ?2",
    };

    for (size_t i = 0; i < G_N_ELEMENTS(STATEMENTS); i++)
        if (!sql_run(error, STATEMENTS[i], SQL_TEXT(tenant), SQL_TEXT(from), SQL_TEXT(to)))
            return false;
    return true;
}
