#include "backup/stage.h"

#include "runtime/btrfs.h"
#include "runtime/tree.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>

GPtrArray *folder_names(int folder, GError **error)
{
    struct dirent **entries = NULL;
    int count = scandirat(folder, ".", &entries, NULL, alphasort);

    if (count < 0) {
        error_set_errno(error, "list a folder");
        return NULL;
    }

    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    for (int i = 0; i < count; i++) {
        if (entries[i]->d_name[0] != '.' && !str_equal(entries[i]->d_name, "lost+found"))
            g_ptr_array_add(names, g_strdup(entries[i]->d_name));
        free(entries[i]);
    }
    free(entries);
    return names;
}

static bool remove_volume(int folder, const char *name, GError **error)
{
    autoclose int volume = folder_open(folder, name);

    return (btrfs_is_subvolume(volume) && btrfs_delete(folder, name, volume)) ||
           tree_delete(folder, name, error);
}

bool volume_is_wanted(GHashTable *kept, const char *name)
{
    return g_hash_table_contains(kept, name) ||
           !g_regex_match_simple("^(snap-|data-|starter-)?[0-9A-Z]{26}$", name, G_REGEX_RAW, 0);
}

bool volumes_prune(int folder, GHashTable *kept, GError **error)
{
    g_autoptr(GPtrArray) names = folder_names(folder, error);

    for (size_t i = 0; names && i < names->len; i++)
        if (!(kept && volume_is_wanted(kept, names->pdata[i])) &&
            !remove_volume(folder, names->pdata[i], error))
            return false;
    return names != NULL;
}

static bool remove_stage(int parent, GError **error)
{
    autoclose int folder = folder_open(parent, STAGE_NAME);

    if (btrfs_holds(folder))
        volumes_prune(folder, NULL, NULL);
    return tree_delete(parent, STAGE_NAME, error);
}

static bool make_stage(int parent, int *fd, GError **error)
{
    return remove_stage(parent, error) &&
           ((mkdirat(parent, STAGE_NAME, 0700) == 0 && (*fd = folder_open(parent, STAGE_NAME)) >= 0) ||
            FAIL_ERRNO(error, "make a folder to work in"));
}

bool stage_open(Stage *stage, const char *data_dir, GError **error)
{
    g_autofree char *volumes = g_build_filename(data_dir, "volumes", NULL);

    stage->data = open(data_dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (stage->data < 0 || (mkdir(volumes, 0700) < 0 && errno != EEXIST) ||
        (stage->volumes = open(volumes, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0)
        return FAIL_ERRNO(error, "open the data directory %s", data_dir);
    if (!btrfs_holds(stage->volumes) && faccessat(stage->data, "volumes.img", F_OK, 0) == 0)
        return FAIL(error, ERROR_UNAVAILABLE, "%s.img is not mounted; run install.sh again", volumes);
    if (flock(stage->volumes, LOCK_EX | LOCK_NB) < 0)
        return FAIL(error, ERROR_CONFLICT, "another backup or restore is running");
    return make_stage(stage->data, &stage->staged_data, error) &&
           make_stage(stage->volumes, &stage->staged_volumes, error);
}

void stage_close(Stage *stage)
{
    if (stage->staged_data >= 0)
        remove_stage(stage->data, NULL);
    if (stage->staged_volumes >= 0)
        remove_stage(stage->volumes, NULL);
    fd_clear(&stage->staged_data);
    fd_clear(&stage->staged_volumes);
    fd_clear(&stage->volumes);
    fd_clear(&stage->data);
}
