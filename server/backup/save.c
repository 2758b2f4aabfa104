#include "backup/backup.h"

#include "backup/stage.h"
#include "backup/writer.h"
#include "runtime/btrfs.h"
#include "runtime/walk.h"
#include "store/copy.h"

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

static bool snapshot_volumes(const Stage *stage, GHashTable *kept, GError **error)
{
    g_autoptr(GPtrArray) names =
        volumes_prune(stage->staged_volumes, NULL, error) ? folder_names(stage->volumes, error) : NULL;

    for (size_t i = 0; names && i < names->len; i++) {
        const char *name = names->pdata[i];
        autoclose int volume = folder_open(stage->volumes, name);

        if (volume_is_wanted(kept, name) && btrfs_is_subvolume(volume) &&
            !btrfs_create(stage->staged_volumes, name, volume) && exists(stage->volumes, name))
            return FAIL_ERRNO(error, "take a snapshot of the volume %s", name);
    }
    return names != NULL;
}

/* These cannot have a snapshot, and are read in place. `written` gains those that were still there
 * afterwards. */
static bool add_plain_volumes(Writer *writer, const Stage *stage, GHashTable *kept, GHashTable *written,
                              GError **error)
{
    g_autoptr(GPtrArray) names = folder_names(stage->volumes, error);

    for (size_t i = 0; names && i < names->len; i++) {
        const char *name = names->pdata[i];
        g_autofree char *path = g_build_filename(VOLUMES_FOLDER, name, NULL);
        autoclose int volume = folder_open(stage->volumes, name);

        if (volume < 0 || btrfs_is_subvolume(volume) || !volume_is_wanted(kept, name) ||
            g_hash_table_contains(written, name))
            continue;
        if (!writer_add(writer, path, stage->volumes, name, error))
            return false;
        if (exists(stage->volumes, name))
            g_hash_table_add(written, g_strdup(name));
    }
    return names != NULL;
}

/* Whether a volume was deleted before it could be saved. One that the server still counts on was never here.
 */
static bool missed_any(const Stage *stage, GHashTable *kept, GHashTable *written, GHashTable *kept_now)
{
    GHashTableIter names;

    g_hash_table_iter_init(&names, kept);
    for (void *name; g_hash_table_iter_next(&names, &name, NULL);)
        if (!exists(stage->staged_volumes, name) && !g_hash_table_contains(written, name) &&
            !g_hash_table_contains(kept_now, name))
            return true;
    return false;
}

/* Stages a copy of the database, and stages or writes each volume that it keeps. The database goes first, so
 * that no snapshot is older than what it says of it. If a volume is deleted meanwhile, perhaps for one that
 * takes its place, all is staged again; a restore drops what only an earlier round needed. */
static bool capture(Writer *writer, const Stage *stage, const char *data_dir, GError **error)
{
    g_autofree char *database = g_build_filename(data_dir, DATABASE_PATH, NULL);
    g_autofree char *copy = g_build_filename(data_dir, STAGE_NAME, DATABASE_COPY, NULL);
    g_autoptr(GHashTable) written = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (int round = 0; round < MAX_ROUNDS; round++) {
        g_autoptr(GPtrArray) before = folder_names(stage->volumes, error);
        g_autoptr(GHashTable) kept =
            before && store_copy(database, copy, error) ? store_kept_volumes(copy, error) : NULL;

        if (!kept || !snapshot_volumes(stage, kept, error) ||
            !add_plain_volumes(writer, stage, kept, written, error))
            return false;

        g_autoptr(GHashTable) kept_now = store_kept_volumes(database, error);
        /* On a cluster no volume is here. */
        if (!kept_now || !before->len || !missed_any(stage, kept, written, kept_now))
            return kept_now != NULL;
    }
    return FAIL(error, ERROR_CONFLICT, "sandboxes are being deleted too fast to be backed up; try again");
}

typedef bool WantedFn(int folder, const char *name);

static bool is_saved(int folder, const char *name)
{
    return str_index(NOT_SAVED, name) < 0;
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

    if (!stage_open(&stage, installation->data_dir, error))
        return false;

    const char *key = exists(stage.data, KEY_PATH) ? NULL : installation->secrets_key;
    if (!key && !exists(stage.data, KEY_PATH))
        return FAIL(error, ERROR_NOT_FOUND,
                    "there is no " KEY_PATH
                    " and no SANDBOXD_SECRETS_KEY, without which the database is of no use");

    g_autoptr(Writer) writer = writer_new(fd, error);
    return writer && add_settings(writer, installation->settings_file, error) &&
           capture(writer, &stage, installation->data_dir, error) &&
           writer_add(writer, DATA_FOLDER "/" DATABASE_PATH, stage.staged_data, DATABASE_COPY, error) &&
           (!key || writer_add_text(writer, DATA_FOLDER "/" KEY_PATH, key, error)) &&
           add_all(writer, DATA_FOLDER, stage.data, is_saved, error) &&
           add_all(writer, VOLUMES_FOLDER, stage.staged_volumes, exists, error) &&
           writer_finish(writer, error);
}
