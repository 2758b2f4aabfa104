#include "backup/backup.h"

#include "backup/format.h"
#include "backup/reader.h"
#include "backup/stage.h"
#include "runtime/unlock.h"
#include "runtime/walk.h"
#include "store/copy.h"
#include "store/store.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>

static bool require_empty(const Stage *stage, const char *data_dir, GError **error)
{
    g_autoptr(GPtrArray) volumes = folder_names(stage->volumes, error);

    if (!volumes)
        return false;
    return (!volumes->len && faccessat(stage->data, DATABASE_PATH, F_OK, 0) < 0) ||
           FAIL(error, ERROR_CONFLICT,
                "%s already holds an installation, which is untouched; restore into an empty one", data_dir);
}

/* Migrates it, or finds that a newer release wrote it, and drops the volumes that it does not know. */
static bool adopt_database(const Stage *stage, const char *data_dir, GError **error)
{
    g_autofree char *path = g_build_filename(data_dir, STAGE_NAME, DATABASE_PATH, NULL);

    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return FAIL(error, ERROR_INVALID, "the backup holds no database");
    if (!store_open(path, error))
        return false;
    store_close();

    g_autoptr(GHashTable) kept = store_kept_volumes(path, error);
    return kept && volumes_prune(stage->staged_volumes, kept, error);
}

/* A folder that is there already stays, as a container may have it mounted. */
static bool move_all(int from, int to, const char *except, GError **error) // NOLINT(misc-no-recursion)
{
    g_autoptr(GPtrArray) names = folder_names(from, error);

    for (size_t i = 0; names && i < names->len; i++) {
        const char *name = names->pdata[i];
        autoclose int source = folder_open(from, name);
        autoclose int target = folder_open(to, name);
        g_auto(Unlocked) movable = unlock(source, S_IWUSR);

        if (str_equal(name, except))
            continue;
        if (source >= 0 && target >= 0) {
            if (!move_all(source, target, NULL, error))
                return false;
        } else if (renameat(from, name, to, name) < 0) {
            return FAIL_ERRNO(error, "move '%s' into place", name);
        }
    }
    return names != NULL;
}

static bool flush(const Stage *stage, GError **error)
{
    return (syncfs(stage->volumes) == 0 && syncfs(stage->data) == 0) ||
           FAIL_ERRNO(error, "write to the disk");
}

bool backup_restore(const char *data_dir, int fd, GError **error)
{
    g_autofree char *db_path = g_build_filename(data_dir, "db", NULL);
    g_auto(Stage) stage = STAGE_INIT;

    if (g_mkdir_with_parents(data_dir, 0711) < 0 || g_mkdir_with_parents(db_path, 0700) < 0)
        return FAIL_ERRNO(error, "create %s", db_path);
    if (!stage_open(&stage, data_dir, error) || !require_empty(&stage, data_dir, error))
        return false;

    /* The lock that a server takes. */
    autoclose int db = folder_open(stage.data, "db");
    if (db < 0 || flock(db, LOCK_EX | LOCK_NB) < 0)
        return FAIL_ERRNO(error, "lock %s (is sandboxd running?)", db_path);

    /* The database goes last: with it, the installation exists. */
    return reader_unpack(fd, stage.staged_data, stage.staged_volumes, error) &&
           adopt_database(&stage, data_dir, error) && flush(&stage, error) &&
           move_all(stage.staged_volumes, stage.volumes, NULL, error) &&
           move_all(stage.staged_data, stage.data, "db", error) && flush(&stage, error) &&
           move_all(stage.staged_data, stage.data, NULL, error) && flush(&stage, error);
}
