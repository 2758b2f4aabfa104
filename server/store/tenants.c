#include "store/tenants.h"

#include "store/sql.h"

bool store_save_tenant(const cJSON *row, GError **error)
{
    return sql_run(
        error,
        "INSERT INTO tenants (id, name, status, policy_json, created_at)"
        " VALUES (?1 ->> 'id', ?1 ->> 'name', ?1 ->> 'status', ?1 -> 'policy', ?1 ->> 'created_at')"
        " ON CONFLICT DO UPDATE SET name = excluded.name, status = excluded.status,"
        " policy_json = excluded.policy_json",
        SQL_JSON(row));
}

cJSON *store_list_tenants(GError **error)
{
    return sql_all(error, "SELECT id, name, status, policy_json, created_at FROM tenants");
}

bool store_delete_tenant(const char *id, GError **error)
{
    return sql_run(error, "DELETE FROM tenants WHERE id = ?", SQL_TEXT(id));
}
