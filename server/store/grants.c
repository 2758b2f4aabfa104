#include "store/grants.h"

#include "store/sql.h"

bool store_put_grant(const cJSON *row, GError **error)
{
    return sql_run(error,
                   "INSERT INTO grants VALUES (?1 ->> 'tenant_id', ?1 ->> 'sandbox_id', ?1 ->> 'id',"
                   " ?1 ->> 'kind', ?1 ->> 'pass_id', ?1 ->> 'name', ?1 ->> 'port', ?1 ->> 'path',"
                   " ?1 ->> 'created_at', ?1 ->> 'expires_at', ?1 ->> 'setting_hash')"
                   " ON CONFLICT DO UPDATE SET expires_at = max(expires_at, excluded.expires_at)",
                   SQL_JSON(row));
}

cJSON *store_list_grants(const char *tenant, const char *sandbox_id, int64_t now, GError **error)
{
    return sql_all(error,
                   "SELECT g.* FROM grants g LEFT JOIN passes p ON p.id = g.pass_id"
                   " LEFT JOIN users u ON u.id = p.user_id"
                   " WHERE g.tenant_id = ? AND g.sandbox_id = ? AND g.expires_at > ?"
                   " AND (p.id IS NULL OR p.tenant_id = g.tenant_id OR coalesce(u.role, p.role) = 3)"
                   " ORDER BY g.rowid DESC",
                   SQL_TEXT(tenant), SQL_TEXT(sandbox_id), SQL_INT(now));
}

cJSON *store_list_granted_sandboxes(GError **error)
{
    return sql_all(error, "SELECT DISTINCT sandbox_id FROM grants");
}

bool store_delete_link(const char *tenant, const char *sandbox_id, const char *id, GError **error)
{
    return sql_run(error,
                   "DELETE FROM grants WHERE tenant_id = ? AND sandbox_id = ? AND id = ? AND kind = 'link'",
                   SQL_TEXT(tenant), SQL_TEXT(sandbox_id), SQL_TEXT(id)) &&
           (sql_changes() || FAIL(error, ERROR_NOT_FOUND, "share link not found"));
}

bool store_delete_grants(const char *tenant, const char *sandbox_id, GError **error)
{
    return sql_run(error, "DELETE FROM grants WHERE tenant_id = ? AND sandbox_id = ?", SQL_TEXT(tenant),
                   SQL_TEXT(sandbox_id));
}

bool store_delete_expired_grants(int64_t now, GError **error)
{
    return sql_run(error, "DELETE FROM grants WHERE expires_at <= ?", SQL_INT(now));
}
