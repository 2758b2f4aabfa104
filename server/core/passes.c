#include "core/passes.h"

#include "store/passes.h"

#define MAX_KEY_NAME_BYTES 64
#define KEY_PREFIX_LENGTH 12
#define MAX_KEY_TTL_S (INT64_C(10) * 366 * 86400)
#define DEFAULT_TOKEN_TTL_S 900
#define MAX_TOKEN_TTL_S 3600
#define MAX_LOGINS_PER_USER 50
#define MAX_USER_AGENT_BYTES 256

static const struct {
    const char *prefix;
    const char *field; /* where a create shows the secret */
    int64_t max_per_tenant;
} KINDS[] = {
    [PASS_KEY] = {"sk_", "key", 1000},
    [PASS_LOGIN] = {"sl_", "cookie", 10000},
    [PASS_TOKEN] = {TOKEN_PREFIX, "token", 10000},
};

static cJSON *pass_to_json(const cJSON *row)
{
    static const char *const TEXTS[] = {"id",         "name",      "prefix",    "username",
                                        "sandbox_id", "client_ip", "user_agent"};
    static const char *const TIMES[] = {"created_at", "expires_at", "last_used_at"};
    cJSON *json = cJSON_CreateObject();

    for (size_t i = 0; i < G_N_ELEMENTS(TEXTS); i++)
        json_add_string(json, TEXTS[i], json_string(row, TEXTS[i]));
    json_add_string(json, "scope", SCOPE_NAMES[json_int(row, "role")]);
    for (size_t i = 0; i < G_N_ELEMENTS(TIMES); i++)
        json_add_time(json, TIMES[i], json_int(row, TIMES[i]));
    return json;
}

static bool has_room(const char *tenant, PassKind kind, GError **error)
{
    int64_t count = store_delete_expired_passes(now_ms(), error)
                        ? store_count_passes(tenant, PASS_KINDS[kind], error)
                        : -1;

    return count >= 0 && (count < KINDS[kind].max_per_tenant ||
                          FAIL(error, ERROR_QUOTA, "a tenant may have %d %ss at a time",
                               (int)KINDS[kind].max_per_tenant, PASS_KINDS[kind]));
}

/* `row` holds what is particular to the kind. `expires_at` is 0 for never. */
static cJSON *issue(cJSON *row, const char *tenant, PassKind kind, int role, int64_t expires_at,
                    GError **error)
{
    g_autofree char *secret = token_new(KINDS[kind].prefix);
    g_autofree char *hash = auth_hash_secret(secret);
    g_autofree char *prefix = g_strdup_printf("%.*s…", KEY_PREFIX_LENGTH, secret);

    json_add_string(row, "id", id_new().text);
    json_add_string(row, "tenant_id", tenant);
    json_add_string(row, "kind", PASS_KINDS[kind]);
    json_add_string(row, "secret_hash", hash);
    json_add_string(row, "prefix", kind == PASS_KEY ? prefix : NULL);
    json_add_int(row, "role", role);
    json_add_int(row, "created_at", now_ms());
    if (expires_at)
        json_add_int(row, "expires_at", expires_at);
    if (!has_room(tenant, kind, error) || !store_add_pass(row, error))
        return NULL;

    cJSON *json = pass_to_json(row);
    json_add_string(json, KINDS[kind].field, secret);
    return json;
}

/* `most` is the default too. */
static bool read_scope(const cJSON *fields, Role most, int *scope, GError **error)
{
    *scope = (int)most;
    return json_read_choice(fields, "scope", SCOPE_NAMES, scope, error) &&
           (*scope <= (int)most ||
            FAIL(error, ERROR_FORBIDDEN, "'scope' can be at most '%s' here", SCOPE_NAMES[most]));
}

cJSON *pass_create_key(const Principal *creator, const cJSON *fields, GError **error)
{
    bool acting = principal_acts_for_another(creator);
    g_autoptr(cJSON) row = cJSON_CreateObject();
    g_autoptr(GError) failure = NULL;
    const char *name = NULL;
    int64_t ttl_s = 0;
    int scope = 0;

    if (!json_check_keys(fields, (const char *[]){"name", "scope", "ttl_s", NULL}, error) ||
        !json_require_string(fields, "name", MAX_KEY_NAME_BYTES, &name, error) ||
        !read_scope(fields, acting ? ROLE_ADMIN : creator->role, &scope, error) ||
        !json_read_int(fields, "ttl_s", 1, MAX_KEY_TTL_S, &ttl_s, error))
        return NULL;
    json_add_string(row, "name", name);
    json_add_string(row, "user_id", acting ? NULL : creator->user_id);
    json_add_string(row, "username", acting ? NULL : creator->username);

    cJSON *key = issue(row, creator->tenant, PASS_KEY, scope, ttl_s ? now_ms() + ttl_s * 1000 : 0, &failure);
    if (error_is(failure, ERROR_CONFLICT))
        return FAIL_NULL(error, ERROR_CONFLICT, "a key named '%s' exists", name);
    if (failure)
        g_propagate_error(error, g_steal_pointer(&failure));
    return key;
}

cJSON *pass_create_token(const Principal *creator, const Sandbox *sandbox, const cJSON *fields,
                         GError **error)
{
    g_autoptr(cJSON) row = cJSON_CreateObject();
    int64_t ttl_s = DEFAULT_TOKEN_TTL_S;
    int scope = 0;

    if (!json_check_keys(fields, (const char *[]){"scope", "ttl_s", NULL}, error) ||
        !read_scope(fields, MIN(creator->role, ROLE_MEMBER), &scope, error) ||
        !json_read_int(fields, "ttl_s", 1, MAX_TOKEN_TTL_S, &ttl_s, error))
        return NULL;
    json_add_string(row, "sandbox_id", sandbox->record.id);
    json_add_string(row, "parent_id", creator->pass_id);
    json_add_string(row, "setting_hash", creator->setting_hash);

    int64_t expires_at = now_ms() + ttl_s * 1000;
    return issue(row, creator->tenant, PASS_TOKEN, scope,
                 creator->expires_at ? MIN(expires_at, creator->expires_at) : expires_at, error);
}

cJSON *pass_create_login(const cJSON *user, const char *client_ip, const char *user_agent, GError **error)
{
    g_autoptr(cJSON) row = cJSON_CreateObject();
    const char *tenant = json_string(user, "tenant_id");

    if (!store_delete_logins(tenant, json_string(user, "id"), MAX_LOGINS_PER_USER - 1, error))
        return NULL;
    auth_recheck(tenant);
    json_add_string(row, "user_id", json_string(user, "id"));
    json_add_string(row, "client_ip", client_ip);
    if (user_agent)
        json_add_text(row, "user_agent", user_agent, strnlen(user_agent, MAX_USER_AGENT_BYTES));
    /* The highest role, so that the user's own, which caps it, is the one in force. */
    return issue(row, tenant, PASS_LOGIN, ROLE_OPERATOR, now_ms() + (int64_t)LOGIN_LIFETIME_S * 1000, error);
}

static bool may_manage(const Principal *caller, const cJSON *row)
{
    if (json_item(row, "sandbox_id"))
        return true;
    if (caller->role >= ROLE_ADMIN)
        return json_int(row, "role") <= caller->role;
    return caller->user_id && str_equal(json_string(row, "user_id"), caller->user_id);
}

cJSON *passes_list(const Principal *caller, PassKind kind, GError **error)
{
    g_autoptr(cJSON) rows = store_list_passes(caller->tenant, PASS_KINDS[kind], NULL, error);
    cJSON *list = rows ? cJSON_CreateArray() : NULL;
    const cJSON *row = NULL;

    cJSON_ArrayForEach (row, rows)
        if (may_manage(caller, row) && (kind == PASS_KEY || json_int(row, "expires_at") > now_ms()))
            json_add(list, NULL, pass_to_json(row));
    return list;
}

bool pass_revoke(const Principal *caller, PassKind kind, const char *sandbox_id, const char *id,
                 GError **error)
{
    g_autoptr(cJSON) row = store_find_pass(caller->tenant, id, error);

    if (!row)
        return false;
    if (!str_equal(json_string(row, "kind"), PASS_KINDS[kind]) ||
        !str_equal(json_string(row, "sandbox_id"), sandbox_id) || !may_manage(caller, row))
        return FAIL(error, ERROR_NOT_FOUND, "credential not found");
    if (!store_delete_pass(caller->tenant, id, error))
        return false;
    auth_recheck(caller->tenant);
    return true;
}

bool pass_log_out(const Principal *caller, bool everywhere, GError **error)
{
    bool ended = everywhere ? store_delete_logins(caller->home_tenant, caller->user_id, 0, error)
                            : store_delete_pass(caller->home_tenant, caller->pass_id, error);

    auth_recheck(caller->home_tenant);
    return ended;
}

/* A deleted sandbox's id can be used again, perhaps for another of the tenant's customers. */
static void on_sandbox(Sandbox *sandbox, SandboxChange change, const char *reason)
{
    const SandboxRecord *record = &sandbox->record;
    g_autoptr(GError) error = NULL;

    if (change != SANDBOX_ENDED || !record->tenant || sandbox_exists(sandbox))
        return;
    if (!store_delete_sandbox_tokens(record->tenant, record->id, &error))
        log_error("tokens not revoked", "sandbox", record->id, "error", error->message);
    auth_recheck(record->tenant);
}

static bool passes_start(GError **error)
{
    sandbox_observe(on_sandbox);
    return true;
}

const Module PASSES_MODULE = {.start = passes_start};
