#include "core/app_config.h"

#include "core/guest.h"
#include "core/lifecycle.h"

#define MAX_KEYS 500
#define MAX_VALUE_BYTES (64 * KIB)
/* As stored, in base64. The kernel bounds a process's whole environment. */
#define MAX_TOTAL_BYTES (512 * KIB)

/* A policy's position has these bits. */
enum {
    FOR_AGENTS = 1 << 0,
    FOR_RUNTIME = 1 << 1,
};
static const char *const POLICIES[] = {"control_plane_only", "agent_access", "runtime_access", "both", NULL};

static char *seal_context(const char *app, const cJSON *entry)
{
    return g_strdup_printf("config/%s/%s", app, json_string(entry, "key"));
}

static char *open_value(const char *app, const cJSON *entry)
{
    const char *sealed = json_string(entry, "sealed_value");
    g_autofree char *context = seal_context(app, entry);
    g_autoptr(GError) error = NULL;
    char *value = sealed ? key_open(&secrets_key, context, sealed, &error) : g_strdup("");

    if (!value)
        log_error("config not readable", "app", app, "error", error->message);
    return value;
}

static cJSON *describe(const cJSON *app, const cJSON *entry)
{
    g_autofree char *value = json_bool(entry, "sensitive") ? NULL : open_value(app_id(app), entry);
    cJSON *json = cJSON_CreateObject();

    json_add_string(json, "key", json_string(entry, "key"));
    json_add_bool(json, "sensitive", json_bool(entry, "sensitive"));
    json_add_string(json, "access_policy", json_string(entry, "access_policy"));
    json_add_bool(json, "value_set", json_string(entry, "sealed_value") != NULL);
    json_add_string(json, "value", value);
    json_add_time(json, "created_at", json_int(entry, "created_at"));
    json_add_time(json, "updated_at", json_int(entry, "updated_at"));
    return json;
}

cJSON *app_config_list(const cJSON *app, GError **error)
{
    g_autoptr(cJSON) entries = store_list_config(app_tenant(app), app_id(app), error);
    cJSON *list = entries ? cJSON_CreateArray() : NULL;
    const cJSON *entry = NULL;

    cJSON_ArrayForEach (entry, entries)
        json_add(list, NULL, describe(app, entry));
    return list;
}

static void announce(const cJSON *app, const char *type, const char *key)
{
    g_autofree char *message = g_strdup_printf("%s was %s", key, strchr(type, '.') + 1);
    cJSON *payload = cJSON_CreateObject();

    json_add_string(payload, "key", key);
    app_announce(app, type, NULL, message, payload);
}

static bool apply_fields(const cJSON *app, cJSON *entry, const cJSON *fields, GError **error)
{
    bool sensitive = json_bool(entry, "sensitive");
    int policy = MAX(0, str_index(POLICIES, json_string(entry, "access_policy")));
    const char *value = NULL;

    if (!json_read_string(fields, "value", MAX_VALUE_BYTES, &value, error) ||
        !json_read_bool(fields, "sensitive", &sensitive, error) ||
        !json_read_choice(fields, "access_policy", POLICIES, &policy, error))
        return false;
    if (json_bool(entry, "sensitive") && !sensitive && !value)
        return FAIL(error, ERROR_INVALID,
                    "a secret is never shown: send a new 'value' to make this key not sensitive");
    if (value) {
        g_autofree char *context = seal_context(app_id(app), entry);
        g_autofree char *sealed = *value ? key_seal(&secrets_key, context, value) : NULL;

        json_set(entry, "sealed_value", NULL);
        json_add_string(entry, "sealed_value", sealed);
    }
    json_set(entry, "sensitive", cJSON_CreateBool(sensitive));
    json_set(entry, "access_policy", cJSON_CreateString(POLICIES[policy]));
    json_set(entry, "updated_at", NULL);
    json_add_int(entry, "updated_at", now_ms());
    return true;
}

static bool check_size(const cJSON *app, GError **error)
{
    g_autoptr(cJSON) entries = store_list_config(app_tenant(app), app_id(app), error);
    const cJSON *entry = NULL;
    size_t bytes = 0;

    cJSON_ArrayForEach (entry, entries)
        bytes += strlen(json_string(entry, "sealed_value") ?: "");
    if (cJSON_GetArraySize(entries) > MAX_KEYS || bytes > MAX_TOTAL_BYTES)
        return FAIL(error, ERROR_INVALID, "an app's config can have at most %d keys and about %zu KiB",
                    MAX_KEYS, MAX_TOTAL_BYTES / 4 * 3 / KIB);
    return entries;
}

static cJSON *save(const cJSON *app, cJSON *entry, const cJSON *fields, const char *event, GError **error)
{
    g_autoptr(Txn) txn = apply_fields(app, entry, fields, error) ? txn_begin(error) : NULL;

    if (!txn || !store_save_config(app, entry, error) || !check_size(app, error) || !txn_commit(txn, error))
        return NULL;
    announce(app, event, json_string(entry, "key"));
    return describe(app, entry);
}

cJSON *app_config_create(const cJSON *app, const cJSON *fields, GError **error)
{
    const char *key = NULL;

    if (!json_require_string(fields, "key", MAX_LABEL_BYTES, &key, error))
        return NULL;
    if (g_regex_match_simple("[=[:cntrl:]]|^\\s|\\s$", key, 0, 0))
        return FAIL_NULL(error, ERROR_INVALID,
                         "'key' may hold no '=' or control character, and no space at either end");

    g_autoptr(cJSON) entry = store_find_config(app, key, NULL);
    if (entry)
        return FAIL_NULL(error, ERROR_CONFLICT, "the app already has the key '%s'", key);
    entry = cJSON_CreateObject();
    json_add_string(entry, "key", key);
    json_add_int(entry, "created_at", now_ms());
    return save(app, entry, fields, "config.created", error);
}

cJSON *app_config_update(const cJSON *app, const char *key, const cJSON *fields, GError **error)
{
    g_autoptr(cJSON) entry = store_find_config(app, key, error);

    return entry ? save(app, entry, fields, "config.updated", error) : NULL;
}

bool app_config_delete(const cJSON *app, const char *key, GError **error)
{
    if (!store_delete_config(app, key, error))
        return false;
    announce(app, "config.deleted", key);
    return true;
}

static void on_delivered(void *batch, const GError *unused)
{
    /* A guest that missed it gets it when it is next spoken to. */
    batch_done(batch, NULL);
}

Call *app_config_deliver(const cJSON *app, DoneFn *done, void *data)
{
    GError *error = NULL;
    g_autoptr(GPtrArray) all =
        sandbox_search(app_tenant(app), &(SandboxFilter){.app_id = app_id(app)}, &error);

    if (!all)
        return call_later(error, done, data);

    Batch *batch = batch_new();
    for (size_t i = 0; i < all->len; i++)
        sandbox_reconfigure(all->pdata[i], on_delivered, batch_add(batch));
    return batch_wait(batch, done, data);
}

static void add_to_guest(const Sandbox *sandbox, cJSON *guest_config)
{
    const SandboxRecord *record = &sandbox->record;

    if (!record->app_id)
        return;

    g_autoptr(GError) error = NULL;
    g_autoptr(cJSON) entries = store_list_config(record->tenant, record->app_id, &error);
    cJSON *for_runtime = cJSON_AddObjectToObject(guest_config, "runtime_env");
    cJSON *for_agents = cJSON_AddObjectToObject(guest_config, "agent_env");
    const cJSON *entry = NULL;

    if (!entries)
        log_error("config not delivered", "app", record->app_id, "error", error->message);
    cJSON_ArrayForEach (entry, entries) {
        int policy = str_index(POLICIES, json_string(entry, "access_policy"));
        g_autofree char *value = open_value(record->app_id, entry);

        if (policy & FOR_RUNTIME)
            json_add_string(for_runtime, json_string(entry, "key"), value);
        if (policy & FOR_AGENTS && !record->is_release)
            json_add_string(for_agents, json_string(entry, "key"), value);
    }
}

static bool config_start(GError **error)
{
    guest_extend_config(add_to_guest);
    return true;
}

const Module APP_CONFIG_MODULE = {.start = config_start};
