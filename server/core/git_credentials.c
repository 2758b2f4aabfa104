#include "core/git_credentials.h"

#include "lib/host_pattern.h"

#define MAX_CREDENTIALS 200
#define MAX_NAME_BYTES 64
#define MAX_TOKEN_BYTES 4096
#define MAX_FIELD_BYTES 255
/* GitHub wants this for an app's token, and it and GitLab take any name with a personal one. */
#define DEFAULT_USERNAME "x-access-token"

static cJSON *describe(const cJSON *row)
{
    static const char *const SHOWN[] = {"id", "name", "host", "username"};
    cJSON *json = cJSON_CreateObject();

    for (size_t i = 0; i < G_N_ELEMENTS(SHOWN); i++)
        json_add_string(json, SHOWN[i], json_string(row, SHOWN[i]));
    json_add_bool(json, "token_set", true);
    json_add_time(json, "created_at", json_int(row, "created_at"));
    json_add_time(json, "updated_at", json_int(row, "created_at"));
    return json;
}

static char *seal_context(const cJSON *row)
{
    return g_strjoin("/", "git", json_string(row, "id"), json_string(row, "host"), NULL);
}

/* From a name, with or without a port, or from a URL; NULL if it is neither. */
static char *host_of(const char *text)
{
    g_autofree char *url = strstr(text, "//") ? g_strdup(text) : g_strconcat("//", text, NULL);
    g_autofree char *host = NULL;

    g_uri_split(url, G_URI_FLAGS_ENCODED, NULL, NULL, &host, NULL, NULL, NULL, NULL, NULL);
    return host ? host_normalize(host) : NULL;
}

static bool check_room(const char *tenant, const char *name, GError **error)
{
    g_autoptr(cJSON) rows = store_list_git_credentials(tenant, error);
    const cJSON *row = NULL;

    cJSON_ArrayForEach (row, rows)
        if (str_equal(json_string(row, "name"), name))
            return FAIL(error, ERROR_CONFLICT, "a git credential named '%s' exists", name);
    return rows &&
           (cJSON_GetArraySize(rows) < MAX_CREDENTIALS ||
            FAIL(error, ERROR_QUOTA, "a tenant can have at most %d git credentials", MAX_CREDENTIALS));
}

cJSON *git_credential_create(const char *tenant, const cJSON *fields, GError **error)
{
    const char *name = NULL;
    const char *given_token = NULL;
    const char *given_host = "";
    const char *username = "";

    if (!json_check_keys(fields, (const char *[]){"name", "token", "host", "username", NULL}, error) ||
        !json_require_string(fields, "name", MAX_NAME_BYTES, &name, error) ||
        !json_require_string(fields, "token", MAX_TOKEN_BYTES, &given_token, error) ||
        !json_read_string(fields, "host", MAX_FIELD_BYTES, &given_host, error) ||
        !json_read_string(fields, "username", MAX_FIELD_BYTES, &username, error) ||
        !check_room(tenant, name, error))
        return NULL;

    g_autofree char *token = g_strstrip(g_strdup(given_token));
    g_autofree char *host = *given_host ? host_of(given_host) : g_strdup("");
    if (!host)
        return FAIL_NULL(error, ERROR_INVALID, "'host' must be a host name, such as github.com");
    if (!*token || strpbrk(token, "\r\n") || strpbrk(username, ":\r\n"))
        return FAIL_NULL(error, ERROR_INVALID, "'token' must be one line, and 'username' one with no colon");

    g_autoptr(cJSON) row = cJSON_CreateObject();
    json_add_string(row, "id", id_new().text);
    json_add_string(row, "tenant_id", tenant);
    json_add_string(row, "name", name);
    json_add_string(row, "host", host);
    json_add_string(row, "username", username);
    json_add_int(row, "created_at", now_ms());

    g_autofree char *context = seal_context(row);
    g_autofree char *sealed = key_seal(&secrets_key, context, token);
    json_add_string(row, "sealed_token", sealed);
    return store_add_git_credential(row, error) ? describe(row) : NULL;
}

cJSON *git_credentials_list(const char *tenant, GError **error)
{
    g_autoptr(cJSON) rows = store_list_git_credentials(tenant, error);
    cJSON *list = rows ? cJSON_CreateArray() : NULL;
    const cJSON *row = NULL;

    cJSON_ArrayForEach (row, rows)
        json_add(list, NULL, describe(row));
    return list;
}

/* Where a token with no host may go: on a server of a member's own choosing, that member could read it. */
static const char *const PUBLIC_FORGES[] = {"github.com", "gitlab.com", "bitbucket.org", "codeberg.org",
                                            NULL};

char *git_credential_header(const char *tenant, const char *id, const char *url, GError **error)
{
    g_autoptr(cJSON) row = store_find_git_credential(tenant, id, error);

    if (!row)
        return NULL;

    const char *only = json_string(row, "host");
    const char *username = json_string(row, "username");
    g_autofree char *host = host_of(url);
    if (*only && !str_equal(only, host))
        return FAIL_NULL(error, ERROR_INVALID, "the credential is for %s, not %s", only, host);
    if (!*only && str_index(PUBLIC_FORGES, host) < 0)
        return FAIL_NULL(error, ERROR_INVALID, "the credential has no 'host'; store one with the host %s",
                         host);

    g_autofree char *context = seal_context(row);
    g_autofree char *token = key_open(&secrets_key, context, json_string(row, "sealed_token"), error);
    if (!token)
        return NULL;

    g_autofree char *login = g_strconcat(*username ? username : DEFAULT_USERNAME, ":", token, NULL);
    g_autofree char *encoded = g_base64_encode((const guchar *)login, strlen(login));
    return g_strconcat("Basic ", encoded, NULL);
}
