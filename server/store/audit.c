#include "store/audit.h"

#include "store/sql.h"

#define LATEST "(SELECT coalesce(max(number), 0) FROM audit WHERE tenant_id = ?1)"

bool store_add_audit_entry(const char *tenant, const cJSON *entry, int64_t keep, GError **error)
{
    g_autoptr(Txn) txn = txn_begin(error);

    return txn &&
           sql_run(error, "INSERT INTO audit (tenant_id, number, entry_json) VALUES (?1, " LATEST " + 1, ?2)",
                   SQL_TEXT(tenant), SQL_JSON(entry)) &&
           sql_run(error, "DELETE FROM audit WHERE tenant_id = ?1 AND number <= " LATEST " - ?2",
                   SQL_TEXT(tenant), SQL_INT(keep)) &&
           txn_commit(txn, error);
}

cJSON *store_list_audit(const char *tenant, int64_t before, int64_t limit, GError **error)
{
    if (!tenant)
        return sql_all(error,
                       "SELECT position AS cursor, entry_json FROM audit WHERE position < ?"
                       " ORDER BY position DESC LIMIT ?",
                       SQL_INT(before), SQL_INT(limit));
    return sql_all(error,
                   "SELECT number AS cursor, entry_json FROM audit WHERE tenant_id = ? AND number < ?"
                   " ORDER BY number DESC LIMIT ?",
                   SQL_TEXT(tenant), SQL_INT(before), SQL_INT(limit));
}
