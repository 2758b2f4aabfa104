#include "store/screenshots.h"

#include "store/sql.h"

bool store_add_screenshot(const cJSON *task, const char *jpeg_base64, int keep, GError **error)
{
    SqlArg tenant = SQL_TEXT(json_string(task, "tenant_id"));
    SqlArg sandbox = SQL_TEXT(json_string(task, "sandbox_id"));

    return sql_run(error, "INSERT OR REPLACE INTO screenshots VALUES (?, ?, ?, ?, ?, ?)",
                   SQL_INT(json_int(task, "number")), tenant, sandbox, SQL_TEXT(json_string(task, "id")),
                   SQL_INT(now_ms()), SQL_TEXT(jpeg_base64)) &&
           sql_run(error,
                   "DELETE FROM screenshots WHERE task IN (SELECT task FROM screenshots"
                   " WHERE tenant_id = ? AND sandbox_id = ? ORDER BY created_at DESC LIMIT -1 OFFSET ?)",
                   tenant, sandbox, SQL_INT(keep));
}

cJSON *store_latest_screenshot(const char *tenant, const char *sandbox_id, GError **error)
{
    return sql_one(error, "screenshot",
                   "SELECT task_id FROM screenshots WHERE tenant_id = ? AND sandbox_id = ?"
                   " ORDER BY created_at DESC LIMIT 1",
                   SQL_TEXT(tenant), SQL_TEXT(sandbox_id));
}

cJSON *store_find_screenshot(const char *tenant, const char *sandbox_id, const char *task_id, GError **error)
{
    return sql_one(
        error, "screenshot",
        "SELECT jpeg_base64 FROM screenshots WHERE tenant_id = ? AND sandbox_id = ? AND task_id = upper(?)",
        SQL_TEXT(tenant), SQL_TEXT(sandbox_id), SQL_TEXT(task_id));
}
