#include "core/auth.h"

#include "lib/env.h"
#include "store/passes.h"

#define NOTE_USE_EVERY_MS 60000

const char *const ROLE_NAMES[] = {"reader", "member", "admin", "operator", NULL};
const char *const SCOPE_NAMES[] = {"read", "write", "admin", "operator", NULL};
const char *const PASS_KINDS[] = {"key", "login", "token", "setting", "auth_off", NULL};

static GHashTable *tenant_by_token_hash;
static bool disabled;
static GQueue watches;
static GSList *observers;

/* Secrets are random, so a fast hash will do. Looking one up takes no time that depends on the secret. */
char *auth_hash_secret(const char *secret)
{
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, secret, -1);
}

static GHashTable *read_tokens(GError **error)
{
    g_auto(GStrv) entries = env_list("SANDBOXD_API_TOKENS", "");
    g_autoptr(GHashTable) tokens = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);

    for (int i = 0; entries[i]; i++) {
        g_auto(GStrv) parts = g_strsplit(entries[i], "=", 2);

        /* The messages give a position, since a malformed entry may be a bare token. */
        if (!parts[1] || !*g_strstrip(parts[1]) || !tenant_id_is_valid(g_strstrip(parts[0])))
            return FAIL_NULL(
                error, ERROR_INVALID,
                "SANDBOXD_API_TOKENS: entry %d must be name=token, with a name of letters, digits and ._@-",
                i + 1);
        if (!g_hash_table_insert(tokens, auth_hash_secret(parts[1]), g_strdup(parts[0])))
            return FAIL_NULL(error, ERROR_INVALID, "SANDBOXD_API_TOKENS: entry %d repeats an earlier token",
                             i + 1);
    }
    return g_steal_pointer(&tokens);
}

static bool is_private_installation(void)
{
    Address edge;
    Address gateway;

    return address_is_loopback(&config.api_address) && address_parse(config.gateway_bind, &gateway, NULL) &&
           address_is_loopback(&gateway) && address_from_ip(env_string("HTTP_BIND", "127.0.0.1"), 0, &edge) &&
           address_is_loopback(&edge);
}

static bool auth_check(GError **error)
{
    tenant_by_token_hash = read_tokens(error);
    if (!tenant_by_token_hash || !env_read_bool("SANDBOXD_API_AUTH_DISABLED", &disabled, error))
        return false;
    if (disabled && !is_private_installation())
        return FAIL(error, ERROR_INVALID,
                    "SANDBOXD_API_AUTH_DISABLED needs SANDBOXD_API_BIND, SANDBOXD_GATEWAY_BIND and HTTP_BIND "
                    "on loopback");
    return true;
}

static bool adopt_tokens(GHashTable *by_hash, GError **error)
{
    g_autoptr(cJSON) tenants = cJSON_CreateObject();
    GHashTableIter tokens;
    void *hash = NULL;
    void *tenant = NULL;

    g_hash_table_iter_init(&tokens, by_hash);
    while (g_hash_table_iter_next(&tokens, &hash, &tenant)) {
        if (!tenant_ensure(tenant, error))
            return false;
        json_add_string(tenants, hash, tenant);
    }
    return store_keep_only_setting_tokens(tenants, OPERATOR_TENANT, error);
}

static bool auth_start(GError **error)
{
    if (!adopt_tokens(tenant_by_token_hash, error))
        return false;
    tenant_observe(auth_recheck);
    return true;
}

bool auth_reload(GError **error)
{
    g_autoptr(GHashTable) tokens = read_tokens(error);

    if (!tokens || !adopt_tokens(tokens, error))
        return false;
    g_hash_table_unref(tenant_by_token_hash);
    tenant_by_token_hash = g_steal_pointer(&tokens);
    auth_recheck(OPERATOR_TENANT);
    return true;
}

const Module AUTH_MODULE = {auth_check, auth_start};

bool auth_enabled(void)
{
    return !disabled;
}

static gboolean names_tenant(void *hash, void *named, void *tenant)
{
    return str_equal(named, tenant);
}

bool auth_setting_names(const char *tenant)
{
    return g_hash_table_find(tenant_by_token_hash, names_tenant, (void *)tenant) != NULL;
}

static void principal_clear(void *data)
{
    Principal *principal = data;

    g_free(principal->tenant);
    g_free(principal->home_tenant);
    g_free(principal->pass_id);
    g_free(principal->pass_name);
    g_free(principal->setting_hash);
    g_free(principal->user_id);
    g_free(principal->username);
    g_free(principal->sandbox_id);
}

Principal *principal_ref(const Principal *principal)
{
    return g_rc_box_acquire((Principal *)principal);
}

void principal_unref(Principal *principal)
{
    g_rc_box_release_full(principal, principal_clear);
}

static Principal *principal_new(const char *tenant, Role role, PassKind kind)
{
    Principal *principal = g_rc_box_new(Principal);

    *principal =
        (Principal){.tenant = g_strdup(tenant), .home_tenant = g_strdup(tenant), .role = role, .kind = kind};
    return principal;
}

Principal *auth_local_operator(void)
{
    g_assert(disabled);
    return principal_new(OPERATOR_TENANT, ROLE_OPERATOR, PASS_AUTH_OFF);
}

/* `row` and `failure`, which is taken, are the result of a look-up. */
static bool pass_is_live(const cJSON *row, GError *failure, GError **error)
{
    if (failure && !error_is(failure, ERROR_NOT_FOUND)) {
        g_propagate_error(error, failure);
        return false;
    }
    g_clear_error(&failure);
    return (row && (!json_item(row, "expires_at") || json_int(row, "expires_at") > now_ms())) ||
           FAIL(error, ERROR_UNAUTHORIZED, "unauthorized");
}

Principal *auth_identify(const char *secret, GError **error)
{
    g_autofree char *hash = auth_hash_secret(secret ? secret : "");
    const char *tenant = g_hash_table_lookup(tenant_by_token_hash, hash);
    GError *failure = NULL;

    if (tenant) {
        Principal *holder = principal_new(
            tenant, str_equal(tenant, OPERATOR_TENANT) ? ROLE_OPERATOR : ROLE_ADMIN, PASS_SETTING);

        holder->setting_hash = g_steal_pointer(&hash);
        return holder;
    }

    g_autoptr(cJSON) row = store_find_pass_by_hash(hash, &failure);
    if (!pass_is_live(row, failure, error))
        return NULL;
    /* A full disk must not lock anyone out. */
    if (now_ms() - json_int(row, "last_used_at") >= NOTE_USE_EVERY_MS)
        store_note_pass_use(json_string(row, "id"), now_ms(), NULL);

    Principal *principal = principal_new(json_string(row, "tenant_id"), (Role)json_int(row, "role"),
                                         (PassKind)str_index(PASS_KINDS, json_string(row, "kind")));
    principal->pass_id = g_strdup(json_string(row, "id"));
    principal->pass_name = g_strdup(json_string(row, "name"));
    principal->user_id = g_strdup(json_string(row, "user_id"));
    principal->username = g_strdup(json_string(row, "username"));
    principal->sandbox_id = g_strdup(json_string(row, "sandbox_id"));
    principal->expires_at = json_int(row, "expires_at");
    return principal;
}

/* The operator may look after a suspended tenant. */
static bool can_act_for(const char *id, GError **error)
{
    const Tenant *tenant = tenant_find(id, error);

    return tenant && (tenant->status != TENANT_DELETING || tenant_require_active(id, error));
}

bool auth_admit(Principal *principal, const char *act_for, GError **error)
{
    if (!tenant_require_active(principal->home_tenant, error))
        return false;
    if (!act_for || str_equal(act_for, principal->home_tenant))
        return true;
    if (principal->role < ROLE_OPERATOR)
        return FAIL(error, ERROR_FORBIDDEN, "only the operator may act for another tenant");
    if (!can_act_for(act_for, error))
        return false;
    str_set(&principal->tenant, act_for);
    return true;
}

bool auth_validate(const Principal *principal, GError **error)
{
    GError *failure = NULL;

    if (!tenant_require_active(principal->home_tenant, error) || !can_act_for(principal->tenant, error))
        return false;
    if (principal->setting_hash)
        return str_equal(g_hash_table_lookup(tenant_by_token_hash, principal->setting_hash),
                         principal->home_tenant) ||
               FAIL(error, ERROR_UNAUTHORIZED, "unauthorized");
    if (!principal->pass_id)
        return true;

    g_autoptr(cJSON) row = store_find_pass(principal->home_tenant, principal->pass_id, &failure);
    return pass_is_live(row, failure, error) && (json_int(row, "role") >= principal->role ||
                                                 FAIL(error, ERROR_FORBIDDEN, "the user's role has changed"));
}

typedef struct {
    Call call;
    GList link;
    Principal *principal;
    Call *notice; /* waits for the expiry, or brings the news */
    DoneFn *done;
    void *data;
} Watch;

static void watch_free(Call *call)
{
    Watch *watch = (Watch *)call;

    g_queue_unlink(&watches, &watch->link);
    g_clear_pointer(&watch->notice, call_cancel);
    principal_unref(watch->principal);
    g_free(watch);
}

static void on_notice(void *data, const GError *error)
{
    g_autoptr(GError) expired = error_new(ERROR_UNAUTHORIZED, "unauthorized");
    Watch *watch = data;
    Watch ended = *watch;

    watch->notice = NULL;
    watch_free(&watch->call);
    ended.done(ended.data, error ? error : expired);
}

Call *auth_watch(const Principal *principal, DoneFn *done, void *data)
{
    Watch *watch = g_new(Watch, 1);

    *watch = (Watch){.call.cancel = watch_free,
                     .link.data = watch,
                     .principal = principal_ref(principal),
                     .done = done,
                     .data = data};
    g_queue_push_tail_link(&watches, &watch->link);
    if (principal->expires_at)
        watch->notice = call_after((double)MAX(principal->expires_at - now_ms(), 0) / 1000, on_notice, watch);
    return &watch->call;
}

void auth_observe(TenantObserver *observer)
{
    observers = g_slist_append(observers, observer);
}

void auth_recheck(const char *tenant)
{
    /* The operator's passes are the parents of other tenants' tokens. */
    bool all = str_equal(tenant, OPERATOR_TENANT);

    for (GSList *item = observers; item; item = item->next)
        ((TenantObserver *)item->data)(tenant);
    for (GList *link = watches.head; link; link = link->next) {
        Watch *watch = link->data;
        GError *error = NULL;

        if ((all || str_equal(watch->principal->tenant, tenant)) &&
            !auth_validate(watch->principal, &error)) {
            g_clear_pointer(&watch->notice, call_cancel);
            watch->notice = call_later(error, on_notice, watch);
        }
    }
}
