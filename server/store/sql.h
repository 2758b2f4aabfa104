/* How this folder runs SQL. `sql` must live as long as the process, as its statement is kept.
 *
 *   sql_run(error, "UPDATE t SET n = ? WHERE tenant_id = ? AND id = ?", SQL_INT(n), SQL_TEXT(tenant),
 * SQL_TEXT(id))
 *
 * A row is a JSON object by column name, without its NULL columns. A column whose name ends in _json is
 * parsed, and one whose name ends in _bool becomes true or false; both lose the suffix. A broken unique
 * constraint is ERROR_CONFLICT, and a full disk ERROR_NO_SPACE. */
#pragma once

#include "store/store.h"

#include <sqlite3.h>

typedef struct {
    enum {
        SQL_ARG_END,
        SQL_ARG_TEXT,
        SQL_ARG_INT,
        SQL_ARG_REAL,
        SQL_ARG_JSON
    } type;
    union {
        const char *text;
        int64_t integer;
        double real;
        const cJSON *json;
    };
} SqlArg;

/* A NULL pointer binds NULL. */
#define SQL_TEXT(value) ((SqlArg){SQL_ARG_TEXT, {.text = (value)}})
#define SQL_JSON(value) ((SqlArg){SQL_ARG_JSON, {.json = (value)}})
#define SQL_INT(value) ((SqlArg){SQL_ARG_INT, {.integer = (value)}})
#define SQL_REAL(value) ((SqlArg){SQL_ARG_REAL, {.real = (value)}})
/* Two arguments: the tenant and the id in an app's row. */
#define OF_APP(app) SQL_TEXT(json_string(app, "tenant_id")), SQL_TEXT(json_string(app, "id"))
#define SQL_ARGS(...) ((const SqlArg[]){__VA_ARGS__ __VA_OPT__(, ){0}})

#define sql_run(error, sql, ...) sql_execute(sql, SQL_ARGS(__VA_ARGS__), NULL, error)
/* Every row, as an array. */
#define sql_all(error, sql, ...) sql_select_all(sql, SQL_ARGS(__VA_ARGS__), error)
/* The first row; without one, ERROR_NOT_FOUND "<what> not found". */
#define sql_one(error, what, sql, ...) sql_select_one(what, sql, SQL_ARGS(__VA_ARGS__), error)

/* The rows that the last statement changed. */
int sql_changes(void);

bool sql_execute(const char *sql, const SqlArg *arguments, cJSON *rows, GError **error);
cJSON *sql_select_all(const char *sql, const SqlArg *arguments, GError **error);
cJSON *sql_select_one(const char *what, const char *sql, const SqlArg *arguments, GError **error);

/* For store.c and migrate.c. */
extern sqlite3 *database;
bool sql_script(const char *sql, GError **error);
void sql_forget_statements(void);
bool store_migrate(GError **error);
