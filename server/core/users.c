#include "core/users.h"

#include "lib/id.h"
#include "store/passes.h"
#include "store/users.h"

#define MAX_USERS_PER_TENANT 1000

cJSON *user_to_json(const cJSON *user)
{
    cJSON *json = cJSON_CreateObject();

    json_add_string(json, "id", json_string(user, "id"));
    json_add_string(json, "username", json_string(user, "username"));
    json_add_string(json, "role", ROLE_NAMES[json_int(user, "role")]);
    json_add_bool(json, "password_set", json_item(user, "password_hash"));
    json_add_time(json, "created_at", json_int(user, "created_at"));
    return json;
}

cJSON *user_first(GError **error)
{
    return store_find_user_named(OPERATOR_TENANT, FIRST_USERNAME, error);
}

cJSON *user_find(const char *tenant, const char *id, GError **error)
{
    return store_find_user(tenant, id, error);
}

cJSON *users_list(const char *tenant, GError **error)
{
    g_autoptr(cJSON) rows = store_list_users(tenant, error);
    cJSON *list = rows ? cJSON_CreateArray() : NULL;
    const cJSON *row = NULL;

    cJSON_ArrayForEach (row, rows)
        json_add(list, NULL, user_to_json(row));
    return list;
}

static cJSON *add_user(const char *tenant, const char *username, int role, const char *hash, GError **error)
{
    g_autoptr(cJSON) user = cJSON_CreateObject();

    json_add_string(user, "id", id_new().text);
    json_add_string(user, "tenant_id", tenant);
    json_add_string(user, "username", username);
    json_add_int(user, "role", role);
    json_add_string(user, "password_hash", hash);
    json_add_int(user, "created_at", now_ms());
    return store_add_user(user, error) ? g_steal_pointer(&user) : NULL;
}

static bool read_role(const Principal *caller, const cJSON *fields, int *role, GError **error)
{
    int above_member = *role - ROLE_MEMBER;

    if (!json_read_choice(fields, "role", ROLE_NAMES + ROLE_MEMBER, &above_member, error))
        return false;
    *role = ROLE_MEMBER + above_member;
    if (*role == ROLE_OPERATOR && !str_equal(caller->tenant, OPERATOR_TENANT))
        return FAIL(error, ERROR_FORBIDDEN, "only the tenant '" OPERATOR_TENANT "' has operators");
    return *role <= (int)caller->role ||
           FAIL(error, ERROR_FORBIDDEN, "only an operator may make an operator");
}

static bool name_is_free(const char *tenant, const char *username, GError **error)
{
    g_autoptr(cJSON) users = store_list_users(tenant, error);
    const cJSON *user = NULL;

    cJSON_ArrayForEach (user, users)
        if (g_ascii_strcasecmp(json_string(user, "username"), username) == 0)
            return FAIL(error, ERROR_CONFLICT, "a user named '%s' exists", username);
    return users && (cJSON_GetArraySize(users) < MAX_USERS_PER_TENANT ||
                     FAIL(error, ERROR_QUOTA, "a tenant may have %d users", MAX_USERS_PER_TENANT));
}

cJSON *user_create(const Principal *caller, const cJSON *fields, const char *password_hash, GError **error)
{
    const char *username = NULL;
    int role = ROLE_MEMBER;

    if (!json_check_keys(fields, (const char *[]){"username", "role", "password", NULL}, error) ||
        !json_require_string(fields, "username", MAX_USERNAME_BYTES, &username, error) ||
        !read_role(caller, fields, &role, error))
        return NULL;
    if (!g_regex_match_simple("^[A-Za-z0-9._@+-]+$", username, G_REGEX_DOLLAR_ENDONLY, 0))
        return FAIL_NULL(error, ERROR_INVALID, "'username' takes letters, digits and ._@+-");
    return name_is_free(caller->tenant, username, error)
               ? add_user(caller->tenant, username, role, password_hash, error)
               : NULL;
}

static cJSON *find_subordinate(const Principal *caller, const char *id, GError **error)
{
    g_autoptr(cJSON) user = store_find_user(caller->tenant, id, error);

    if (user && json_int(user, "role") > caller->role)
        return FAIL_NULL(error, ERROR_FORBIDDEN, "only an operator may change an operator");
    if (user && str_equal(id, caller->user_id))
        return FAIL_NULL(
            error, ERROR_CONFLICT,
            "you cannot change or delete yourself here; POST /v1/auth/password changes your password");
    return g_steal_pointer(&user);
}

static bool may_lose_role(const cJSON *user, GError **error)
{
    return !str_equal(json_string(user, "tenant_id"), OPERATOR_TENANT) ||
           !str_equal(json_string(user, "username"), FIRST_USERNAME) ||
           FAIL(error, ERROR_CONFLICT,
                "'" FIRST_USERNAME "' is always an operator, so that there is a way in");
}

static bool save(const cJSON *user, int role, const char *hash, GError **error)
{
    const char *tenant = json_string(user, "tenant_id");
    const char *id = json_string(user, "id");
    bool same_password = str_equal(hash, json_string(user, "password_hash"));
    g_autoptr(Txn) txn = txn_begin(error);

    if (!txn || !store_update_user(tenant, id, role, hash, error) ||
        (!same_password && !store_delete_logins(tenant, id, 0, error)) ||
        (role < json_int(user, "role") && !store_delete_user_tokens(tenant, id, error)) ||
        !txn_commit(txn, error))
        return false;
    auth_recheck(tenant);
    return true;
}

bool user_set_password(const cJSON *user, const char *password_hash, GError **error)
{
    return save(user, (int)json_int(user, "role"), password_hash, error);
}

cJSON *user_update(const Principal *caller, const char *id, const cJSON *fields, const char *password_hash,
                   GError **error)
{
    g_autoptr(cJSON) user = find_subordinate(caller, id, error);
    int role = (int)json_int(user, "role");

    if (!user || !json_check_keys(fields, (const char *[]){"role", "password", NULL}, error) ||
        !read_role(caller, fields, &role, error) || (role != ROLE_OPERATOR && !may_lose_role(user, error)) ||
        !save(user, role, password_hash ? password_hash : json_string(user, "password_hash"), error))
        return NULL;
    return store_find_user(caller->tenant, id, error);
}

bool user_delete(const Principal *caller, const char *id, GError **error)
{
    g_autoptr(cJSON) user = find_subordinate(caller, id, error);

    if (!user || !may_lose_role(user, error) || !store_delete_user(caller->tenant, id, error))
        return false;
    auth_recheck(caller->tenant);
    return true;
}

static bool users_start(GError **error)
{
    g_autoptr(cJSON) first = user_first(NULL);

    if (!first)
        first = add_user(OPERATOR_TENANT, FIRST_USERNAME, ROLE_OPERATOR, NULL, error);
    return first != NULL;
}

const Module USERS_MODULE = {.start = users_start};
