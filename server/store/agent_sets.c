#include "store/agent_sets.h"

#include "store/sql.h"

#define OUTLINE "name, global AS global_bool, updated_at"

bool store_save_agent_set(const char *tenant, const char *name, bool global, const char *sealed_content,
                          GError **error)
{
    g_autoptr(Txn) txn = txn_begin(error);

    return txn &&
           (!global || sql_run(error, "UPDATE agent_sets SET global = 0 WHERE tenant_id = ? AND global",
                               SQL_TEXT(tenant))) &&
           sql_run(error,
                   "INSERT INTO agent_sets VALUES (?1, ?2, ?3, ?4, ?5)"
                   " ON CONFLICT DO UPDATE SET global = ?3, updated_at = ?4, sealed_content = ?5",
                   SQL_TEXT(tenant), SQL_TEXT(name), SQL_INT(global), SQL_INT(now_ms()),
                   SQL_TEXT(sealed_content)) &&
           txn_commit(txn, error);
}

cJSON *store_find_agent_set(const char *tenant, const char *name, GError **error)
{
    return sql_one(error, "agent set",
                   "SELECT " OUTLINE ", sealed_content FROM agent_sets WHERE tenant_id = ? AND name = ?",
                   SQL_TEXT(tenant), SQL_TEXT(name));
}

cJSON *store_list_agent_sets(const char *tenant, GError **error)
{
    return sql_all(error, "SELECT " OUTLINE " FROM agent_sets WHERE tenant_id = ? ORDER BY name",
                   SQL_TEXT(tenant));
}

bool store_delete_agent_set(const char *tenant, const char *name, GError **error)
{
    return sql_run(error, "DELETE FROM agent_sets WHERE tenant_id = ? AND name = ?", SQL_TEXT(tenant),
                   SQL_TEXT(name)) &&
           (sql_changes() > 0 || FAIL(error, ERROR_NOT_FOUND, "agent set not found"));
}

bool store_choose_agent_set(const char *tenant, const char *sandbox_id, const char *name, GError **error)
{
    if (!name)
        return sql_run(error, "DELETE FROM agent_set_choices WHERE tenant_id = ? AND sandbox_id = ?",
                       SQL_TEXT(tenant), SQL_TEXT(sandbox_id));
    return sql_run(error,
                   "INSERT OR REPLACE INTO agent_set_choices"
                   " SELECT ?, tenant_id, name FROM agent_sets WHERE tenant_id = ? AND name = ?",
                   SQL_TEXT(sandbox_id), SQL_TEXT(tenant), SQL_TEXT(name)) &&
           (sql_changes() > 0 || FAIL(error, ERROR_NOT_FOUND, "agent set not found"));
}

cJSON *store_agent_sets_of(const char *tenant, const char *sandbox_id, GError **error)
{
    return sql_all(error,
                   "SELECT " OUTLINE ", sealed_content, name IS (SELECT name FROM agent_set_choices"
                   " WHERE tenant_id = ?1 AND sandbox_id = ?2) AS chosen_bool FROM agent_sets"
                   " WHERE tenant_id = ?1 AND (global OR chosen_bool) ORDER BY chosen_bool",
                   SQL_TEXT(tenant), SQL_TEXT(sandbox_id));
}
