#include "backup/reader.h"

#include "backup/format.h"
#include "runtime/btrfs.h"
#include "runtime/tree.h"
#include "runtime/unlock.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/xattr.h>

#define BLOCK_BYTES (256 * KIB)

typedef struct {
    Archive *archive;
    Digest *checksum;
    int data_folder;
    int volumes_folder;
} Reader;

static bool damaged(const Reader *reader, GError **error)
{
    return FAIL(error, ERROR_INVALID, "the backup is damaged or cut short: %s",
                archive_error_string(reader->archive) ?: "its checksum is missing or wrong");
}

static int enter_folder(int parent, const char *name, bool is_volume)
{
    int fd = folder_open(parent, name);

    if (fd >= 0 || errno != ENOENT)
        return fd;
    if (is_volume && btrfs_holds(parent) ? !btrfs_create(parent, name, -1) : mkdirat(parent, name, 0700) < 0)
        return -1;
    return folder_open(parent, name);
}

/* Opens the folder that a path is or, with `name`, lies in. It makes what is missing and follows no link. */
static int open_path(const Reader *reader, const char *path, char **name)
{
    g_auto(GStrv) parts = g_strsplit(path, "/", -1);
    unsigned count = g_strv_length(parts);
    bool in_volumes = str_equal(parts[0], VOLUMES_FOLDER);

    count -= count && !*parts[count - 1];
    errno = EINVAL;
    if (count < 2 || (!in_volumes && !str_equal(parts[0], DATA_FOLDER)) ||
        g_strv_contains((const char *const *)parts, ".."))
        return -1;
    if (name)
        *name = g_strdup(parts[--count]);

    autoclose int fd = folder_open(in_volumes ? reader->volumes_folder : reader->data_folder, ".");
    for (unsigned i = 1; i < count && fd >= 0; i++) {
        autoclose int parent = fd;

        fd = enter_folder(parent, parts[i], in_volumes && i == 1);
    }
    return fd_steal(&fd);
}

static bool is_copy(Entry *entry)
{
    const char *name = NULL;
    const void *value = NULL;
    size_t size = 0;

    archive_entry_xattr_reset(entry);
    while (archive_entry_xattr_next(entry, &name, &value, &size) == ARCHIVE_OK)
        if (str_equal(name, COPY_MARK))
            return true;
    return false;
}

/* The owner goes first, since changing it clears the set-id bits and capabilities. Another user than root
 * keeps the files. */
static bool set_status(Entry *entry, int folder, const char *name, int fd)
{
    struct timespec time = {archive_entry_mtime(entry), archive_entry_mtime_nsec(entry)};
    bool is_root = geteuid() == 0;
    const char *key = NULL;
    const void *value = NULL;
    size_t size = 0;

    if ((is_root && fchownat(folder, name, (uid_t)archive_entry_uid(entry), (gid_t)archive_entry_gid(entry),
                             AT_SYMLINK_NOFOLLOW) < 0) ||
        utimensat(folder, name, (struct timespec[]){time, time}, AT_SYMLINK_NOFOLLOW) < 0 ||
        (archive_entry_filetype(entry) != AE_IFLNK &&
         fchmodat(folder, name, archive_entry_perm(entry), 0) < 0))
        return false;
    archive_entry_xattr_reset(entry);
    while (fd >= 0 && archive_entry_xattr_next(entry, &key, &value, &size) == ARCHIVE_OK)
        if (!str_equal(key, COPY_MARK) && fsetxattr(fd, key, value, size, 0) < 0 && errno != ENOTSUP &&
            is_root)
            return false;
    return true;
}

/* Takes the entry's content into the checksum and, unless `fd` is -1, into that file. */
static bool read_content(const Reader *reader, Entry *entry, int fd, GError **error)
{
    const void *bytes = NULL;
    size_t length = 0;
    la_int64_t at = 0;
    int result = 0;

    while ((result = archive_read_data_block(reader->archive, &bytes, &length, &at)) == ARCHIVE_OK) {
        EVP_DigestUpdate(reader->checksum, bytes, length);
        for (size_t done = 0; fd >= 0 && done < length;) {
            ssize_t written = pwrite(fd, (const char *)bytes + done, length - done, at + (off_t)done);

            if (written < 0)
                return false;
            done += (size_t)written;
        }
    }
    return result == ARCHIVE_EOF ? fd < 0 || ftruncate(fd, archive_entry_size(entry)) == 0
                                 : damaged(reader, error);
}

static bool copy_earlier(int folder, const char *name, int to)
{
    autoclose int from = unlock_open(folder, name, O_NONBLOCK);
    struct stat status;

    return from >= 0 && fstat(from, &status) == 0 && file_copy_data(from, to, status.st_size);
}

/* False with errno set, or with `error`. */
static bool restore_entry(const Reader *reader, Entry *entry, GError **error)
{
    const char *earlier = archive_entry_hardlink(entry);
    mode_t type = earlier ? AE_IFREG : archive_entry_filetype(entry);
    g_autofree char *name = NULL;
    g_autofree char *earlier_name = NULL;
    autoclose int folder = open_path(reader, archive_entry_pathname(entry), type == AE_IFDIR ? NULL : &name);
    autoclose int earlier_folder = earlier && folder >= 0 ? open_path(reader, earlier, &earlier_name) : -1;

    if (folder < 0 || (earlier && earlier_folder < 0))
        return false;
    if (type == AE_IFDIR)
        return set_status(entry, folder, ".", folder);
    if (earlier && !is_copy(entry)) {
        g_auto(Unlocked) searchable = unlock(earlier_folder, S_IXUSR);

        return linkat(earlier_folder, earlier_name, folder, name, 0) == 0;
    }
    if (type == AE_IFLNK)
        return symlinkat(archive_entry_symlink(entry) ?: "", folder, name) == 0 &&
               set_status(entry, folder, name, -1);
    if (type != AE_IFREG)
        return mknodat(folder, name, (type == AE_IFCHR ? S_IFCHR : S_IFIFO) | 0600, 0) == 0 &&
               set_status(entry, folder, name, -1);

    autoclose int fd = openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    return fd >= 0 &&
           (earlier ? copy_earlier(earlier_folder, earlier_name, fd)
                    : read_content(reader, entry, fd, error)) &&
           set_status(entry, folder, name, fd);
}

static bool next_entry(const Reader *reader, Entry **entry)
{
    int result = archive_read_next_header(reader->archive, entry);

    return (result == ARCHIVE_OK || result == ARCHIVE_WARN) && archive_entry_pathname(*entry);
}

static bool content_is(const Reader *reader, const char *expected)
{
    char text[64] = {0};

    return archive_read_data(reader->archive, text, sizeof text - 1) > 0 && str_equal(text, expected);
}

static bool read_entries(const Reader *reader, int fd, GError **error)
{
    Entry *entry = NULL;

    if (archive_read_open_fd(reader->archive, fd, BLOCK_BYTES) != ARCHIVE_OK || !next_entry(reader, &entry) ||
        !str_equal(archive_entry_pathname(entry), FORMAT_ENTRY))
        return FAIL(error, ERROR_INVALID, "this is not a backup that `sandboxd backup` made");
    if (!content_is(reader, FORMAT_NUMBER))
        return FAIL(error, ERROR_INVALID, "a newer sandboxd made this backup; restore it with that release");
    digest_add_header(reader->checksum, entry);
    EVP_DigestUpdate(reader->checksum, FORMAT_NUMBER, strlen(FORMAT_NUMBER));

    while (next_entry(reader, &entry)) {
        const char *path = archive_entry_pathname(entry);

        if (str_equal(path, CHECKSUM_ENTRY)) {
            g_autofree char *checksum = digest_finish(reader->checksum);

            return content_is(reader, checksum) || damaged(reader, error);
        }
        digest_add_header(reader->checksum, entry);
        if (str_equal(path, SETTINGS_ENTRY) ? read_content(reader, entry, -1, error)
                                            : restore_entry(reader, entry, error))
            continue;
        if (!*error) {
            int number = errno;
            g_autofree char *printable = g_strescape(path, NULL);

            errno = number;
            error_set_errno(error, "restore '%s'", printable);
        }
        return false;
    }
    return damaged(reader, error);
}

bool reader_unpack(int fd, int data_folder, int volumes_folder, GError **error)
{
    g_autoptr(Digest) checksum = digest_new();
    Reader reader = {archive_read_new(), checksum, data_folder, volumes_folder};

    archive_read_support_filter_zstd(reader.archive);
    archive_read_support_format_tar(reader.archive);

    bool read = read_entries(&reader, fd, error);
    archive_read_free(reader.archive);
    return read;
}
