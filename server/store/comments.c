#include "store/comments.h"

#include "store/sql.h"

#define SELECT_COMMENTS                                                                                      \
    "SELECT id, path, line, end_line, quote, body, author, task_id, created_at FROM comments"                \
    " WHERE tenant_id = ? AND sandbox_id = ?"

bool store_save_comment(const char *tenant, const char *sandbox_id, const cJSON *comment, GError **error)
{
    return sql_run(
        error,
        "INSERT INTO comments VALUES (NULL, ?3 ->> 'id', ?1, ?2, ?3 ->> 'task_id', ?3 ->> 'created_at',"
        " ?3 ->> 'path', ?3 ->> 'line', ?3 ->> 'end_line', ?3 ->> 'author', ?3 ->> 'quote',"
        " ?3 ->> 'body') ON CONFLICT DO UPDATE SET body = excluded.body, task_id = excluded.task_id",
        SQL_TEXT(tenant), SQL_TEXT(sandbox_id), SQL_JSON(comment));
}

cJSON *store_find_comment(const char *tenant, const char *sandbox_id, const char *id, GError **error)
{
    return sql_one(error, "comment", SELECT_COMMENTS " AND id = upper(?)", SQL_TEXT(tenant),
                   SQL_TEXT(sandbox_id), SQL_TEXT(id));
}

cJSON *store_list_comments(const char *tenant, const char *sandbox_id, bool sent, GError **error)
{
    return sql_all(error, SELECT_COMMENTS " AND (task_id IS NOT NULL) = ? ORDER BY path, line, number",
                   SQL_TEXT(tenant), SQL_TEXT(sandbox_id), SQL_INT(sent));
}

bool store_delete_comment(const char *tenant, const char *id, GError **error)
{
    return sql_run(error, "DELETE FROM comments WHERE tenant_id = ? AND id = ?", SQL_TEXT(tenant),
                   SQL_TEXT(id));
}

bool store_trim_comments(const char *tenant, const char *sandbox_id, int keep, GError **error)
{
    return sql_run(error,
                   "DELETE FROM comments WHERE number IN (SELECT number FROM comments WHERE tenant_id = ?"
                   " AND sandbox_id = ? AND task_id IS NOT NULL ORDER BY number DESC LIMIT -1 OFFSET ?)",
                   SQL_TEXT(tenant), SQL_TEXT(sandbox_id), SQL_INT(keep));
}
