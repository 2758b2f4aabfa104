#include "store/copy.h"

#include <fcntl.h>
#include <sqlite3.h>
#include <stdio.h>

#define BUSY_TIMEOUT_MS 30000

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3, sqlite3_close)

static bool copy_pages(const char *from, const char *to, GError **error)
{
    g_autoptr(sqlite3) source = NULL;
    g_autoptr(sqlite3) copy = NULL;
    int result = sqlite3_open_v2(from, &source, SQLITE_OPEN_READWRITE, NULL);

    if (result == SQLITE_OK)
        result = sqlite3_open(to, &copy);
    if (result == SQLITE_OK) {
        sqlite3_busy_timeout(source, BUSY_TIMEOUT_MS);

        sqlite3_backup *backup = sqlite3_backup_init(copy, "main", source, "main");
        /* In one step, which is one read transaction: smaller ones would start over after each write. */
        result = backup ? sqlite3_backup_step(backup, -1) : sqlite3_errcode(copy);
        sqlite3_backup_finish(backup);
    }
    return result == SQLITE_DONE || FAIL(error, ERROR_INTERNAL, "copy %s: %s", from, sqlite3_errstr(result));
}

bool store_copy(const char *from, const char *to, GError **error)
{
    g_autofree char *partial = g_strconcat(to, ".partial", NULL);
    autoclose int fd = open(partial, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);

    if (fd < 0)
        return FAIL_ERRNO(error, "create %s", partial);
    if (copy_pages(from, partial, error) &&
        ((fsync(fd) == 0 && rename(partial, to) == 0) || FAIL_ERRNO(error, "write %s", to)))
        return true;
    unlink(partial);
    return false;
}

static int add_name(void *names, int count, char **values, char **columns)
{
    g_hash_table_add(names, g_strdup(values[0]));
    return SQLITE_OK;
}

GHashTable *store_kept_volumes(const char *path, GError **error)
{
    static const char KEPT[] =
        "SELECT id FROM sandboxes WHERE tenant_id NOT NULL AND replaces IS NULL"
        " AND (keep_workspace OR state NOT IN ('creating', 'deleting'))"
        " AND id NOT IN (SELECT id FROM releases WHERE status != 'ready')"
        " UNION ALL SELECT 'snap-' || id FROM snapshots WHERE status = 'ready'"
        " UNION ALL SELECT 'data-' || id FROM apps WHERE data_mb NOT NULL AND NOT deleting";
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(sqlite3) connection = NULL;

    if (sqlite3_open_v2(path, &connection, SQLITE_OPEN_READWRITE, NULL) != SQLITE_OK ||
        sqlite3_busy_timeout(connection, BUSY_TIMEOUT_MS) != SQLITE_OK ||
        sqlite3_exec(connection, KEPT, add_name, names, NULL) != SQLITE_OK)
        return FAIL_NULL(error, ERROR_INTERNAL, "read %s: %s", path, sqlite3_errmsg(connection));
    return g_steal_pointer(&names);
}
