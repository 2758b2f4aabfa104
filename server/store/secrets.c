#include "store/secrets.h"

#include "store/sql.h"

bool store_save_secret(const char *tenant, const char *sandbox_id, const cJSON *row, GError **error)
{
    return sql_run(error, "INSERT OR REPLACE INTO secrets VALUES (?, ?, ?, ?, ?, ?, ?, ?)", SQL_TEXT(tenant),
                   SQL_TEXT(sandbox_id), SQL_TEXT(json_string(row, "name")),
                   SQL_TEXT(json_string(row, "sealed_value")), SQL_JSON(json_item(row, "hosts")),
                   SQL_INT(json_bool(row, "allow_http")), SQL_INT(json_bool(row, "allow_url")),
                   SQL_INT(json_int(row, "updated_at")));
}

cJSON *store_list_secrets(const char *tenant, const char *sandbox_id, GError **error)
{
    return sql_all(error,
                   "SELECT sandbox_id, name, sealed_value, hosts_json, allow_http AS allow_http_bool, "
                   "allow_url AS allow_url_bool, updated_at FROM secrets "
                   "WHERE tenant_id = ? AND ifnull(sandbox_id, '') = ? ORDER BY name",
                   SQL_TEXT(tenant), SQL_TEXT(sandbox_id ?: ""));
}

bool store_delete_secret(const char *tenant, const char *sandbox_id, const char *name, GError **error)
{
    return sql_run(error,
                   "DELETE FROM secrets WHERE tenant_id = ? AND ifnull(sandbox_id, '') = ? AND name = ?",
                   SQL_TEXT(tenant), SQL_TEXT(sandbox_id ?: ""), SQL_TEXT(name)) &&
           (sql_changes() || FAIL(error, ERROR_NOT_FOUND, "secret not found"));
}

bool store_delete_sandbox_secrets(const char *tenant, const char *sandbox_id, GError **error)
{
    return sql_run(error, "DELETE FROM secrets WHERE tenant_id = ? AND sandbox_id = ?", SQL_TEXT(tenant),
                   SQL_TEXT(sandbox_id));
}
