/* Apps: a name, config and a timeline that outlast any one sandbox. Any number of sandboxes may carry an
 * app's id in their record: they get its config, add to its timeline and are deleted with it. One of them at
 * most is the current one. An `app` below is a row of store/apps.h. */
#pragma once

#include "core/sandbox.h"
#include "store/apps.h"

#define MAX_LABEL_BYTES 256

static inline const char *app_id(const cJSON *app)
{
    return json_string(app, "id");
}

static inline const char *app_tenant(const cJSON *app)
{
    return json_string(app, "tenant_id");
}

/* These two take the API's fields, and give the row. */
cJSON *app_create(const char *tenant, const cJSON *fields, GError **error);
cJSON *app_update(const cJSON *app, const cJSON *fields, GError **error);
/* Makes an app of a sandbox that has none, and gives the row. `fields` has its name, description and tags. */
cJSON *app_adopt(Sandbox *sandbox, const cJSON *fields, GError **error);

/* Borrowed, or NULL. store_set_app_sandbox makes another one current. */
Sandbox *app_sandbox(const cJSON *app);
/* The same, with ERROR_CONFLICT for none. */
Sandbox *app_require_sandbox(const cJSON *app, GError **error);

/* Adds to the timeline. `severity` may be NULL; `payload`, which is taken, too. */
void app_announce(const cJSON *app, const char *type, const char *severity, const char *message,
                  cJSON *payload);

extern const Module APP_DELETE_MODULE;

/* Erases the app's sandboxes, then runs the erasers, then deletes its row, which cascades. Once begun it is
 * tried until it succeeds, across restarts too. `done` may be NULL, and a cancel only drops the callback. */
Call *app_delete(const cJSON *app, DoneFn *done, void *data);

/* For what a module keeps of an app outside the database. It may run more than once for an app, and returns
 * NULL if there is nothing to wait for. Register it in a module's `check` or `start`. */
typedef Call *AppEraser(const char *tenant, const char *id, DoneFn *done, void *data);
void app_add_eraser(AppEraser *eraser);
