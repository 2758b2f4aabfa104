#include "runtime/tree.h"

#include "lib/wire.h"
#include "runtime/unlock.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/fs.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>
#include <sys/xattr.h>

#define BLOCK_BYTES 512
/* On a folder of a writable root that hides the image's. */
#define OPAQUE_ATTRIBUTE "trusted.overlay.opaque"

typedef struct {
    int folder; /* in the copy, matching the one being read */
    int scratch;
} Copy;

typedef struct {
    uid_t uid;
    gid_t gid;
    int depth;
    bool in_system_folder;
} Owner;

bool file_copy_data(int from, int to, off_t size)
{
    if (size == 0 || ioctl(to, FICLONE, from) == 0)
        return true;
    for (off_t at = 0; at < size;) {
        if ((at = lseek(from, at, SEEK_DATA)) < 0) {
            if (errno != ENXIO)
                return false;
            break; /* only a hole is left */
        }

        off_t end = lseek(from, at, SEEK_HOLE);
        if (end < 0 || lseek(to, at, SEEK_SET) < 0)
            return false;

        ssize_t sent = sendfile(to, from, &at, (size_t)(end - at));
        if (sent < 0)
            return false;
        if (sent == 0)
            break; /* it has shrunk */
    }
    return ftruncate(to, size) == 0;
}

/* The mode goes last: a change of owner clears the set-id bits, and the mode may lock us out. */
static bool copy_attributes(int folder, const char *name, const struct stat *status)
{
    const struct timespec times[] = {status->st_atim, status->st_mtim};

    return fchownat(folder, name, status->st_uid, status->st_gid, AT_SYMLINK_NOFOLLOW) == 0 &&
           utimensat(folder, name, times, AT_SYMLINK_NOFOLLOW) == 0 &&
           (S_ISLNK(status->st_mode) || fchmodat(folder, name, status->st_mode & ALLPERMS, 0) == 0);
}

static bool copy_regular(int from_folder, int to_folder, const char *name)
{
    /* It may have been swapped for a link or a FIFO since it was listed. */
    autoclose int from = unlock_open(from_folder, name, O_NONBLOCK);
    struct stat status;

    if (from < 0 || fstat(from, &status) < 0)
        return false;

    autoclose int to = openat(to_folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    return to >= 0 && (!S_ISREG(status.st_mode) || file_copy_data(from, to, status.st_size));
}

static bool copy_link(int from_folder, int to_folder, const char *name)
{
    char target[PATH_MAX + 1] = {0};

    return readlinkat(from_folder, name, target, PATH_MAX) >= 0 && symlinkat(target, to_folder, name) == 0;
}

static bool on_copy_file(void *data, int folder, const char *name, const struct stat *status, GError **error)
{
    const Copy *copy = data;
    bool shared = status->st_nlink > 1;
    bool made = false;
    char inode[48];

    /* The first copy of a file with several names is also linked into the scratch folder, by its inode. */
    g_snprintf(inode, sizeof inode, "%jx-%jx", (uintmax_t)status->st_dev, (uintmax_t)status->st_ino);
    if (shared && linkat(copy->scratch, inode, copy->folder, name, 0) == 0)
        return true;

    if (S_ISREG(status->st_mode))
        made = copy_regular(folder, copy->folder, name);
    else if (S_ISLNK(status->st_mode))
        made = copy_link(folder, copy->folder, name);
    else if (S_ISFIFO(status->st_mode))
        made = mkfifoat(copy->folder, name, 0600) == 0;
    else if (S_ISCHR(status->st_mode) && status->st_rdev == 0) /* no device: a file deleted from an image */
        made = mknodat(copy->folder, name, S_IFCHR, 0) == 0;
    else
        return true;

    if (!made && errno == ENOENT)
        return true;
    if (!made || !copy_attributes(copy->folder, name, status) ||
        (shared && linkat(copy->folder, name, copy->scratch, inode, 0) < 0 && errno != EEXIST))
        return FAIL_ERRNO(error, "copy '%s'", name);
    return true;
}

static bool move_to(Copy *copy, const char *name)
{
    int next = folder_open(copy->folder, name);

    if (next < 0)
        return false;
    close(copy->folder);
    copy->folder = next;
    return true;
}

static bool on_copy_enter(void *data, int folder, const char *name, const struct stat *status, GError **error)
{
    Copy *copy = data;
    autoclose int original = folder_open(folder, name);
    char opaque = 0;

    return (mkdirat(copy->folder, name, 0700) == 0 && move_to(copy, name) &&
            (fgetxattr(original, OPAQUE_ATTRIBUTE, &opaque, 1) != 1 ||
             fsetxattr(copy->folder, OPAQUE_ATTRIBUTE, &opaque, 1, 0) == 0)) ||
           FAIL_ERRNO(error, "copy '%s'", name);
}

static bool on_copy_leave(void *data, int folder, const char *name, const struct stat *status, GError **error)
{
    Copy *copy = data;

    return (move_to(copy, "..") && copy_attributes(copy->folder, name, status)) ||
           FAIL_ERRNO(error, "copy '%s'", name);
}

bool tree_copy(int from, int to, int scratch, GError **error)
{
    static const Visitor VISITOR = {on_copy_file, on_copy_enter, on_copy_leave};
    struct stat status;
    Copy copy = {.folder = fstat(from, &status) < 0 ? -1 : folder_open(to, "."), .scratch = scratch};

    if (copy.folder < 0)
        return FAIL_ERRNO(error, "copy a folder");

    bool copied = walk_tree(from, &VISITOR, &copy, error);
    close(copy.folder);
    return copied && (copy_attributes(to, ".", &status) || FAIL_ERRNO(error, "copy a folder"));
}

static bool on_measure(void *data, int folder, const char *name, const struct stat *status, GError **error)
{
    int64_t names = S_ISDIR(status->st_mode) ? 1 : MAX((int64_t)status->st_nlink, 1);

    *(int64_t *)data += status->st_blocks * BLOCK_BYTES / names;
    return true;
}

bool tree_measure(int top, int64_t *bytes, GError **error)
{
    *bytes = 0;
    return walk_tree(top, &(Visitor){.on_file = on_measure, .on_enter = on_measure}, bytes, error);
}

static bool on_set_owner(void *data, int folder, const char *name, const struct stat *status, GError **error)
{
    const Owner *owner = data;

    return owner->in_system_folder ||
           fchownat(folder, name, owner->uid, owner->gid, AT_SYMLINK_NOFOLLOW) == 0 || errno == ENOENT ||
           FAIL_ERRNO(error, "change the owner of '%s'", name);
}

static bool on_owner_enter(void *data, int folder, const char *name, const struct stat *status,
                           GError **error)
{
    Owner *owner = data;

    if (owner->depth++ == 0)
        owner->in_system_folder = str_equal(name, SYSTEM_FOLDER);
    return true;
}

static bool on_owner_leave(void *data, int folder, const char *name, const struct stat *status,
                           GError **error)
{
    Owner *owner = data;
    bool changed = on_set_owner(owner, folder, name, status, error);

    owner->in_system_folder &= --owner->depth > 0;
    return changed;
}

bool tree_set_owner(int top, uid_t uid, gid_t gid, GError **error)
{
    Owner owner = {.uid = uid, .gid = gid};

    return walk_tree(top, &(Visitor){on_set_owner, on_owner_enter, on_owner_leave}, &owner, error) &&
           on_set_owner(&owner, top, ".", NULL, error);
}

static bool on_delete(void *data, int folder, const char *name, const struct stat *status, GError **error)
{
    g_auto(Unlocked) writable = unlock(folder, S_IWUSR | S_IXUSR);

    return unlinkat(folder, name, S_ISDIR(status->st_mode) ? AT_REMOVEDIR : 0) == 0 || errno == ENOENT ||
           FAIL_ERRNO(error, "delete '%s'", name);
}

bool tree_delete(int parent, const char *name, GError **error)
{
    autoclose int top = folder_open(parent, name);

    if (top >= 0 && !walk_tree(top, &(Visitor){.on_file = on_delete, .on_leave = on_delete}, NULL, error))
        return false;
    return on_delete(NULL, parent, name, &(struct stat){.st_mode = top >= 0 ? S_IFDIR : S_IFREG}, error);
}
