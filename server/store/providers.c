#include "store/providers.h"

#include "store/sql.h"

bool store_save_provider(const char *tenant, const char *agent, const char *sealed_secret,
                         const cJSON *details, GError **error)
{
    return sql_run(error,
                   "INSERT INTO providers VALUES (?1, ?2, ?3, ?4, ?5)"
                   " ON CONFLICT DO UPDATE SET sealed_secret = ?3, details_json = ?4",
                   SQL_TEXT(tenant), SQL_TEXT(agent), SQL_TEXT(sealed_secret), SQL_JSON(details),
                   SQL_INT(now_ms()));
}

bool store_delete_provider(const char *tenant, const char *agent, GError **error)
{
    return sql_run(error, "DELETE FROM providers WHERE tenant_id = ? AND agent = ?", SQL_TEXT(tenant),
                   SQL_TEXT(agent));
}

cJSON *store_list_providers(const char *tenant, GError **error)
{
    return sql_all(error,
                   "SELECT agent, sealed_secret, details_json FROM providers WHERE tenant_id = ?"
                   " ORDER BY created_at, agent",
                   SQL_TEXT(tenant));
}

bool store_set_provider_details(const char *tenant, const char *agent, const cJSON *details, GError **error)
{
    return sql_run(error, "UPDATE providers SET details_json = ? WHERE tenant_id = ? AND agent = ?",
                   SQL_JSON(details), SQL_TEXT(tenant), SQL_TEXT(agent));
}

cJSON *store_refreshable_providers(GError **error)
{
    return sql_all(error, "SELECT tenant_id, agent, details_json FROM providers"
                          " WHERE details_json ->> 'refresh_at' ORDER BY details_json ->> 'refresh_at'");
}
