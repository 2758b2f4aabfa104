#include "core/grants.h"

#include "core/preview_lock.h"
#include "lib/preview_token.h"
#include "store/grants.h"

#define DAY_S INT64_C(86400)
#define ENTRY_LIFETIME_MS 60000
#define MAX_NAME_BYTES 64
#define MAX_PATH_BYTES 8192

typedef struct {
    const char *name;
    const char *plural;
    int64_t default_ttl_s;
    int64_t max_ttl_s;
    int max_per_sandbox;
} Kind;

static const Kind CALLER = {"caller", "keys, logins and tokens with access", DAY_S / 2, DAY_S, 1000};
static const Kind LINK = {"link", "share links", 7 * DAY_S, 366 * DAY_S, 100};

static bool read_port(const Sandbox *sandbox, const cJSON *fields, int64_t *port, GError **error)
{
    g_autoptr(cJSON) exposed = sandbox_exposed_ports(sandbox);
    const cJSON *item = NULL;

    *port = sandbox_main_port(sandbox);
    if (!json_read_int(fields, "port", 1, UINT16_MAX, port, error))
        return false;
    cJSON_ArrayForEach (item, exposed)
        if (item->valueint == *port)
            return true;
    return *port ? FAIL(error, ERROR_INVALID, "the sandbox does not expose port %d", (int)*port)
                 : FAIL(error, ERROR_CONFLICT, "the sandbox exposes no port");
}

static cJSON *read_row(const Kind *kind, const Sandbox *sandbox, const cJSON *fields, GError **error)
{
    int64_t ttl_s = kind->default_ttl_s;
    const char *path = "/";
    int64_t port = 0;

    if (!read_port(sandbox, fields, &port, error) ||
        !json_read_string(fields, "path", MAX_PATH_BYTES, &path, error) ||
        !json_read_int(fields, "ttl_s", 1, kind->max_ttl_s, &ttl_s, error))
        return NULL;
    if (*path != '/')
        return FAIL_NULL(error, ERROR_INVALID, "'path' must start with a slash");

    cJSON *row = cJSON_CreateObject();
    int64_t now = now_ms();
    json_add_string(row, "tenant_id", sandbox->record.tenant);
    json_add_string(row, "sandbox_id", sandbox->record.id);
    json_add_string(row, "kind", kind->name);
    json_add_int(row, "port", port);
    json_add_string(row, "path", path);
    json_add_int(row, "created_at", now);
    json_add_int(row, "expires_at", now + ttl_s * 1000);
    return row;
}

static bool save(const Kind *kind, const Sandbox *sandbox, const cJSON *row, GError **error)
{
    g_autoptr(cJSON) rows = store_list_grants(sandbox->record.tenant, sandbox->record.id, now_ms(), error);
    const cJSON *other = NULL;
    int count = 0;

    cJSON_ArrayForEach (other, rows)
        count += str_equal(json_string(other, "kind"), kind->name) &&
                 !str_equal(json_string(other, "id"), json_string(row, "id"));
    if (count >= kind->max_per_sandbox)
        return FAIL(error, ERROR_QUOTA, "a sandbox may have %d %s at a time", kind->max_per_sandbox,
                    kind->plural);
    if (!rows || !store_delete_expired_grants(now_ms(), error) || !store_put_grant(row, error))
        return false;
    preview_lock_publish(sandbox);
    return true;
}

/* The URL's own token expires at `url_expires_at`, if that is sooner than the grant. */
static cJSON *describe(const Sandbox *sandbox, const cJSON *row, int64_t url_expires_at)
{
    PreviewClaims claims = {json_string(row, "id"), (int)json_int(row, "port"), json_int(row, "expires_at"),
                            0};
    PreviewClaims entry = claims;

    if (url_expires_at < claims.expires_at)
        entry = (PreviewClaims){claims.grant, claims.port, url_expires_at, claims.expires_at};

    g_autofree char *key = preview_lock_key(sandbox);
    g_autofree char *token = preview_token_sign(&claims, key);
    g_autofree char *entry_token = preview_token_sign(&entry, key);
    g_autofree char *url = preview_entry_url(&config.hosts, sandbox->record.id, claims.port, entry_token,
                                             json_string(row, "path"));
    cJSON *json = cJSON_CreateObject();

    json_add_string(json, "url", url);
    json_add_string(json, "token", token);
    json_add_int(json, "port", claims.port);
    json_add_time(json, "expires_at", claims.expires_at);
    return json;
}

cJSON *grant_access(const Principal *caller, const Sandbox *sandbox, const cJSON *fields, GError **error)
{
    if (!json_check_keys(fields, (const char *[]){"port", "path", "ttl_s", NULL}, error))
        return NULL;

    g_autoptr(cJSON) row = read_row(&CALLER, sandbox, fields, error);
    if (!row)
        return NULL;

    /* Visitors can read the id, so it must not help to guess a token from the settings. */
    g_autofree char *key = preview_lock_key(sandbox);
    g_autofree char *unstored = g_compute_hmac_for_string(G_CHECKSUM_SHA1, (const guchar *)key, strlen(key),
                                                          caller->setting_hash ?: "", -1);
    json_add_string(row, "id", caller->pass_id ?: unstored);
    json_add_string(row, "setting_hash", caller->setting_hash);
    json_add_string(row, "pass_id", caller->pass_id);
    if (caller->expires_at && caller->expires_at < json_int(row, "expires_at"))
        json_set(row, "expires_at", cJSON_CreateNumber((double)caller->expires_at));

    /* One grant serves all of the caller's ports and paths. */
    g_autoptr(cJSON) access = describe(sandbox, row, now_ms() + ENTRY_LIFETIME_MS);
    cJSON_DeleteItemFromObject(row, "port");
    cJSON_DeleteItemFromObject(row, "path");
    return save(&CALLER, sandbox, row, error) ? g_steal_pointer(&access) : NULL;
}

static cJSON *describe_link(const Sandbox *sandbox, const cJSON *row)
{
    cJSON *json = describe(sandbox, row, INT64_MAX);

    json_add_string(json, "id", json_string(row, "id"));
    json_add_string(json, "name", json_string(row, "name"));
    json_add_time(json, "created_at", json_int(row, "created_at"));
    return json;
}

cJSON *grant_create_link(const Sandbox *sandbox, const cJSON *fields, GError **error)
{
    const char *name = NULL;

    if (!json_check_keys(fields, (const char *[]){"name", "port", "path", "ttl_s", NULL}, error) ||
        !json_read_string(fields, "name", MAX_NAME_BYTES, &name, error))
        return NULL;

    g_autoptr(cJSON) row = read_row(&LINK, sandbox, fields, error);
    if (!row)
        return NULL;
    json_add_string(row, "id", id_new().text);
    json_add_string(row, "name", name);
    return save(&LINK, sandbox, row, error) ? describe_link(sandbox, row) : NULL;
}

cJSON *grant_list_links(const Sandbox *sandbox, GError **error)
{
    g_autoptr(cJSON) rows = store_list_grants(sandbox->record.tenant, sandbox->record.id, now_ms(), error);
    cJSON *list = rows ? cJSON_CreateArray() : NULL;
    const cJSON *row = NULL;

    cJSON_ArrayForEach (row, rows)
        if (str_equal(json_string(row, "kind"), LINK.name))
            json_add(list, NULL, describe_link(sandbox, row));
    return list;
}

bool grant_revoke_link(const Sandbox *sandbox, const char *id, GError **error)
{
    if (!store_delete_link(sandbox->record.tenant, sandbox->record.id, id, error))
        return false;
    preview_lock_publish(sandbox);
    return true;
}
