#include "guest/seed.h"

#include "guest/config.h"
#include "guest/files/tree.h"
#include "lib/work.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#define SKELETON_DIR "/opt/sandbox-skel"
#define TEMPLATES_DIR "/opt/templates"

typedef struct {
    const char *home;
    const char *app_dir;
    char *template_dir; /* or NULL */
    char *staging;
    char *marker;
} Seed;

static bool is_directory(const char *path)
{
    struct stat info;

    return lstat(path, &info) == 0 && S_ISDIR(info.st_mode);
}

/* Times are kept because build caches go by them. */
static bool copy_file(const char *from, const char *to, const struct stat *info)
{
    autoclose int source = open(from, O_RDONLY | O_CLOEXEC);
    autoclose int target = source < 0 ? -1 : open(to, O_WRONLY | O_CREAT | O_CLOEXEC, info->st_mode & 0777);

    for (off_t offset = 0; target >= 0 && offset < info->st_size;)
        if (sendfile(target, source, &offset, (size_t)(info->st_size - offset)) <= 0)
            return false;
    return target >= 0 && futimens(target, (struct timespec[]){info->st_atim, info->st_mtim}) == 0;
}

static bool copy_link(const char *from, const char *to)
{
    char target[PATH_MAX] = {0};

    return readlink(from, target, sizeof target - 1) > 0 && symlink(target, to) == 0;
}

typedef bool EntryFn(const Seed *seed, const char *from, const char *to, GError **error);

static bool for_each_entry(const Seed *seed, const char *from, const char *to, EntryFn *visit, GError **error)
{
    g_autoptr(GDir) dir = g_dir_open(from, 0, error);

    for (const char *name; dir && (name = g_dir_read_name(dir));) {
        g_autofree char *source = g_build_filename(from, name, NULL);
        g_autofree char *target = g_build_filename(to, name, NULL);

        if (!visit(seed, source, target, error))
            return false;
    }
    return dir != NULL;
}

static bool copy_tree(const Seed *seed, const char *from, const char *to, GError **error)
{
    struct stat info;
    bool ok = lstat(from, &info) == 0;

    if (ok && S_ISREG(info.st_mode))
        ok = copy_file(from, to, &info);
    else if (ok && S_ISLNK(info.st_mode))
        ok = copy_link(from, to);
    else if (ok && S_ISDIR(info.st_mode))
        ok = mkdir(to, (info.st_mode & 0777) | S_IRWXU) == 0;
    if (!ok)
        return FAIL_ERRNO(error, "copy %s", from);
    return !S_ISDIR(info.st_mode) || for_each_entry(seed, from, to, copy_tree, error);
}

static bool place(const Seed *seed, const char *from, const char *to, GError **error)
{
    bool ok = copy_tree(seed, from, seed->staging, error) &&
              (rename(seed->staging, to) == 0 || FAIL_ERRNO(error, "create %s", to));

    if (!ok)
        tree_remove(seed->staging);
    return ok;
}

static bool add_if_missing(const Seed *seed, const char *from, const char *to, GError **error)
{
    struct stat info;

    if (lstat(to, &info) != 0)
        return place(seed, from, to, error);
    return !S_ISDIR(info.st_mode) || !is_directory(from) ||
           for_each_entry(seed, from, to, add_if_missing, error);
}

/* Removing it fails if it holds anything, or if it is a folder mounted from the host. */
static bool vacate(const char *dir)
{
    return rmdir(dir) == 0 || errno == ENOENT;
}

static bool fill_home(const Seed *seed, GError **error)
{
    tree_remove(seed->staging);
    if (is_directory(SKELETON_DIR) && !add_if_missing(seed, SKELETON_DIR, seed->home, error))
        return false;
    if (seed->template_dir && is_directory(seed->template_dir) && vacate(seed->app_dir) &&
        !place(seed, seed->template_dir, seed->app_dir, error))
        return false;

    autoclose int marker = open(seed->marker, O_WRONLY | O_CREAT | O_CLOEXEC, 0644);
    return marker >= 0 || FAIL_ERRNO(error, "create %s", seed->marker);
}

static bool seed_run(void *job, GError **error)
{
    const Seed *seed = job;

    if (fill_home(seed, error))
        return true;
    mkdir(seed->app_dir, 0755);
    return false;
}

static void seed_free(void *job)
{
    Seed *seed = job;

    g_free(seed->template_dir);
    g_free(seed->staging);
    g_free(seed->marker);
    g_free(seed);
}

Call *seed_start(const char *template, DoneFn *done, void *data)
{
    Seed *seed = g_new(Seed, 1);

    *seed = (Seed){
        .home = config_home(),
        .app_dir = config_app_dir(),
        .template_dir = str_empty(template) ? NULL : g_build_filename(TEMPLATES_DIR, template, NULL),
        .staging = g_build_filename(config_state_dir(), "seeding", NULL),
        .marker = g_build_filename(config_state_dir(), "seeded", NULL),
    };
    if (access(seed->marker, F_OK) != 0)
        return work_start(WORK_BULK, seed_run, seed, seed_free, done, data);
    seed_free(seed);
    return call_later(NULL, done, data);
}
