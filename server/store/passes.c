#include "store/passes.h"

#include "store/sql.h"

#define SELECT_PASSES                                                                                        \
    "SELECT p.id, p.tenant_id, kind, min(p.role, coalesce(u.role, p.role)) AS role, user_id, username,"      \
    " sandbox_id, name, prefix, client_ip, user_agent, p.created_at, expires_at, last_used_at"               \
    " FROM passes p LEFT JOIN users u ON u.id = user_id WHERE "
#define NEWEST_FIRST " ORDER BY p.created_at DESC, p.rowid DESC"

bool store_add_pass(const cJSON *row, GError **error)
{
    return sql_run(error,
                   "INSERT INTO passes VALUES (?1 ->> 'id', ?1 ->> 'tenant_id', ?1 ->> 'kind',"
                   " ?1 ->> 'secret_hash', ?1 ->> 'role', ?1 ->> 'user_id', ?1 ->> 'parent_id',"
                   " ?1 ->> 'sandbox_id', ?1 ->> 'name', ?1 ->> 'prefix', ?1 ->> 'client_ip',"
                   " ?1 ->> 'user_agent', ?1 ->> 'created_at', ?1 ->> 'expires_at', NULL,"
                   " ?1 ->> 'setting_hash')",
                   SQL_JSON(row));
}

bool store_note_pass_use(const char *id, int64_t at, GError **error)
{
    return sql_run(error, "UPDATE passes SET last_used_at = ? WHERE id = ?", SQL_INT(at), SQL_TEXT(id));
}

cJSON *store_find_pass(const char *tenant, const char *id, GError **error)
{
    return sql_one(error, "credential", SELECT_PASSES "p.tenant_id = ? AND p.id = ?", SQL_TEXT(tenant),
                   SQL_TEXT(id));
}

cJSON *store_find_pass_by_hash(const char *secret_hash, GError **error)
{
    return sql_one(error, "credential", SELECT_PASSES "secret_hash = ?", SQL_TEXT(secret_hash));
}

cJSON *store_list_passes(const char *tenant, const char *kind, const char *user_id, GError **error)
{
    return sql_all(
        error, SELECT_PASSES "p.tenant_id = ?1 AND kind = ?2 AND (?3 IS NULL OR user_id = ?3)" NEWEST_FIRST,
        SQL_TEXT(tenant), SQL_TEXT(kind), SQL_TEXT(user_id));
}

int64_t store_count_passes(const char *tenant, const char *kind, GError **error)
{
    g_autoptr(cJSON) row =
        sql_one(error, "count", "SELECT count(*) AS count FROM passes WHERE tenant_id = ? AND kind = ?",
                SQL_TEXT(tenant), SQL_TEXT(kind));

    return row ? json_int(row, "count") : -1;
}

bool store_delete_pass(const char *tenant, const char *id, GError **error)
{
    return sql_run(error, "DELETE FROM passes WHERE tenant_id = ? AND id = ?", SQL_TEXT(tenant),
                   SQL_TEXT(id));
}

bool store_delete_logins(const char *tenant, const char *user_id, int keep, GError **error)
{
    return sql_run(error,
                   "DELETE FROM passes WHERE id IN (SELECT id FROM passes p"
                   " WHERE tenant_id = ? AND user_id = ? AND kind = 'login'" NEWEST_FIRST
                   " LIMIT -1 OFFSET ?)",
                   SQL_TEXT(tenant), SQL_TEXT(user_id), SQL_INT(keep));
}

bool store_delete_sandbox_tokens(const char *tenant, const char *sandbox_id, GError **error)
{
    return sql_run(error, "DELETE FROM passes WHERE tenant_id = ? AND sandbox_id = ?", SQL_TEXT(tenant),
                   SQL_TEXT(sandbox_id));
}

bool store_delete_user_tokens(const char *tenant, const char *user_id, GError **error)
{
    return sql_run(
        error,
        "DELETE FROM passes WHERE parent_id IN (SELECT id FROM passes WHERE tenant_id = ? AND user_id = ?)",
        SQL_TEXT(tenant), SQL_TEXT(user_id));
}

#define OF_OTHERS                                                                                            \
    " WHERE setting_hash NOT NULL AND NOT EXISTS (SELECT 1 FROM json_each(?) WHERE key = setting_hash AND "  \
    "value IN (tenant_id, ?))"

bool store_keep_only_setting_tokens(const cJSON *tenants, const char *operator_tenant, GError **error)
{
    return sql_run(error, "DELETE FROM passes" OF_OTHERS, SQL_JSON(tenants), SQL_TEXT(operator_tenant)) &&
           sql_run(error, "DELETE FROM grants" OF_OTHERS, SQL_JSON(tenants), SQL_TEXT(operator_tenant));
}

bool store_delete_expired_passes(int64_t now, GError **error)
{
    return sql_run(error, "DELETE FROM passes WHERE kind != 'key' AND expires_at <= ?", SQL_INT(now));
}
