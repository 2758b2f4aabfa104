#include "store/tenants.h"

#include "store/sql.h"

bool store_ensure_tenant(const char *id, GError **error)
{
    return sql_run(error, "INSERT INTO tenants (id, created_at) VALUES (?, ?) ON CONFLICT DO NOTHING",
                   SQL_TEXT(id), SQL_INT(now_ms()));
}

cJSON *store_list_tenant_ids(GError **error)
{
    return sql_all(error, "SELECT id FROM tenants");
}
