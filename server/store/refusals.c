#include "store/refusals.h"

#include "store/sql.h"

#define KEPT_REFUSALS 100

bool store_note_refusal(const char *tenant, const char *sandbox_id, const cJSON *refusal, bool *is_new,
                        GError **error)
{
    g_autoptr(cJSON) row =
        sql_one(error, "refusal",
                "INSERT INTO refusals VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?7) ON CONFLICT DO UPDATE "
                "SET count = count + ?6, last_at = ?7 RETURNING count = ?6 AS new_bool",
                SQL_TEXT(sandbox_id), SQL_TEXT(tenant), SQL_TEXT(json_string(refusal, "host")),
                SQL_INT(json_int(refusal, "port")), SQL_TEXT(json_string(refusal, "reason")),
                SQL_INT(json_int(refusal, "count")), SQL_INT(now_ms()));

    *is_new = json_bool(row, "new");
    if (!*is_new)
        return row;
    return sql_run(error,
                   "DELETE FROM refusals WHERE rowid IN (SELECT rowid FROM refusals WHERE tenant_id = ? AND "
                   "sandbox_id = ? ORDER BY last_at DESC LIMIT -1 OFFSET ?)",
                   SQL_TEXT(tenant), SQL_TEXT(sandbox_id), SQL_INT(KEPT_REFUSALS));
}

cJSON *store_list_refusals(const char *tenant, const char *sandbox_id, GError **error)
{
    return sql_all(error,
                   "SELECT host, port, reason, count, first_at, last_at FROM refusals "
                   "WHERE tenant_id = ? AND sandbox_id = ? ORDER BY last_at DESC, host",
                   SQL_TEXT(tenant), SQL_TEXT(sandbox_id));
}

bool store_clear_refusals(const char *tenant, const char *sandbox_id, GError **error)
{
    return sql_run(error, "DELETE FROM refusals WHERE tenant_id = ? AND sandbox_id = ?", SQL_TEXT(tenant),
                   SQL_TEXT(sandbox_id));
}
