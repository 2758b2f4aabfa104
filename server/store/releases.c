#include "store/releases.h"

#include "store/sql.h"

#define SELECT_DOMAINS                                                                                       \
    "SELECT name, verified AS verified_bool FROM domains WHERE tenant_id = ? AND app_id = ? "

bool store_add_release(const cJSON *app, const char *id, int64_t data_mb, GError **error)
{
    g_autoptr(Txn) txn = txn_begin(error);

    return txn &&
           sql_run(error,
                   "INSERT INTO releases SELECT ?3, ?1, ?2, ifnull(max(number), 0) + 1, 'building', NULL, "
                   "NULL, ?4"
                   " FROM releases WHERE app_id = ?2",
                   OF_APP(app), SQL_TEXT(id), SQL_INT(now_ms())) &&
           sql_run(error,
                   "DELETE FROM releases WHERE tenant_id = ?1 AND app_id = ?2"
                   " AND number <= (SELECT number - 50 FROM releases WHERE id = ?3)"
                   " AND id NOT IN (SELECT id FROM sandboxes WHERE tenant_id = ?1 AND app_id = ?2)",
                   OF_APP(app), SQL_TEXT(id)) &&
           sql_run(error, "UPDATE apps SET data_mb = ifnull(data_mb, ?3) WHERE tenant_id = ?1 AND id = ?2",
                   OF_APP(app), SQL_INT(data_mb)) &&
           txn_commit(txn, error);
}

bool store_drop_release(const cJSON *app, const char *id, GError **error)
{
    return sql_run(error, "DELETE FROM releases WHERE tenant_id = ? AND app_id = ? AND id = ?", OF_APP(app),
                   SQL_TEXT(id)) &&
           sql_run(error, "UPDATE apps SET data_mb = nullif(?3, 0) WHERE tenant_id = ?1 AND id = ?2",
                   OF_APP(app), SQL_INT(json_int(app, "data_mb")));
}

bool store_finish_release(const cJSON *app, const char *id, const char *message, const char *log,
                          GError **error)
{
    return sql_run(error,
                   "UPDATE releases SET status = iif(?4 IS NULL, 'ready', 'failed'), error_message = ?4,"
                   " log = ?5 WHERE tenant_id = ?1 AND app_id = ?2 AND id = ?3",
                   OF_APP(app), SQL_TEXT(id), SQL_TEXT(message), SQL_TEXT(log));
}

cJSON *store_list_releases(const cJSON *app, GError **error)
{
    return sql_all(error,
                   "SELECT id, number, status, error_message, log, created_at FROM releases"
                   " WHERE tenant_id = ? AND app_id = ? ORDER BY number DESC",
                   OF_APP(app));
}

bool store_set_live_release(const cJSON *app, const char *id, GError **error)
{
    return sql_run(error, "UPDATE apps SET release_id = ?3 WHERE tenant_id = ?1 AND id = ?2", OF_APP(app),
                   SQL_TEXT(id));
}

cJSON *store_fail_unfinished_releases(GError **error)
{
    if (!sql_run(error, "UPDATE releases SET status = 'failed',"
                        " error_message = 'the server restarted during the build' WHERE status = 'building'"))
        return NULL;
    return sql_all(error,
                   "SELECT id FROM releases JOIN sandboxes USING (id, app_id) WHERE status = 'failed'");
}

int64_t store_production_mb(const char *tenant)
{
    g_autoptr(cJSON) row =
        sql_one(NULL, "sum", "SELECT sum(data_mb) AS sum FROM apps WHERE tenant_id = ?", SQL_TEXT(tenant));

    return json_int(row, "sum");
}

bool store_add_domain(const cJSON *app, const char *name, GError **error)
{
    return sql_run(error, "INSERT OR IGNORE INTO domains VALUES (?, ?, ?, 0)", OF_APP(app), SQL_TEXT(name));
}

cJSON *store_find_domain(const cJSON *app, const char *name, GError **error)
{
    return sql_one(error, "domain", SELECT_DOMAINS "AND name = lower(?)", OF_APP(app), SQL_TEXT(name));
}

cJSON *store_list_domains(const cJSON *app, GError **error)
{
    return sql_all(error, SELECT_DOMAINS "ORDER BY name", OF_APP(app));
}

bool store_verify_domain(const cJSON *app, const char *name, GError **error)
{
    return sql_run(error, "UPDATE domains SET verified = 1 WHERE tenant_id = ? AND app_id = ? AND name = ?",
                   OF_APP(app), SQL_TEXT(name));
}

bool store_delete_domain(const cJSON *app, const char *name, GError **error)
{
    return sql_run(error, "DELETE FROM domains WHERE tenant_id = ? AND app_id = ? AND name = lower(?)",
                   OF_APP(app), SQL_TEXT(name)) &&
           (sql_changes() || FAIL(error, ERROR_NOT_FOUND, "domain not found"));
}

cJSON *store_verified_domains(GError **error)
{
    return sql_all(error, "SELECT domains.name FROM domains JOIN apps ON apps.id = app_id"
                          " WHERE verified AND NOT deleting ORDER BY domains.name");
}
