#include "store/snapshots.h"

#include "store/sql.h"

#define MATCHING                                                                                             \
    " FROM snapshots WHERE tenant_id = ?1 AND (?2 IS NULL OR id = upper(?2))"                                \
    " AND (?3 IS NULL OR sandbox_id = upper(?3)) AND (?4 IS NULL OR app_id = ?4)"                            \
    " AND (?5 IS NULL OR external_user_id = ?5) AND (?6 IS NULL OR external_project_id = ?6)"                \
    " AND (?7 IS NULL OR kind = ?7)"
#define FILTER(filter)                                                                                       \
    SQL_TEXT((filter)->tenant), SQL_TEXT((filter)->id), SQL_TEXT((filter)->sandbox_id),                      \
        SQL_TEXT((filter)->app_id), SQL_TEXT((filter)->external_user_id),                                    \
        SQL_TEXT((filter)->external_project_id), SQL_TEXT((filter)->kind)

bool store_add_snapshot(const cJSON *snapshot, GError **error)
{
    return sql_run(error,
                   "INSERT INTO snapshots VALUES (?1 ->> 'id', ?1 ->> 'tenant_id', ?1 ->> 'status',"
                   " ?1 ->> 'kind', ?1 ->> 'name', ?1 ->> 'sandbox_id', ?1 ->> 'sandbox_id',"
                   " ?1 ->> 'app_id', ?1 ->> '$.settings.external_user_id',"
                   " ?1 ->> '$.settings.external_project_id', ifnull(?1 ->> 'size_bytes', 0), ?2,"
                   " ?1 ->> '$.settings.image', ?1 -> 'settings')",
                   SQL_JSON(snapshot), SQL_INT(now_ms()));
}

bool store_update_snapshot(const cJSON *snapshot, GError **error)
{
    return sql_run(error,
                   "UPDATE snapshots SET status = ?1 ->> 'status', size_bytes = ?1 ->> 'size_bytes',"
                   " settings_json = ?1 -> 'settings' WHERE id = ?1 ->> 'id' AND status != 'deleting'",
                   SQL_JSON(snapshot)) &&
           (sql_changes() || FAIL(error, ERROR_NOT_FOUND, "the snapshot was deleted"));
}

cJSON *store_find_snapshot(const char *tenant, const char *id, GError **error)
{
    return sql_one(error, "snapshot",
                   "SELECT * FROM snapshots WHERE tenant_id = ? AND id = upper(?) AND status != 'deleting'",
                   SQL_TEXT(tenant), SQL_TEXT(id));
}

cJSON *store_list_snapshots(const SnapshotFilter *filter, int64_t before_created_at, const char *before_id,
                            int limit, GError **error)
{
    return sql_all(error,
                   "SELECT id, tenant_id, status, kind, name, source_sandbox_id, sandbox_id, app_id,"
                   " size_bytes, created_at, base_image" MATCHING " AND status != 'deleting'"
                   " AND (created_at, id) < (?8, ?9) ORDER BY created_at DESC, id DESC LIMIT ?10",
                   FILTER(filter), SQL_INT(before_id ? before_created_at : INT64_MAX),
                   SQL_TEXT(before_id ?: ""), SQL_INT(limit));
}

static cJSON *mark_deleting(cJSON *rows, GError **error)
{
    if (rows && rows->child &&
        !sql_run(
            error,
            "UPDATE snapshots SET status = 'deleting' WHERE id IN (SELECT value ->> 'id' FROM json_each(?))",
            SQL_JSON(rows)))
        g_clear_pointer(&rows, cJSON_Delete);
    return rows;
}

cJSON *store_mark_snapshots_deleting(const SnapshotFilter *filter, GError **error)
{
    return mark_deleting(sql_all(error,
                                 "SELECT id, tenant_id, app_id, status" MATCHING
                                 " ORDER BY status = 'deleting', created_at DESC LIMIT -1 OFFSET ?8",
                                 FILTER(filter), SQL_INT(filter->spared)),
                         error);
}

cJSON *store_abandoned_snapshots(bool unfinished, GError **error)
{
    return mark_deleting(
        sql_all(error, "SELECT id FROM snapshots WHERE status = 'deleting' OR (? AND status != 'ready')",
                SQL_INT(unfinished)),
        error);
}

bool store_delete_snapshot(const char *id, GError **error)
{
    return sql_run(error, "DELETE FROM snapshots WHERE id = ?", SQL_TEXT(id));
}

cJSON *store_snapshot_use(const char *tenant, GError **error)
{
    return sql_one(
        error, "use",
        "SELECT count(*) FILTER (WHERE kind = 'named') AS named, ifnull(sum(size_bytes), 0) AS bytes"
        " FROM snapshots WHERE tenant_id = ?",
        SQL_TEXT(tenant));
}

bool store_save_home_size(const char *sandbox_id, int64_t bytes, int64_t measured_at, GError **error)
{
    return sql_run(error,
                   "INSERT INTO home_sizes VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE"
                   " SET bytes = ?2, measured_at = ?3 WHERE measured_at <= ?3",
                   SQL_TEXT(sandbox_id), SQL_INT(bytes), SQL_INT(measured_at));
}

cJSON *store_disk_use(const char *tenant, const char *sandbox_id, GError **error)
{
    return sql_one(
        error, "use",
        "SELECT ifnull((SELECT bytes FROM home_sizes WHERE sandbox_id = ?2), 0) AS workspace_bytes,"
        " ifnull((SELECT measured_at FROM home_sizes WHERE sandbox_id = ?2), 0) AS measured_at,"
        " count(*) AS snapshots, ifnull(sum(size_bytes), 0) AS snapshot_bytes"
        " FROM snapshots WHERE tenant_id = ?1 AND sandbox_id = ?2 AND status = 'ready'",
        SQL_TEXT(tenant), SQL_TEXT(sandbox_id));
}
