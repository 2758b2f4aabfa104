/* Takes the stored database of each released schema through every later migration. */
#include "store/sql.h"

#include "scratch.h"

#define OLD_TABLES                                                                                           \
    "SELECT t.name, (SELECT group_concat('\"' || name || '\"') FROM pragma_table_info(t.name, 'old')) AS "   \
    "columns"                                                                                                \
    " FROM old.sqlite_schema t WHERE type = 'table'"

static void load(const char *script, const char *path)
{
    sqlite3 *connection = NULL;

    assert_int_equal(sqlite3_open(path, &connection), SQLITE_OK);
    assert_int_equal(sqlite3_exec(connection, script, NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(connection);
}

static char *rows_of(const char *sql)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(cJSON) rows = sql_all(&error, g_intern_string(sql));

    if (!rows)
        fail_msg("%s: %s", sql, error->message);
    return json_print(rows);
}

static void assert_rows(const char *sql, const char *expected)
{
    g_autofree char *rows = rows_of(sql);

    if (!str_equal(rows, expected))
        fail_msg("%s gives %s, not %s", sql, rows, expected);
}

static char *open_for_schema(const char *path)
{
    g_autoptr(GError) error = NULL;

    if (!store_open(path, &error))
        fail_msg("%s", error->message);
    return rows_of("SELECT name, sql FROM sqlite_schema ORDER BY name");
}

/* A migration that is meant to change old rows needs its exception here. */
static void assert_old_rows_kept(void)
{
    g_autoptr(cJSON) tables = sql_all(NULL, OLD_TABLES);
    const cJSON *table = NULL;

    assert_true(cJSON_GetArraySize(tables) >= 30);
    cJSON_ArrayForEach (table, tables) {
        const char *name = json_string(table, "name");
        const char *columns = json_string(table, "columns");
        g_autofree char *any = g_strdup_printf("SELECT 1 AS found FROM old.%s LIMIT 1", name);
        g_autofree char *lost = g_strdup_printf("SELECT %s FROM old.%s EXCEPT SELECT %s FROM main.%s",
                                                columns, name, columns, name);

        assert_rows(any, "[{\"found\":1}]");
        assert_rows(lost, "[]");
    }
}

static void test_each_released_schema_migrates_whole(void **state)
{
    const char *folder = g_getenv("SCHEMA_FIXTURES");
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    g_autofree char *fresh = open_for_schema("fresh.db");
    int count = 0;

    store_close();
    for (const char *name; (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_autofree char *script = NULL;

        if (!g_str_has_suffix(name, ".sql"))
            continue;
        assert_true(g_file_get_contents(path, &script, NULL, NULL));
        load(script, name);
        load(script, "old.db");

        /* This also fails if a released migration was edited. */
        g_autofree char *migrated = open_for_schema(name);
        assert_string_equal(migrated, fresh);
        assert_rows("PRAGMA integrity_check", "[{\"integrity_check\":\"ok\"}]");
        assert_rows("PRAGMA foreign_key_check", "[]");
        assert_true(sql_script("ATTACH 'old.db' AS old", NULL));
        assert_old_rows_kept();
        store_close();
        assert_int_equal(unlink("old.db"), 0);
        count++;
    }
    assert_true(count > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {scratch_test(test_each_released_schema_migrates_whole)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
