#include "backup/backup.h"

#include "backup/stage.h"
#include "backup/writer.h"
#include "runtime/btrfs.h"
#include "runtime/walk.h"
#include "store/copy.h"

#include <errno.h>
#include <fcntl.h>

#define DATABASE_COPY "sandboxd.db"
#define MAX_ROUNDS 20

/* What else the data directory holds is saved, so that a new kind of file is never forgotten. */
static const char *const NOT_SAVED[] = {"backups", "db",      "guest",       "run",
                                        "upgrade", "volumes", "volumes.img", NULL};

static bool exists(int folder, const char *name)
{
    return faccessat(folder, name, F_OK, AT_SYMLINK_NOFOLLOW) == 0;
}

static bool snapshot_volumes(const Stage *stage, GError **error)
{
    g_autoptr(GPtrArray) names = folder_names(stage->volumes, error);

    for (size_t i = 0; names && i < names->len; i++) {
        const char *name = names->pdata[i];
        autoclose int volume = folder_open(stage->volumes, name);

        if (btrfs_is_subvolume(volume) && !exists(stage->staged_volumes, name) &&
            !btrfs_create(stage->staged_volumes, name, volume) && errno != ENOENT)
            return FAIL_ERRNO(error, "take a snapshot of the volume %s", name);
    }
    return names != NULL;
}

/* The database goes first, so that no file is older than what it says of it. If a volume was deleted before
 * its snapshot was taken, the copy may still name it, and is made again. */
static bool freeze(const Stage *stage, const char *data_dir, GError **error)
{
    g_autofree char *database = g_build_filename(data_dir, DATABASE_PATH, NULL);
    g_autofree char *copy = g_build_filename(data_dir, STAGE_NAME, DATABASE_COPY, NULL);

    for (int round = 0; round < MAX_ROUNDS; round++) {
        g_autoptr(GPtrArray) before = folder_names(stage->volumes, error);
        bool missed = false;

        if (!before || !store_copy(database, copy, error) || !snapshot_volumes(stage, error))
            return false;
        for (size_t i = 0; i < before->len; i++)
            missed |=
                !exists(stage->staged_volumes, before->pdata[i]) && !exists(stage->volumes, before->pdata[i]);
        if (!missed)
            return true;
    }
    return FAIL(error, ERROR_CONFLICT, "sandboxes are being deleted too fast to be backed up; try again");
}

typedef bool WantedFn(int folder, const char *name);

static bool is_saved(int folder, const char *name)
{
    return str_index(NOT_SAVED, name) < 0;
}

/* These cannot have a snapshot, and are read in place. */
static bool is_plain(int folder, const char *name)
{
    autoclose int volume = folder_open(folder, name);

    return volume >= 0 && !btrfs_is_subvolume(volume);
}

static bool add_all(Writer *writer, const char *prefix, int folder, WantedFn *wanted, GError **error)
{
    g_autoptr(GPtrArray) names = folder_names(folder, error);

    for (size_t i = 0; names && i < names->len; i++) {
        const char *name = names->pdata[i];
        g_autofree char *path = g_build_filename(prefix, name, NULL);

        if (wanted(folder, name) && !writer_add(writer, path, folder, name, error))
            return false;
    }
    return names != NULL;
}

static bool add_settings(Writer *writer, const char *file, GError **error)
{
    g_autofree char *text = NULL;

    return !file || (g_file_get_contents(file, &text, NULL, error) &&
                     writer_add_text(writer, SETTINGS_ENTRY, text, error));
}

bool backup_save(const Installation *installation, int fd, GError **error)
{
    g_auto(Stage) stage = STAGE_INIT;

    if (!stage_open(&stage, installation->data_dir, error) || !freeze(&stage, installation->data_dir, error))
        return false;

    const char *key = exists(stage.data, KEY_PATH) ? NULL : installation->secrets_key;
    if (!key && !exists(stage.data, KEY_PATH))
        return FAIL(error, ERROR_NOT_FOUND,
                    "there is no " KEY_PATH
                    " and no SANDBOXD_SECRETS_KEY, without which the database is of no use");

    g_autoptr(Writer) writer = writer_new(fd, error);
    return writer && add_settings(writer, installation->settings_file, error) &&
           writer_add(writer, DATA_FOLDER "/" DATABASE_PATH, stage.staged_data, DATABASE_COPY, error) &&
           (!key || writer_add_text(writer, DATA_FOLDER "/" KEY_PATH, key, error)) &&
           add_all(writer, DATA_FOLDER, stage.data, is_saved, error) &&
           add_all(writer, VOLUMES_FOLDER, stage.staged_volumes, exists, error) &&
           add_all(writer, VOLUMES_FOLDER, stage.volumes, is_plain, error) && writer_finish(writer, error);
}
