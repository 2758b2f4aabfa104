#include "core/apps.h"

#include "core/create.h"
#include "core/events.h"
#include "core/presets.h"
#include "core/repositories.h"
#include "store/attempts.h"

#define MAX_APPS 10000
#define MAX_DESCRIPTION_BYTES (16 * KIB)
#define MAX_TAGS 50

static bool apply_fields(cJSON *app, const cJSON *fields, GError **error)
{
    const char *name = json_string(app, "name");
    const char *description = json_string(app, "description");
    const cJSON *tags = json_item(app, "tags");
    const cJSON *tag = NULL;

    if (!json_read_string(fields, "name", MAX_LABEL_BYTES, &name, error) ||
        !json_read_string(fields, "description", MAX_DESCRIPTION_BYTES, &description, error) ||
        !json_read_strings(fields, "tags", MAX_TAGS, &tags, error))
        return false;
    cJSON_ArrayForEach (tag, tags)
        if (strlen(tag->valuestring) > MAX_LABEL_BYTES)
            return FAIL(error, ERROR_INVALID, "a tag may have at most %d bytes", MAX_LABEL_BYTES);

    g_autofree char *trimmed = g_strstrip(g_strdup(name ?: ""));
    if (!*trimmed)
        return FAIL(error, ERROR_INVALID, "'name' is required");

    cJSON *repositories = cJSON_DetachItemFromObjectCaseSensitive(app, "repositories");
    bool ok = repositories_read(app_tenant(app), fields, &repositories, error);

    json_add(app, "repositories", repositories);
    json_set(app, "name", cJSON_CreateString(trimmed));
    json_set(app, "description", cJSON_CreateString(description ?: ""));
    json_set(app, "tags", tags ? json_copy(tags) : cJSON_CreateArray());
    json_set(app, "updated_at", NULL);
    json_add_int(app, "updated_at", now_ms());
    return ok;
}

static bool copy_label(cJSON *app, const cJSON *fields, const char *key, GError **error)
{
    g_autofree char *value = NULL;

    if (!create_read_label(fields, key, &value, error))
        return false;
    json_add_string(app, key, value);
    return true;
}

static bool check_room(const char *tenant, GError **error)
{
    int64_t count = store_count_apps(tenant, error);

    return count >= 0 &&
           (count < MAX_APPS || FAIL(error, ERROR_QUOTA, "a tenant can have at most %d apps", MAX_APPS));
}

static cJSON *store_new_app(const char *tenant, const cJSON *fields, GError **error)
{
    g_autoptr(cJSON) app = cJSON_CreateObject();

    json_add_string(app, "id", id_new().text);
    json_add_string(app, "tenant_id", tenant);
    json_add_int(app, "created_at", now_ms());
    if (!apply_fields(app, fields, error) || !copy_label(app, fields, "external_user_id", error) ||
        !copy_label(app, fields, "external_project_id", error) ||
        !copy_label(app, fields, "runtime_preset", error))
        return NULL;

    const char *preset = json_string(app, "runtime_preset");
    if ((preset && !preset_template(preset, error)) || !check_room(tenant, error) ||
        !store_save_app(app, error))
        return NULL;
    return g_steal_pointer(&app);
}

static cJSON *announce_created(cJSON *app)
{
    if (app)
        app_announce(app, "app.created", NULL, "the app was created", NULL);
    return app;
}

cJSON *app_create(const char *tenant, const cJSON *fields, GError **error)
{
    return announce_created(store_new_app(tenant, fields, error));
}

static bool check_adoptable(const SandboxRecord *record, GError **error)
{
    if (record->app_id)
        return FAIL(error, ERROR_CONFLICT, "the sandbox already belongs to the app %s", record->app_id);
    if (record->mounts)
        return FAIL(error, ERROR_CONFLICT, "a sandbox with host mounts cannot be an app's");
    return (record->state != SANDBOX_CREATING && !record->replaces) ||
           FAIL(error, ERROR_CONFLICT, "the sandbox is still being created");
}

cJSON *app_adopt(Sandbox *sandbox, const cJSON *fields, GError **error)
{
    if (!json_check_keys(fields, (const char *[]){"name", "description", "tags", NULL}, error) ||
        !check_adoptable(&sandbox->record, error))
        return NULL;

    g_auto(SandboxRecord) record = sandbox_record_copy(&sandbox->record);
    g_autoptr(cJSON) labelled = json_copy(fields);
    json_add_string(labelled, "external_user_id", record.external_user_id);
    json_add_string(labelled, "external_project_id", record.external_project_id);

    g_autoptr(Txn) txn = txn_begin(error);
    g_autoptr(cJSON) app = txn ? store_new_app(record.tenant, labelled, error) : NULL;
    if (!app)
        return NULL;
    record.app_id = g_strdup(app_id(app));
    /* An attempt would be erased with its set. */
    if (!store_forget_attempt(record.id, error) || !store_save_sandbox(&record, error) ||
        !store_set_app_sandbox(record.tenant, record.app_id, record.id, error) ||
        !store_give_app_history(app, record.id, error) || !txn_commit(txn, error))
        return NULL;

    str_set(&sandbox->record.app_id, record.app_id);
    sandbox_save(sandbox);
    json_add_string(app, "sandbox_id", record.id);
    announce_created(app);
    sandbox_announce(sandbox, "sandbox.adopted", NULL, "the sandbox became the app's");
    return g_steal_pointer(&app);
}

cJSON *app_update(const cJSON *app, const cJSON *fields, GError **error)
{
    g_autoptr(cJSON) changed = json_copy(app);
    const cJSON *git = json_item(fields, "git");
    Sandbox *affected = git && !cJSON_IsNull(git) ? app_sandbox(app) : NULL;

    if (affected && affected->record.state == SANDBOX_CREATING)
        return FAIL_NULL(error, ERROR_CONFLICT, "the app's sandbox is still being created");
    if (!apply_fields(changed, fields, error) || !store_save_app(changed, error))
        return NULL;
    if (affected)
        repositories_attach(affected, json_item(changed, "repositories"));
    app_announce(changed, "app.updated", NULL, "the app was changed", NULL);
    return g_steal_pointer(&changed);
}

Sandbox *app_sandbox(const cJSON *app)
{
    Sandbox *sandbox = sandbox_lookup(json_string(app, "sandbox_id"));

    /* The id may have been taken again since. */
    return sandbox && sandbox_exists(sandbox) && str_equal(sandbox->record.app_id, app_id(app)) ? sandbox
                                                                                                : NULL;
}

Sandbox *app_require_sandbox(const cJSON *app, GError **error)
{
    return app_sandbox(app) ?: FAIL_NULL(error, ERROR_CONFLICT, "the app has no sandbox");
}

void app_announce(const cJSON *app, const char *type, const char *severity, const char *message,
                  cJSON *payload)
{
    events_emit(&(Event){.tenant = app_tenant(app),
                         .type = type,
                         .severity = severity,
                         .message = message,
                         .app_id = app_id(app),
                         .payload = payload});
    cJSON_Delete(payload);
}
