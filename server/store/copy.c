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
