#include "guest/files/stage.h"

#include "guest/files/content.h"
#include "guest/files/edits.h"
#include "guest/files/tree.h"
#include "lib/id.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

static char *staging_folder;

void write_options_clear(WriteOptions *options)
{
    g_clear_pointer(&options->if_match, g_free);
    g_clear_pointer(&options->if_none_match, g_free);
}

void stage_use_folder(const char *folder)
{
    if (!staging_folder)
        staging_folder = g_strdup(folder);
}

static void *remove_leftovers(void *unused)
{
    tree_remove(staging_folder);
    return NULL;
}

void stage_sweep(void)
{
    static GOnce once = G_ONCE_INIT;

    g_once(&once, remove_leftovers, NULL);
}

static char *nearest_folder(const char *path)
{
    char *folder = g_strdup(path);

    while (!g_file_test(folder, G_FILE_TEST_IS_DIR)) {
        g_autofree char *missing = folder;

        folder = g_path_get_dirname(missing);
    }
    return folder;
}

static char *choose_path(const char *destination)
{
    g_autofree char *folder = nearest_folder(destination);
    g_autofree char *name = g_strconcat(PATH_STAGING_PREFIX, id_new().text, NULL);
    g_autofree char *hidden = g_build_filename(staging_folder, name, NULL);
    g_autofree char *beside = g_build_filename(folder, name, NULL);

    stage_sweep();
    /* Neither name exists, and rename compares the mounts before it looks. Device numbers would not tell two
     * bind mounts apart. */
    bool same_mount = tree_make_parents(hidden) && rename(hidden, beside) < 0 && errno == ENOENT;
    return same_mount ? g_steal_pointer(&hidden) : g_steal_pointer(&beside);
}

Stage *stage_new(const char *destination, bool is_folder, GError **error)
{
    g_autoptr(Stage) stage = g_new(Stage, 1);

    *stage = (Stage){.path = choose_path(destination), .fd = -1};
    if (!is_folder)
        stage->fd = open(stage->path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (is_folder ? mkdir(stage->path, 0755) < 0 : stage->fd < 0) {
        error_set_errno(error, "write '%s'", destination);
        return NULL;
    }
    return g_steal_pointer(&stage);
}

void stage_free(Stage *stage)
{
    fd_clear(&stage->fd);
    if (stage->path)
        tree_remove(stage->path);
    g_free(stage->path);
    g_free(stage);
}

/* Also gives the mode for the new file. */
static bool check_destination(const char *full, const char *path, const WriteOptions *options, mode_t *mode,
                              GError **error)
{
    struct stat info;
    bool exists = lstat(full, &info) == 0;

    if (!exists && errno != ENOENT)
        return FAIL_ERRNO(error, "path '%s'", path);
    if (exists && !S_ISREG(info.st_mode))
        return FAIL(error, ERROR_INVALID, "path '%s' is not a regular file (its type is %s)", path,
                    path_type_name(info.st_mode));
    *mode = exists ? info.st_mode & ACCESSPERMS : 0644;
    if (options->mode >= 0)
        *mode = (mode_t)options->mode;

    g_autoptr(Content) current = NULL;
    if (exists && (options->if_match || options->if_none_match) &&
        !(current = content_open(full, path, error)))
        return false;

    const char *etag = current ? current->etag : NULL;
    if (options->if_match && !etag_matches(options->if_match, etag))
        return FAIL(error, ERROR_PRECONDITION, "If-Match: '%s' %s", path,
                    exists ? "has changed" : "does not exist");
    if (options->if_none_match && etag_matches(options->if_none_match, etag))
        return FAIL(error, ERROR_PRECONDITION, "If-None-Match: '%s' exists", path);
    return true;
}

GMutexLocker *stage_lock(void)
{
    static GMutex lock;

    return g_mutex_locker_new(&lock);
}

bool stage_check(const char *full, const char *path, const WriteOptions *options, GError **error)
{
    mode_t mode = 0;

    return check_destination(full, path, options, &mode, error);
}

cJSON *stage_commit(Stage *stage, const char *full, const char *path, const WriteOptions *options,
                    GError **error)
{
    g_autoptr(Content) content = content_open(stage->path, path, error);
    if (!content)
        return NULL;

    g_autoptr(GMutexLocker) locker = stage_lock();
    mode_t mode = 0;
    if (!check_destination(full, path, options, &mode, error))
        return NULL;
    if (fchmod(stage->fd, mode) < 0 || !tree_make_parents(full) || rename(stage->path, full) < 0) {
        error_set_errno(error, "write '%s'", path);
        return NULL;
    }
    g_clear_pointer(&stage->path, g_free);
    edits_note(full);

    cJSON *written = cJSON_CreateObject();
    path_add_to_json(written, path);
    json_add_int(written, "size", content->size);
    json_add_string(written, "etag", content->etag);
    return written;
}
