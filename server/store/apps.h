/* Apps and their config. Rows have the tables' columns. Only store_deleting_apps and store_app_ids see an app
 * that is being deleted. */
#pragma once

#include "store/store.h"

typedef struct {
    const char *external_user_id;
    const char *external_project_id;
    int64_t before_created_at; /* with before_id, where the page starts */
    const char *before_id;
    int limit;
} AppFilter;

/* Adds the row, or updates its name, description, tags, repositories and updated_at. */
bool store_save_app(const cJSON *app, GError **error);
cJSON *store_find_app(const char *tenant, const char *id, GError **error);
/* Newest first. */
cJSON *store_list_apps(const char *tenant, const AppFilter *filter, GError **error);
/* -1 on error. */
int64_t store_count_apps(const char *tenant, GError **error);
bool store_set_app_sandbox(const char *tenant, const char *id, const char *sandbox_id, GError **error);
/* Makes the sandbox's snapshots and events the app's. */
bool store_give_app_history(const cJSON *app, const char *sandbox_id, GError **error);

/* Rows of {id, tenant_id}: every tenant's that are being deleted, and all of one tenant's. */
cJSON *store_deleting_apps(GError **error);
cJSON *store_app_ids(const char *tenant, GError **error);
bool store_mark_app_deleting(const char *tenant, const char *id, GError **error);
/* With its events, but for the one that tells of this. */
bool store_delete_app(const char *tenant, const char *id, GError **error);

bool store_save_config(const cJSON *app, const cJSON *entry, GError **error);
cJSON *store_find_config(const cJSON *app, const char *key, GError **error);
/* By key. */
cJSON *store_list_config(const char *tenant, const char *app_id, GError **error);
bool store_delete_config(const cJSON *app, const char *key, GError **error);
