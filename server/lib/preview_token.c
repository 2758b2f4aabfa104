#include "lib/preview_token.h"

#include <math.h>

#define INTEGRATOR_AUDIENCE "sandbox-preview"
#define LATEST_TIME_S 1e12

typedef struct {
    const cJSON *settings;
    const cJSON *lock;
    bool *ours;
} Keys;

static const char *find_secret(const void *data, const char *kid)
{
    const Keys *keys = data;

    *keys->ours = !kid;
    return kid ? json_string(json_item(keys->settings, "secrets"), kid) : json_string(keys->lock, "key");
}

static int64_t time_of(const cJSON *claims, const char *name)
{
    return llround(MIN(json_number(claims, name), LATEST_TIME_S) * 1000);
}

char *preview_token_sign(const PreviewClaims *claims, const char *key)
{
    g_autoptr(cJSON) json = cJSON_CreateObject();

    json_add_string(json, "grant", claims->grant);
    json_add_int(json, "port", claims->port);
    json_add_number(json, "exp", (double)claims->expires_at / 1000);
    if (claims->cookie_expires_at)
        json_add_number(json, "cookie_exp", (double)claims->cookie_expires_at / 1000);
    return jwt_sign(json, key);
}

static bool check_ours(const PreviewDoor *door, const cJSON *claims, GError **error)
{
    const char *grant = json_string(claims, "grant");

    if (json_int(claims, "port") != door->port)
        return FAIL(error, ERROR_UNAUTHORIZED, "the token is for another port");
    return (grant && json_bool(json_item(door->lock, "grants"), grant)) ||
           FAIL(error, ERROR_UNAUTHORIZED, "the token was revoked");
}

static bool check_form(const cJSON *claims, GError **error)
{
    return (str_equal(json_string(claims, "aud"), INTEGRATOR_AUDIENCE) &&
            json_string(claims, "sandbox_id")) ||
           FAIL(error, ERROR_UNAUTHORIZED, "the token needs 'sandbox_id', and 'aud' " INTEGRATOR_AUDIENCE);
}

static bool check_integrators(const PreviewDoor *door, const cJSON *claims, GError **error)
{
    const char *user = json_string(door->lock, "user");

    if (!check_form(claims, error))
        return false;
    if (g_ascii_strcasecmp(json_string(claims, "sandbox_id"), door->sandbox_id) != 0)
        return FAIL(error, ERROR_UNAUTHORIZED, "the token is for another sandbox");
    return (user && str_equal(json_string(claims, "sub"), user)) ||
           FAIL(error, ERROR_UNAUTHORIZED, "the token's 'sub' is not the sandbox's external user");
}

static cJSON *read_claims(const PreviewDoor *door, const char *token, int64_t at_ms, bool *ours,
                          GError **error)
{
    g_autoptr(cJSON) claims =
        jwt_verify(token, find_secret, &(Keys){door->settings, door->lock, ours}, at_ms, error);

    return claims && (*ours ? check_ours : check_integrators)(door, claims, error) ? g_steal_pointer(&claims)
                                                                                   : NULL;
}

int64_t preview_token_check(const PreviewDoor *door, const char *token, int64_t at_ms, GError **error)
{
    g_autoptr(cJSON) claims = read_claims(door, token, at_ms, &(bool){0}, error);

    return time_of(claims, "exp");
}

char *preview_token_exchange(const PreviewDoor *door, const char *token, int64_t at_ms, GError **error)
{
    bool ours = false;
    g_autoptr(cJSON) claims = read_claims(door, token, at_ms, &ours, error);

    if (!claims)
        return NULL;
    if (!ours || !json_item(claims, "cookie_exp"))
        return g_strdup(token);

    PreviewClaims kept = {json_string(claims, "grant"), door->port, time_of(claims, "cookie_exp"), 0};
    return preview_token_sign(&kept, json_string(door->lock, "key"));
}

char *preview_token_sandbox(const cJSON *settings, const char *token, int64_t at_ms, GError **error)
{
    g_autoptr(cJSON) claims =
        jwt_verify(token, find_secret, &(Keys){settings, NULL, &(bool){0}}, at_ms, error);

    return claims && check_form(claims, error) ? g_strdup(json_string(claims, "sandbox_id")) : NULL;
}

char *preview_entry_url(const Hosts *hosts, const char *sandbox_id, int port, const char *token,
                        const char *path)
{
    g_autofree char *origin = hosts_preview_url(hosts, sandbox_id, ENTRY_PORT);
    g_autofree char *escaped = g_uri_escape_string(path, "/", false);

    return g_strdup_printf("%s" PREVIEW_ENTRY_PATH "?token=%s&port=%d&return=%s", origin, token, port,
                           escaped);
}

char *preview_sign_in_url(const cJSON *settings, const char *sandbox_id, const char *return_url)
{
    const char *pattern = json_string(settings, "redirect_url");

    if (!pattern)
        return NULL;

    g_autofree char *escaped = g_uri_escape_string(return_url, NULL, false);
    g_autoptr(GString) url = g_string_new(pattern);
    g_string_replace(url, "{sandbox_id}", sandbox_id, 0);
    g_string_replace(url, "{return}", escaped, 0);
    return url_escape_strays(url->str);
}

char *url_escape_strays(const char *url)
{
    return g_uri_escape_string(
        url, G_URI_RESERVED_CHARS_GENERIC_DELIMITERS G_URI_RESERVED_CHARS_SUBCOMPONENT_DELIMITERS "%", false);
}
