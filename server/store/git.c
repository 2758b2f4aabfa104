#include "store/git.h"

#include "store/sql.h"

bool store_add_git_credential(const cJSON *row, GError **error)
{
    return sql_run(error,
                   "INSERT INTO git_credentials VALUES (?1 ->> 'id', ?1 ->> 'tenant_id', ?1 ->> 'name',"
                   " ?1 ->> 'host', ?1 ->> 'username', ?1 ->> 'sealed_token', ?1 ->> 'created_at')",
                   SQL_JSON(row));
}

cJSON *store_find_git_credential(const char *tenant, const char *id, GError **error)
{
    return sql_one(error, "git credential", "SELECT * FROM git_credentials WHERE tenant_id = ? AND id = ?",
                   SQL_TEXT(tenant), SQL_TEXT(id));
}

cJSON *store_list_git_credentials(const char *tenant, GError **error)
{
    return sql_all(error, "SELECT * FROM git_credentials WHERE tenant_id = ? ORDER BY created_at DESC, id",
                   SQL_TEXT(tenant));
}

bool store_delete_git_credential(const char *tenant, const char *id, GError **error)
{
    return sql_run(error, "DELETE FROM git_credentials WHERE tenant_id = ? AND id = ?", SQL_TEXT(tenant),
                   SQL_TEXT(id)) &&
           (sql_changes() || FAIL(error, ERROR_NOT_FOUND, "git credential not found"));
}
