#include "runtime/walk.h"

#include "runtime/unlock.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>

/* Below this depth a folder is closed while we are in its child, and found again through "..". */
#define MAX_OPEN_LEVELS 48

typedef struct {
    int fd;
    char *name;
    struct stat status;
    GSList *subfolders; /* names, still to visit */
} Level;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(DIR, closedir)

int folder_open(int parent, const char *name)
{
    return unlock_open(parent, name, O_DIRECTORY);
}

static void level_free(void *data)
{
    Level *level = data;

    fd_clear(&level->fd);
    g_slist_free_full(level->subfolders, g_free);
    g_free(level->name);
    g_free(level);
}

static bool visit(VisitFn *callback, void *data, int folder, const char *name, const struct stat *status,
                  GError **error)
{
    g_auto(Unlocked) searchable = unlock(callback ? folder : -1, S_IXUSR);

    return !callback || callback(data, folder, name, status, error);
}

/* Visits the files at once and notes the folders. */
static bool read_level(Level *level, const Visitor *visitor, void *data, GError **error)
{
    g_auto(Unlocked) searchable = unlock(level->fd, S_IXUSR);
    autoclose int fd = fcntl(level->fd, F_DUPFD_CLOEXEC, 0);
    g_autoptr(DIR) listing = fd < 0 ? NULL : fdopendir(fd);

    if (!listing)
        return FAIL_ERRNO(error, "read '%s'", level->name);
    fd_steal(&fd);
    for (;;) {
        struct stat status;

        errno = 0;
        const struct dirent *entry = readdir(listing);
        if (!entry)
            return errno == 0 || FAIL_ERRNO(error, "read '%s'", level->name);
        if (str_equal(entry->d_name, ".") || str_equal(entry->d_name, ".."))
            continue;
        if (fstatat(level->fd, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) < 0) {
            if (errno != ENOENT)
                return FAIL_ERRNO(error, "look at '%s'", entry->d_name);
        } else if (S_ISDIR(status.st_mode)) {
            level->subfolders = g_slist_prepend(level->subfolders, g_strdup(entry->d_name));
        } else if (!visit(visitor->on_file, data, level->fd, entry->d_name, &status, error)) {
            return false;
        }
    }
}

/* NULL with errno set. */
static Level *push_level(GPtrArray *path, int parent, const char *name)
{
    autoclose int fd = folder_open(parent, name);
    struct stat status;

    if (fd < 0 || fstat(fd, &status) < 0)
        return NULL;

    Level *level = g_new(Level, 1);
    *level = (Level){.fd = fd_steal(&fd), .name = g_strdup(name), .status = status};
    g_ptr_array_add(path, level);
    return level;
}

static bool descend(GPtrArray *path, const Visitor *visitor, void *data, GError **error)
{
    Level *parent = path->pdata[path->len - 1];
    g_autofree char *name = parent->subfolders->data;

    parent->subfolders = g_slist_delete_link(parent->subfolders, parent->subfolders);

    Level *child = push_level(path, parent->fd, name);
    if (!child)
        return errno == ENOENT || errno == ENOTDIR || FAIL_ERRNO(error, "open '%s'", name);
    if (!visit(visitor->on_enter, data, parent->fd, name, &child->status, error))
        return false;
    if (path->len > MAX_OPEN_LEVELS)
        fd_clear(&parent->fd);
    return read_level(child, visitor, data, error);
}

static bool ascend(GPtrArray *path, const Visitor *visitor, void *data, GError **error)
{
    Level *child = path->pdata[path->len - 1];
    Level *parent = path->pdata[path->len - 2];

    if (parent->fd < 0) {
        struct stat status;

        parent->fd = folder_open(child->fd, "..");
        if (parent->fd < 0 || fstat(parent->fd, &status) < 0)
            return FAIL_ERRNO(error, "leave '%s'", child->name);
        /* Climbing on from a folder that was moved up would lead out of the tree. */
        if (status.st_ino != parent->status.st_ino || status.st_dev != parent->status.st_dev)
            return FAIL(error, ERROR_CONFLICT, "'%s' was moved while it was being read", child->name);
    }
    fd_clear(&child->fd);
    if (!visit(visitor->on_leave, data, parent->fd, child->name, &child->status, error))
        return false;
    g_ptr_array_set_size(path, (int)path->len - 1);
    return true;
}

bool walk_tree(int top, const Visitor *visitor, void *data, GError **error)
{
    g_autoptr(GPtrArray) path = g_ptr_array_new_with_free_func(level_free);
    Level *first = push_level(path, top, ".");

    if (!first)
        return FAIL_ERRNO(error, "open a folder");
    if (!read_level(first, visitor, data, error))
        return false;
    while (path->len > 1 || first->subfolders) {
        const Level *last = path->pdata[path->len - 1];

        if (!(last->subfolders ? descend : ascend)(path, visitor, data, error))
            return false;
    }
    return true;
}
