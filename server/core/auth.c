#include "core/auth.h"

#include "lib/env.h"

#include <string.h>

static GHashTable *tenant_by_token_hash;
static bool disabled;

/* Looking up a hash takes no time that depends on the token. */
static char *token_hash(const char *token)
{
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, token, -1);
}

static bool read_tokens(GError **error)
{
    g_auto(GStrv) entries = env_list("SANDBOXD_API_TOKENS", "");

    tenant_by_token_hash = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (int i = 0; entries[i]; i++) {
        g_auto(GStrv) parts = g_strsplit(entries[i], "=", 2);

        /* The messages give a position, since a malformed entry may be a bare token. */
        if (!parts[1] || !*g_strstrip(parts[1]) ||
            !g_regex_match_simple("^[A-Za-z0-9._@-]{1,64}$", g_strstrip(parts[0]), 0, 0))
            return FAIL(
                error, ERROR_INVALID,
                "SANDBOXD_API_TOKENS: entry %d must be name=token, with a name of letters, digits and ._@-",
                i + 1);
        if (!g_hash_table_insert(tenant_by_token_hash, token_hash(parts[1]), g_strdup(parts[0])))
            return FAIL(error, ERROR_INVALID, "SANDBOXD_API_TOKENS: entry %d repeats an earlier token",
                        i + 1);
    }
    return true;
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
    if (!read_tokens(error) || !env_read_bool("SANDBOXD_API_AUTH_DISABLED", &disabled, error))
        return false;
    if (disabled && !is_private_installation())
        return FAIL(error, ERROR_INVALID,
                    "SANDBOXD_API_AUTH_DISABLED needs SANDBOXD_API_BIND, SANDBOXD_GATEWAY_BIND and HTTP_BIND "
                    "on loopback");
    return true;
}

static bool auth_start(GError **error)
{
    GHashTableIter tokens;
    void *tenant = NULL;

    g_hash_table_iter_init(&tokens, tenant_by_token_hash);
    while (g_hash_table_iter_next(&tokens, NULL, &tenant))
        if (!tenant_ensure(tenant, error))
            return false;
    return true;
}

const Module AUTH_MODULE = {auth_check, auth_start};

bool auth_enabled(void)
{
    return !disabled;
}

Principal *auth_identify(const char *bearer, GError **error)
{
    g_autofree char *hash = token_hash(bearer ? bearer : "");
    const char *tenant = g_hash_table_lookup(tenant_by_token_hash, hash);

    if (!tenant && !disabled)
        return FAIL_NULL(error, ERROR_UNAUTHORIZED, "unauthorized");

    Principal *principal = g_new(Principal, 1);
    principal->tenant = g_strdup(tenant ? tenant : OPERATOR_TENANT);
    principal->role = str_equal(principal->tenant, OPERATOR_TENANT) ? ROLE_OPERATOR : ROLE_ADMIN;
    return principal;
}

void principal_free(Principal *principal)
{
    g_free(principal->tenant);
    g_free(principal);
}
