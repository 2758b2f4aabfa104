#include "store/retention.h"

#include "store/sql.h"

/* Rows are numbered in order of age, so only the first few need a look. */
#define EXPIRE(table, time_ms)                                                                               \
    "DELETE FROM " table " WHERE tenant_id = ?1 AND " time_ms " < ?2"                                        \
    " AND number IN (SELECT number FROM " table " WHERE tenant_id = ?1 ORDER BY number LIMIT ?3)"            \
    " AND +number < (SELECT max(number) FROM " table " WHERE tenant_id = ?1)"

static int expire(const char *sql, const char *tenant, int64_t before_ms, int limit, GError **error)
{
    return sql_run(error, sql, SQL_TEXT(tenant), SQL_INT(before_ms), SQL_INT(limit)) ? sql_changes() : -1;
}

int store_expire_events(const char *tenant, int64_t before_ms, int limit, GError **error)
{
    return expire(EXPIRE("events", "created_at"), tenant, before_ms, limit, error);
}

int store_expire_audit(const char *tenant, int64_t before_ms, int limit, GError **error)
{
    return expire(EXPIRE("audit", "unixepoch(entry_json ->> 'created_at') * 1000"), tenant, before_ms, limit,
                  error);
}
