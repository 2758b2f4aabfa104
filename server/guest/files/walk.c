#include "guest/files/walk.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>

static const char *const GENERATED[] = {"node_modules", ".git", "dist", ".vite", NULL};

/* A folder has two items in its parent: "a" for itself and "a/" for its contents. Sorting them as they are
 * puts "a.txt" between the two, where it belongs. */
typedef struct {
    DIR *dir;
    GPtrArray *items;
    unsigned next;
    size_t path_length;
} Level;

struct Walk {
    WalkOptions options;
    GPtrArray *levels;
    GString *path;
    size_t prefix_length;
    WalkEntry entry;
};

static void level_free(void *data)
{
    Level *level = data;

    closedir(level->dir);
    g_ptr_array_unref(level->items);
    g_free(level);
}

static int compare_items(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static bool is_left_out(const Walk *walk, const char *name)
{
    return str_equal(name, ".") || str_equal(name, "..") || g_str_has_prefix(name, PATH_STAGING_PREFIX) ||
           (!walk->options.all && str_index(GENERATED, name) >= 0);
}

/* Fails with errno set. */
static bool enter(Walk *walk, int parent_fd, const char *name)
{
    autoclose int fd = openat(parent_fd, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *dir = fd < 0 ? NULL : fdopendir(fd);
    if (!dir)
        return false;
    fd_steal(&fd);

    Level *level = g_new(Level, 1);
    *level =
        (Level){.dir = dir, .items = g_ptr_array_new_with_free_func(g_free), .path_length = walk->path->len};
    g_ptr_array_add(walk->levels, level);

    bool descend = (int)walk->levels->len != walk->options.depth;
    for (const struct dirent *found; errno = 0, (found = readdir(dir));) {
        if (is_left_out(walk, found->d_name))
            continue;
        g_ptr_array_add(level->items, g_strdup(found->d_name));
        if (descend && (found->d_type == DT_DIR || found->d_type == DT_UNKNOWN))
            g_ptr_array_add(level->items, g_strconcat(found->d_name, "/", NULL));
    }
    if (errno)
        return false;
    g_ptr_array_sort(level->items, compare_items);
    return true;
}

Walk *walk_new(const Place *folder, WalkOptions options, GError **error)
{
    g_autofree char *full = place_resolve(folder, true, error);
    if (!full)
        return NULL;

    g_autoptr(Walk) walk = g_new(Walk, 1);
    *walk = (Walk){.options = options,
                   .levels = g_ptr_array_new_with_free_func(level_free),
                   .path = g_string_new(folder->path)};
    if (*folder->path)
        g_string_append_c(walk->path, '/');
    walk->prefix_length = walk->path->len;
    if (!enter(walk, AT_FDCWD, full)) {
        error_set_errno(error, "path '%s'", folder->path);
        return NULL;
    }
    return g_steal_pointer(&walk);
}

void walk_free(Walk *walk)
{
    g_ptr_array_unref(walk->levels);
    g_string_free(walk->path, true);
    g_free(walk);
}

/* The tree may change under the walk: what has gone, or is no longer a folder, is passed over. */
static bool tolerate_errno(const Walk *walk, GError **error)
{
    if (errno == ENOENT || errno == ENOTDIR || errno == ELOOP || (errno == EACCES && !walk->options.strict))
        return true;
    return FAIL_ERRNO(error, "read '%s'", walk->path->str);
}

bool walk_next(Walk *walk, const WalkEntry **entry, GError **error)
{
    *entry = NULL;
    while (walk->levels->len) {
        Level *level = walk->levels->pdata[walk->levels->len - 1];

        if (level->next == level->items->len) {
            g_ptr_array_remove_index(walk->levels, walk->levels->len - 1);
            continue;
        }
        char *name = level->items->pdata[level->next++];
        char *slash = strchr(name, '/');
        WalkEntry *found = &walk->entry;

        g_string_append(g_string_truncate(walk->path, level->path_length), name);
        *found = (WalkEntry){.path = walk->path->str,
                             .inner = walk->path->str + walk->prefix_length,
                             .name = name,
                             .dir_fd = dirfd(level->dir)};
        if (walk->options.leaves_out &&
            walk->options.leaves_out(walk->options.data, found->inner, slash != NULL))
            continue;
        if (slash && walk->levels->len == WALK_MAX_DEPTH)
            return FAIL(error, ERROR_INVALID, "folders are nested more than %d deep", WALK_MAX_DEPTH);
        if (slash) {
            *slash = '\0'; /* or a link would be followed */
            if (!enter(walk, found->dir_fd, name) && !tolerate_errno(walk, error))
                return false;
        } else if (fstatat(found->dir_fd, name, &found->info, AT_SYMLINK_NOFOLLOW) < 0) {
            if (!tolerate_errno(walk, error))
                return false;
        } else if (walk->options.all || S_ISREG(found->info.st_mode) || S_ISDIR(found->info.st_mode)) {
            *entry = found;
            break;
        }
    }
    return true;
}

int walk_open(const WalkEntry *entry)
{
    return openat(entry->dir_fd, entry->name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
}
