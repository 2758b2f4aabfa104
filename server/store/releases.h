/* An app's releases and domains. Rows have the tables' columns, and `app` is a row of store/apps.h. */
#pragma once

#include "store/store.h"

/* As `building`. The app's first also fixes its `data_mb`. Only the latest 50 are kept, and any with a
 * sandbox. */
bool store_add_release(const cJSON *app, const char *id, int64_t data_mb, GError **error);
/* Removes it again, and puts the app's `data_mb` back to what it is in `app`. */
bool store_drop_release(const cJSON *app, const char *id, GError **error);
/* As `failed` with a message, else as `ready`. */
bool store_finish_release(const cJSON *app, const char *id, const char *message, const char *log,
                          GError **error);
/* Newest first. */
cJSON *store_list_releases(const cJSON *app, GError **error);
/* `id` may be NULL. */
bool store_set_live_release(const cJSON *app, const char *id, GError **error);
/* For start-up: marks every tenant's unfinished releases as failed, and gives rows of {id} for all failed
 * ones. */
cJSON *store_fail_unfinished_releases(GError **error);
/* The sum of the tenant's `data_mb`. */
int64_t store_production_mb(const char *tenant);

bool store_add_domain(const cJSON *app, const char *name, GError **error);
cJSON *store_find_domain(const cJSON *app, const char *name, GError **error);
cJSON *store_list_domains(const cJSON *app, GError **error);
/* ERROR_CONFLICT if another app has it. */
bool store_verify_domain(const cJSON *app, const char *name, GError **error);
bool store_delete_domain(const cJSON *app, const char *name, GError **error);
/* Rows of {name}, of every app that is not being deleted. */
cJSON *store_verified_domains(GError **error);
