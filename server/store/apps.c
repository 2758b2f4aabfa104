#include "store/apps.h"

#include "store/sql.h"

#define SELECT_CONFIG                                                                                        \
    "SELECT key, sealed_value, sensitive AS sensitive_bool, access_policy, created_at, updated_at "          \
    "FROM app_config WHERE tenant_id = ? AND app_id = ? "

bool store_save_app(const cJSON *app, GError **error)
{
    return sql_run(error,
                   "INSERT INTO apps (id, tenant_id, name, description, tags_json, external_user_id,"
                   " external_project_id, runtime_preset, repositories_json, created_at, updated_at)"
                   " VALUES (?1 ->> 'id', ?1 ->> 'tenant_id', ?1 ->> 'name', ?1 ->> 'description',"
                   " ?1 -> 'tags', ?1 ->> 'external_user_id', ?1 ->> 'external_project_id',"
                   " ?1 ->> 'runtime_preset', ?1 -> 'repositories',"
                   " ?1 ->> 'created_at', ?1 ->> 'updated_at')"
                   " ON CONFLICT (id) DO UPDATE SET name = excluded.name, description = excluded.description,"
                   " tags_json = excluded.tags_json, repositories_json = excluded.repositories_json,"
                   " updated_at = excluded.updated_at",
                   SQL_JSON(app));
}

cJSON *store_find_app(const char *tenant, const char *id, GError **error)
{
    return sql_one(error, "app", "SELECT * FROM apps WHERE tenant_id = ? AND id = upper(?) AND NOT deleting",
                   SQL_TEXT(tenant), SQL_TEXT(id));
}

cJSON *store_list_apps(const char *tenant, const AppFilter *filter, GError **error)
{
    return sql_all(error,
                   "SELECT * FROM apps WHERE tenant_id = ?1 AND NOT deleting"
                   " AND (?2 IS NULL OR external_user_id = ?2) AND (?3 IS NULL OR external_project_id = ?3)"
                   " AND (created_at, id) < (?4, ?5) ORDER BY created_at DESC, id DESC LIMIT ?6",
                   SQL_TEXT(tenant), SQL_TEXT(filter->external_user_id),
                   SQL_TEXT(filter->external_project_id),
                   SQL_INT(filter->before_id ? filter->before_created_at : INT64_MAX),
                   SQL_TEXT(filter->before_id ?: ""), SQL_INT(filter->limit));
}

int64_t store_count_apps(const char *tenant, GError **error)
{
    g_autoptr(cJSON) row =
        sql_one(error, "count", "SELECT count(*) AS count FROM apps WHERE tenant_id = ?", SQL_TEXT(tenant));

    return row ? json_int(row, "count") : -1;
}

bool store_set_app_sandbox(const char *tenant, const char *id, const char *sandbox_id, GError **error)
{
    return sql_run(error, "UPDATE apps SET sandbox_id = ? WHERE tenant_id = ? AND id = ? AND NOT deleting",
                   SQL_TEXT(sandbox_id), SQL_TEXT(tenant), SQL_TEXT(id)) &&
           (sql_changes() || FAIL(error, ERROR_NOT_FOUND, "app not found"));
}

bool store_give_app_history(const cJSON *app, const char *sandbox_id, GError **error)
{
    return sql_run(
               error,
               "UPDATE snapshots SET app_id = ?2 WHERE tenant_id = ?1 AND sandbox_id = ?3 AND app_id IS NULL",
               OF_APP(app), SQL_TEXT(sandbox_id)) &&
           sql_run(
               error,
               "UPDATE events SET app_id = ?2 WHERE tenant_id = ?1 AND sandbox_id = ?3 AND app_id IS NULL",
               OF_APP(app), SQL_TEXT(sandbox_id));
}

cJSON *store_deleting_apps(GError **error)
{
    return sql_all(error, "SELECT id, tenant_id FROM apps WHERE deleting");
}

cJSON *store_app_ids(const char *tenant, GError **error)
{
    return sql_all(error, "SELECT id, tenant_id FROM apps WHERE tenant_id = ?", SQL_TEXT(tenant));
}

bool store_mark_app_deleting(const char *tenant, const char *id, GError **error)
{
    return sql_run(error, "UPDATE apps SET deleting = 1 WHERE tenant_id = ? AND id = ?", SQL_TEXT(tenant),
                   SQL_TEXT(id));
}

bool store_delete_app(const char *tenant, const char *id, GError **error)
{
    g_autoptr(Txn) txn = txn_begin(error);

    return txn &&
           sql_run(error, "DELETE FROM events WHERE tenant_id = ? AND app_id = ? AND type != 'app.deleted'",
                   SQL_TEXT(tenant), SQL_TEXT(id)) &&
           sql_run(error, "DELETE FROM apps WHERE tenant_id = ? AND id = ?", SQL_TEXT(tenant),
                   SQL_TEXT(id)) &&
           txn_commit(txn, error);
}

bool store_save_config(const cJSON *app, const cJSON *entry, GError **error)
{
    return sql_run(error,
                   "INSERT OR REPLACE INTO app_config VALUES (?1, ?2, ?3 ->> 'key', ?3 ->> 'sealed_value',"
                   " ?3 ->> 'sensitive', ?3 ->> 'access_policy', ?3 ->> 'created_at', ?3 ->> 'updated_at')",
                   OF_APP(app), SQL_JSON(entry));
}

cJSON *store_find_config(const cJSON *app, const char *key, GError **error)
{
    return sql_one(error, "config key", SELECT_CONFIG "AND key = ?", OF_APP(app), SQL_TEXT(key));
}

cJSON *store_list_config(const char *tenant, const char *app_id, GError **error)
{
    return sql_all(error, SELECT_CONFIG "ORDER BY key", SQL_TEXT(tenant), SQL_TEXT(app_id));
}

bool store_delete_config(const cJSON *app, const char *key, GError **error)
{
    return sql_run(error, "DELETE FROM app_config WHERE tenant_id = ? AND app_id = ? AND key = ?",
                   OF_APP(app), SQL_TEXT(key)) &&
           (sql_changes() || FAIL(error, ERROR_NOT_FOUND, "config key not found"));
}
