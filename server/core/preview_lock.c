#include "core/preview_lock.h"

#include "core/auth.h"
#include "core/link.h"
#include "lib/env.h"
#include "store/grants.h"

static cJSON *settings;
/* The ids of the sandboxes that may have grants, so that the rest cost no query. */
static GHashTable *granted;

const cJSON *preview_lock_settings(void)
{
    return settings;
}

char *preview_lock_key(const Sandbox *sandbox)
{
    return key_derive_token(&secrets_key, "preview", sandbox->record.nonce);
}

void preview_lock_publish(const Sandbox *sandbox)
{
    g_hash_table_add(granted, g_strdup(sandbox->record.id));
    link_publish_sandbox(sandbox);
}

static void describe_grants(const SandboxRecord *record, cJSON *grants)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(cJSON) rows = store_list_grants(record->tenant, record->id, now_ms(), &error);
    const cJSON *row = NULL;

    if (!rows)
        log_error("grants not read", "sandbox", record->id, "error", error->message);
    else if (!rows->child)
        g_hash_table_remove(granted, record->id);
    cJSON_ArrayForEach (row, rows)
        json_add_bool(grants, json_string(row, "id"), true);
}

/* A public sandbox has a lock too, so that those who have entered stay when it goes private. */
static void describe_sandbox(const Sandbox *sandbox, cJSON *message)
{
    const SandboxRecord *record = &sandbox->record;
    bool has_grants = g_hash_table_contains(granted, record->id);

    if (!(has_grants || record->private) || !tenant_require_active(record->tenant, NULL))
        return;

    g_autofree char *key = preview_lock_key(sandbox);
    cJSON *lock = cJSON_AddObjectToObject(message, "access");
    json_add_string(lock, "key", key);
    json_add_string(lock, "user", record->external_user_id);
    if (has_grants)
        describe_grants(record, cJSON_AddObjectToObject(lock, "grants"));
}

static void describe_settings(cJSON *message)
{
    json_add(message, "access", json_copy(settings));
}

/* The operator's passes hold grants in other tenants too. */
static void on_passes_changed(const char *tenant)
{
    g_autoptr(GList) ids = g_hash_table_get_keys(granted);

    for (GList *id = ids; id; id = id->next) {
        const Sandbox *sandbox = sandbox_lookup(id->data);

        if (sandbox && (str_equal(tenant, OPERATOR_TENANT) || str_equal(tenant, sandbox->record.tenant)))
            link_publish_sandbox(sandbox);
    }
}

/* A suspended tenant's sandboxes have no lock, and nothing opens them. */
static void on_tenant(const char *tenant)
{
    g_autoptr(GPtrArray) all = sandbox_all();

    for (size_t i = 0; i < all->len; i++) {
        const Sandbox *sandbox = all->pdata[i];

        if (sandbox->record.private && str_equal(sandbox->record.tenant, tenant))
            link_publish_sandbox(sandbox);
    }
}

static void on_sandbox(Sandbox *sandbox, SandboxChange change, const char *reason)
{
    const SandboxRecord *record = &sandbox->record;
    g_autoptr(GError) error = NULL;

    if (change == SANDBOX_ENDED && !sandbox_exists(sandbox) && g_hash_table_remove(granted, record->id) &&
        !store_delete_grants(record->tenant, record->id, &error))
        log_error("grants not deleted", "sandbox", record->id, "error", error->message);
}

static bool read_secrets(cJSON *secrets, GError **error)
{
    g_auto(GStrv) entries = env_list("SANDBOXD_PREVIEW_TOKEN_SECRETS", "");

    for (int i = 0; entries[i]; i++) {
        g_auto(GStrv) parts = g_strsplit(entries[i], "=", 2);

        /* The message gives a position, since a malformed entry may be a bare secret. */
        if (!g_utf8_validate(entries[i], -1, NULL) || !parts[1] || !*g_strstrip(parts[0]) ||
            !*g_strstrip(parts[1]) || json_item(secrets, parts[0]))
            return FAIL(error, ERROR_INVALID,
                        "SANDBOXD_PREVIEW_TOKEN_SECRETS: entry %d must be kid=secret, with a kid of its own",
                        i + 1);
        json_add_string(secrets, parts[0], parts[1]);
    }
    return true;
}

cJSON *preview_lock_read_settings(GError **error)
{
    static const char *const DENY_MODES[] = {"redirect", "meta-refresh", NULL};
    const char *url = env_string("SANDBOXD_AUTH_REDIRECT_URL", NULL);
    int deny_mode = 0;

    if (url &&
        !(g_str_is_ascii(url) && g_regex_match_simple("^https?://[^/\\s]\\S*$", url, G_REGEX_CASELESS, 0)))
        return FAIL_NULL(error, ERROR_INVALID,
                         "SANDBOXD_AUTH_REDIRECT_URL is '%s'; it must be an http or https URL", url);
    if (!env_read_choice("SANDBOXD_FORWARD_AUTH_DENY_MODE", DENY_MODES, &deny_mode, error))
        return NULL;

    g_autoptr(cJSON) fresh = cJSON_CreateObject();
    json_add_string(fresh, "redirect_url", url);
    json_add_bool(fresh, "meta_refresh", deny_mode);
    return read_secrets(cJSON_AddObjectToObject(fresh, "secrets"), error) ? g_steal_pointer(&fresh) : NULL;
}

void preview_lock_take_settings(cJSON *fresh)
{
    cJSON_Delete(settings);
    settings = fresh;
}

static bool preview_lock_check(GError **error)
{
    settings = preview_lock_read_settings(error);
    return settings != NULL;
}

static bool preview_lock_start(GError **error)
{
    static const LinkExtension EXTENSION = {.config = describe_settings, .sandbox = describe_sandbox};
    g_autoptr(cJSON) rows = store_list_granted_sandboxes(error);
    const cJSON *row = NULL;

    granted = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    cJSON_ArrayForEach (row, rows)
        g_hash_table_add(granted, g_strdup(json_string(row, "sandbox_id")));
    link_extend(&EXTENSION);
    auth_observe(on_passes_changed);
    tenant_observe(on_tenant);
    sandbox_observe(on_sandbox);
    return rows != NULL;
}

const Module PREVIEW_LOCK_MODULE = {preview_lock_check, preview_lock_start};
