#include "core/apps.h"

#include "core/lifecycle.h"
#include "core/tenant.h"

#define RETRY_S 10

typedef struct {
    cJSON *app;
    GSList *next_eraser;
    Waiters waiters;
} Deletion;

static GSList *erasers;
static GHashTable *deletions; /* by app */
static Call *retry;

static void resume_all(void *data, const GError *unused);

static void retry_later(void)
{
    if (!retry)
        retry = call_after(RETRY_S, resume_all, NULL);
}

void app_add_eraser(AppEraser *eraser)
{
    erasers = g_slist_append(erasers, eraser);
}

static void on_part_erased(void *data, const GError *error)
{
    Deletion *deletion = data;
    const cJSON *app = deletion->app;
    g_autoptr(GError) failure = error ? g_error_copy(error) : NULL;

    while (!failure && deletion->next_eraser) {
        AppEraser *eraser = deletion->next_eraser->data;

        deletion->next_eraser = deletion->next_eraser->next;
        if (eraser(app_tenant(app), app_id(app), on_part_erased, deletion))
            return;
    }
    if (!failure) {
        /* First, so that the tenant's latest event stays and no number is given twice. */
        app_announce(app, "app.deleted", NULL, "the app was deleted", NULL);
        store_delete_app(app_tenant(app), app_id(app), &failure);
    }
    if (failure) {
        log_warn("app not deleted yet", "app", app_id(app), "error", failure->message);
        retry_later();
    }
    g_hash_table_remove(deletions, app_id(app));
    waiters_finish(&deletion->waiters, failure);
    cJSON_Delete(deletion->app);
    g_free(deletion);
}

Call *app_delete(const cJSON *app, DoneFn *done, void *data)
{
    Deletion *deletion = g_hash_table_lookup(deletions, app_id(app));
    SandboxFilter filter = {.app_id = app_id(app), .with_deleted = true};
    GError *error = NULL;

    if (deletion)
        return waiters_add(&deletion->waiters, done, data);

    g_autoptr(GPtrArray) sandboxes = sandbox_search(app_tenant(app), &filter, &error);
    if (!sandboxes || !store_mark_app_deleting(app_tenant(app), app_id(app), &error))
        return call_later(error, done, data);
    deletion = g_new(Deletion, 1);
    *deletion = (Deletion){.app = json_copy(app), .next_eraser = erasers};
    g_hash_table_insert(deletions, (char *)app_id(deletion->app), deletion);

    Batch *batch = batch_new();
    for (size_t i = 0; i < sandboxes->len; i++)
        sandbox_delete(sandboxes->pdata[i], false, NULL, batch_done, batch_add(batch));
    batch_wait(batch, on_part_erased, deletion);
    return waiters_add(&deletion->waiters, done, data);
}

static Call *delete_each(cJSON *apps, GError *error, DoneFn *done, void *data)
{
    Batch *batch = batch_new();
    const cJSON *app = NULL;

    call_later(error, batch_done, batch_add(batch));
    cJSON_ArrayForEach (app, apps)
        app_delete(app, batch_done, batch_add(batch));
    cJSON_Delete(apps);
    return batch_wait(batch, done, data);
}

static void resume_all(void *data, const GError *unused)
{
    retry = NULL;
    delete_each(store_deleting_apps(NULL), NULL, NULL, NULL);
}

static Call *erase_tenant(const char *tenant, DoneFn *done, void *data)
{
    GError *error = NULL;
    cJSON *apps = store_app_ids(tenant, &error);

    return delete_each(apps, error, done, data);
}

static bool delete_start(GError **error)
{
    deletions = g_hash_table_new(g_str_hash, g_str_equal);
    tenant_add_eraser(erase_tenant);
    retry_later();
    return true;
}

const Module APP_DELETE_MODULE = {.start = delete_start};
