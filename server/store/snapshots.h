/* Snapshots, and the sizes of homes. Rows have the table's columns. Nothing finds one that is being deleted.
 */
#pragma once

#include "store/store.h"

/* A NULL field matches all. */
typedef struct {
    const char *tenant;
    const char *id;
    const char *sandbox_id;
    const char *app_id;
    const char *external_user_id;
    const char *external_project_id;
    const char *kind;
    int spared; /* for a delete: how many of the newest stay */
} SnapshotFilter;

bool store_add_snapshot(const cJSON *snapshot, GError **error);
/* Writes status, size_bytes and settings. ERROR_NOT_FOUND if it was deleted meanwhile. */
bool store_update_snapshot(const cJSON *snapshot, GError **error);
cJSON *store_find_snapshot(const char *tenant, const char *id, GError **error);
/* Newest first, and without settings. `before_id` is NULL for the first page. */
cJSON *store_list_snapshots(const SnapshotFilter *filter, int64_t before_created_at, const char *before_id,
                            int limit, GError **error);

/* Marks those that match, and gives their {id, tenant_id, app_id, status}, with the status as it was. */
cJSON *store_mark_snapshots_deleting(const SnapshotFilter *filter, GError **error);
/* The same for every tenant's that are not ready or, unless `unfinished`, only those marked before. */
cJSON *store_abandoned_snapshots(bool unfinished, GError **error);
bool store_delete_snapshot(const char *id, GError **error);

/* {named, bytes} */
cJSON *store_snapshot_use(const char *tenant, GError **error);

bool store_save_home_size(const char *sandbox_id, int64_t bytes, int64_t measured_at, GError **error);
/* {workspace_bytes, measured_at, snapshots, snapshot_bytes}; the first two are 0 until it is measured. */
cJSON *store_disk_use(const char *tenant, const char *sandbox_id, GError **error);
