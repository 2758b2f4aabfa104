#include "store/sql.h"

#include <string.h>

struct Txn {
    bool committed;
};

sqlite3 *database;

static GHashTable *statements; /* by the address of their text */

static bool sql_fail(GError **error)
{
    int code = sqlite3_extended_errcode(database);
    bool duplicate = code == SQLITE_CONSTRAINT_UNIQUE || code == SQLITE_CONSTRAINT_PRIMARYKEY;

    return FAIL(error,
                duplicate             ? ERROR_CONFLICT
                : code == SQLITE_FULL ? ERROR_NO_SPACE
                                      : ERROR_INTERNAL,
                "database: %s", sqlite3_errmsg(database));
}

bool sql_script(const char *sql, GError **error)
{
    return sqlite3_exec(database, sql, NULL, NULL, NULL) == SQLITE_OK || sql_fail(error);
}

static void statement_free(void *statement)
{
    sqlite3_finalize(statement);
}

void sql_forget_statements(void)
{
    g_clear_pointer(&statements, g_hash_table_unref);
}

static sqlite3_stmt *prepare(const char *sql)
{
    if (!statements)
        statements = g_hash_table_new_full(NULL, NULL, NULL, statement_free);

    sqlite3_stmt *statement = g_hash_table_lookup(statements, sql);
    if (!statement &&
        sqlite3_prepare_v3(database, sql, -1, SQLITE_PREPARE_PERSISTENT, &statement, NULL) == SQLITE_OK)
        g_hash_table_insert(statements, (void *)sql, statement);
    return statement;
}

static void bind_arguments(sqlite3_stmt *statement, const SqlArg *argument)
{
    int count = 0;

    for (; argument->type != SQL_ARG_END; argument++) {
        count++;
        if (argument->type == SQL_ARG_TEXT)
            sqlite3_bind_text(statement, count, argument->text, -1, SQLITE_STATIC);
        else if (argument->type == SQL_ARG_INT)
            sqlite3_bind_int64(statement, count, argument->integer);
        else if (argument->type == SQL_ARG_REAL)
            sqlite3_bind_double(statement, count, argument->real);
        else if (argument->json)
            sqlite3_bind_text(statement, count, json_print(argument->json), -1, g_free);
    }
    g_assert(count == sqlite3_bind_parameter_count(statement));
}

static void add_column(cJSON *row, sqlite3_stmt *statement, int column)
{
    const char *name = sqlite3_column_name(statement, column);
    int type = sqlite3_column_type(statement, column);
    bool is_json = g_str_has_suffix(name, "_json");

    if (type == SQLITE_NULL)
        return;
    if (is_json || g_str_has_suffix(name, "_bool")) {
        g_autofree char *key = g_strndup(name, strlen(name) - strlen("_json"));

        json_add(row, key,
                 is_json ? cJSON_Parse((const char *)sqlite3_column_text(statement, column))
                         : cJSON_CreateBool(sqlite3_column_int(statement, column)));
    } else if (type == SQLITE_TEXT) {
        json_add_string(row, name, (const char *)sqlite3_column_text(statement, column));
    } else {
        json_add_number(row, name, sqlite3_column_double(statement, column));
    }
}

bool sql_execute(const char *sql, const SqlArg *arguments, cJSON *rows, GError **error)
{
    sqlite3_stmt *statement = prepare(sql);
    int result = 0;

    if (!statement)
        return sql_fail(error);
    bind_arguments(statement, arguments);
    while ((result = sqlite3_step(statement)) == SQLITE_ROW) {
        if (!rows)
            continue;

        cJSON *row = cJSON_CreateObject();
        for (int column = 0; column < sqlite3_column_count(statement); column++)
            add_column(row, statement, column);
        json_add(rows, NULL, row);
    }

    bool ok = result == SQLITE_DONE || sql_fail(error);
    sqlite3_reset(statement);
    sqlite3_clear_bindings(statement);
    return ok;
}

cJSON *sql_select_all(const char *sql, const SqlArg *arguments, GError **error)
{
    g_autoptr(cJSON) rows = cJSON_CreateArray();

    return sql_execute(sql, arguments, rows, error) ? g_steal_pointer(&rows) : NULL;
}

cJSON *sql_select_one(const char *what, const char *sql, const SqlArg *arguments, GError **error)
{
    g_autoptr(cJSON) rows = sql_select_all(sql, arguments, error);

    if (!rows)
        return NULL;
    if (!rows->child)
        return FAIL_NULL(error, ERROR_NOT_FOUND, "%s not found", what);
    return cJSON_DetachItemFromArray(rows, 0);
}

int sql_changes(void)
{
    return sqlite3_changes(database);
}

Txn *txn_begin(GError **error)
{
    return sql_run(error, "SAVEPOINT txn") ? g_new0(Txn, 1) : NULL;
}

bool txn_commit(Txn *txn, GError **error)
{
    txn->committed = sql_run(error, "RELEASE txn");
    return txn->committed;
}

void txn_free(Txn *txn)
{
    /* After some errors SQLite has rolled back already, and this fails harmlessly. */
    if (!txn->committed)
        sql_script("ROLLBACK TO txn; RELEASE txn", NULL);
    g_free(txn);
}
