#include "store/users.h"

#include "store/sql.h"

bool store_add_user(const cJSON *row, GError **error)
{
    return sql_run(error,
                   "INSERT INTO users VALUES (?1 ->> 'id', ?1 ->> 'tenant_id', ?1 ->> 'username',"
                   " ?1 ->> 'role', ?1 ->> 'password_hash', ?1 ->> 'created_at')",
                   SQL_JSON(row));
}

bool store_update_user(const char *tenant, const char *id, int role, const char *password_hash,
                       GError **error)
{
    return sql_run(error, "UPDATE users SET role = ?, password_hash = ? WHERE tenant_id = ? AND id = ?",
                   SQL_INT(role), SQL_TEXT(password_hash), SQL_TEXT(tenant), SQL_TEXT(id));
}

bool store_delete_user(const char *tenant, const char *id, GError **error)
{
    return sql_run(error, "DELETE FROM users WHERE tenant_id = ? AND id = ?", SQL_TEXT(tenant), SQL_TEXT(id));
}

cJSON *store_find_user(const char *tenant, const char *id, GError **error)
{
    return sql_one(error, "user", "SELECT * FROM users WHERE tenant_id = ? AND id = ?", SQL_TEXT(tenant),
                   SQL_TEXT(id));
}

cJSON *store_find_user_named(const char *tenant, const char *username, GError **error)
{
    return sql_one(error, "user", "SELECT * FROM users WHERE tenant_id = ? AND username = ?",
                   SQL_TEXT(tenant), SQL_TEXT(username));
}

cJSON *store_list_users(const char *tenant, GError **error)
{
    return sql_all(error, "SELECT * FROM users WHERE tenant_id = ? ORDER BY username", SQL_TEXT(tenant));
}
