#include "runtime/tarball.h"

#include "runtime/tree.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/xattr.h>
#include <zlib.h>

#define BLOCK_BYTES (256 * KIB)
#define PAGE_BYTES 4096
/* What the archive itself may spend, beside data: a tar's headers are larger than an entry on disk. */
#define HEADER_BYTES_PER_ENTRY (16 * KIB)
#define SPARE_BYTES (4 * MIB)
/* Opening folders is the work that an entry's size does not bound. */
#define STEPS_PER_ENTRY 64
#define SPARE_STEPS 1000000

typedef struct {
    const Unpacking *rules;
    struct archive *reader;
    gzFile in;
    int top;
    char *block;
    char *folder_path; /* the last entry's folder, which most entries share */
    int folder;
    int64_t entries;
    int64_t steps;
    int64_t bytes;
    int64_t length;
    int64_t credit_bytes; /* how much more may be inflated before it must add to the tree */
} Reading;

static la_ssize_t on_input(struct archive *reader, void *data, const void **bytes)
{
    Reading *reading = data;
    int count = gzread(reading->in, reading->block, BLOCK_BYTES);
    int status = Z_OK;

    *bytes = reading->block;
    gzerror(reading->in, &status);
    reading->credit_bytes -= count;
    if (count < 0 || status != Z_OK)
        archive_set_error(reader, EINVAL, status == Z_BUF_ERROR ? "it is cut short" : "it is damaged");
    else if (reading->credit_bytes < 0)
        archive_set_error(reader, EINVAL, "it is padded with more than its files");
    else
        return count;
    return -1;
}

static bool fail_reading(const Reading *reading, GError **error)
{
    return FAIL(error, ERROR_INVALID, "not a whole tar.gz archive: %s",
                archive_error_string(reading->reader) ?: "it is damaged");
}

static bool fail_making(const char *path, GError **error)
{
    if (errno == EEXIST || errno == ENOTDIR || errno == ELOOP || errno == ENOENT || errno == EPERM)
        return FAIL(error, ERROR_INVALID,
                    "archive entry '%.200s' clashes with another, goes through a link or links to no file",
                    path);
    if (errno == ENAMETOOLONG)
        return FAIL(error, ERROR_INVALID, "archive entry '%.200s' has too long a name", path);
    return FAIL_ERRNO(error, "archive entry '%.200s'", path);
}

static bool spend(Reading *reading, int64_t bytes, GError **error)
{
    reading->bytes += bytes;
    reading->credit_bytes = MIN(reading->credit_bytes + bytes, (int64_t)SPARE_BYTES);
    return reading->bytes <= reading->rules->max_bytes ||
           FAIL(error, ERROR_TOO_LARGE, "the archive unpacks to more than its 'disk_mb', %d MiB",
                (int)(reading->rules->max_bytes / (int64_t)MIB));
}

static bool count_entry(Reading *reading, GError **error)
{
    if (++reading->entries > TARBALL_MAX_ENTRIES)
        return FAIL(error, ERROR_TOO_LARGE, "the archive has more than %d entries", TARBALL_MAX_ENTRIES);
    reading->credit_bytes += HEADER_BYTES_PER_ENTRY;
    return spend(reading, reading->rules->block_bytes, error);
}

/* The path below the top folder, without empty and "." names; "" for that folder itself. */
static char *inner_path(const char *name, GError **error)
{
    if (!name || strlen(name) >= PATH_MAX)
        return FAIL_NULL(error, ERROR_INVALID, "the archive has a name that is unreadable or too long");

    g_auto(GStrv) parts = g_strsplit(name, "/", -1);
    g_autoptr(GString) path = g_string_new(NULL);
    for (char **part = parts; *part; part++)
        if (**part && !str_equal(*part, "."))
            g_string_append_printf(path, "%s/", *part);
    if (*name == '/' || g_strv_contains((const char *const *)parts, "..") ||
        !g_str_has_prefix(path->str, TARBALL_TOP "/"))
        return FAIL_NULL(error, ERROR_INVALID, "archive entry '%.200s' is outside " TARBALL_TOP "/", name);
    g_string_truncate(path, path->len - 1);
    return g_strdup(path->str + MIN(path->len, strlen(TARBALL_TOP "/")));
}

static bool make_folder(Reading *reading, int parent, const char *name, const char *path, GError **error)
{
    if (mkdirat(parent, name, 0755) < 0)
        return errno == EEXIST || fail_making(path, error);
    if (fchownat(parent, name, reading->rules->uid, reading->rules->gid, AT_SYMLINK_NOFOLLOW) < 0)
        return fail_making(path, error);
    return count_entry(reading, error);
}

/* Name by name, so that no link is followed. Missing folders are made. */
static int open_folders(Reading *reading, const char *path, GError **error)
{
    g_auto(GStrv) names = g_strsplit(path, "/", -1);
    autoclose int folder = folder_open(reading->top, ".");

    for (char **name = names; folder >= 0 && *name; name++) {
        if (++reading->steps > reading->entries * STEPS_PER_ENTRY + SPARE_STEPS) {
            error_set(error, ERROR_TOO_LARGE, "the archive's folders are nested too deeply");
            return -1;
        }

        int next = folder_open(folder, *name);
        if (next < 0 && errno == ENOENT) {
            if (!make_folder(reading, folder, *name, path, error))
                return -1;
            next = folder_open(folder, *name);
        }
        if (next < 0) {
            fail_making(path, error);
            return -1;
        }
        close(folder);
        folder = next;
    }
    if (folder < 0)
        fail_making(path, error);
    return fd_steal(&folder);
}

static const char *last_name(const char *path)
{
    return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

static char *folder_of(const char *path)
{
    return g_strndup(path, (size_t)MAX(last_name(path) - path - 1, 0));
}

static bool enter_folder_of(Reading *reading, const char *path, GError **error)
{
    g_autofree char *folder_path = folder_of(path);

    if (str_equal(folder_path, reading->folder_path))
        return true;
    fd_clear(&reading->folder);
    str_set(&reading->folder_path, folder_path);
    reading->folder = open_folders(reading, folder_path, error);
    return reading->folder >= 0;
}

static bool make_file(Reading *reading, int64_t size, const char *path, GError **error)
{
    const void *bytes = NULL;
    size_t count = 0;
    la_int64_t offset = 0;
    la_int64_t end = 0;
    int result = 0;

    if (size < 0 || size > TARBALL_MAX_LENGTH - reading->length)
        return FAIL(error, ERROR_TOO_LARGE, "the archive's files are longer than 16 TiB");
    reading->length += size;

    autoclose int fd =
        openat(reading->folder, last_name(path), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return fail_making(path, error);
    while ((result = archive_read_data_block(reading->reader, &bytes, &count, &offset)) == ARCHIVE_OK) {
        if (offset < 0 || offset > size - (int64_t)count)
            return FAIL(error, ERROR_INVALID, "archive entry '%.200s' has data past its end", path);
        /* A few bytes between holes take a whole page. */
        if (!spend(reading, offset == end ? (int64_t)count : MAX((int64_t)count, PAGE_BYTES), error))
            return false;
        for (end = offset; end < offset + (int64_t)count;) {
            ssize_t written =
                pwrite(fd, (const char *)bytes + (end - offset), count - (size_t)(end - offset), end);

            if (written < 0)
                return fail_making(path, error);
            end += written;
        }
    }
    if (result != ARCHIVE_EOF)
        return fail_reading(reading, error);
    return end == size || ftruncate(fd, size) == 0 || fail_making(path, error);
}

static bool make_hard_link(Reading *reading, const char *name, const char *path, GError **error)
{
    g_autofree char *target = inner_path(name, error);
    g_autofree char *folder_path = target ? folder_of(target) : NULL;
    autoclose int folder = target ? open_folders(reading, folder_path, error) : -1;

    return folder >= 0 && (linkat(folder, last_name(target), reading->folder, last_name(path), 0) == 0 ||
                           fail_making(path, error));
}

static bool is_opaque(struct archive_entry *entry)
{
    const char *name = NULL;

    archive_entry_xattr_reset(entry);
    while (archive_entry_xattr_next(entry, &name, &(const void *){0}, &(size_t){0}) == ARCHIVE_OK)
        if (str_equal(name, TARBALL_OPAQUE))
            return true;
    return false;
}

static bool make_entry(Reading *reading, struct archive_entry *entry, const char *path, GError **error)
{
    switch (archive_entry_filetype(entry)) {
    case AE_IFREG:
        return make_file(reading, archive_entry_size(entry), path, error);
    case AE_IFDIR: {
        autoclose int folder = open_folders(reading, path, error);

        return folder >= 0 && (!is_opaque(entry) || fsetxattr(folder, TARBALL_OPAQUE, "y", 1, 0) == 0 ||
                               fail_making(path, error));
    }
    case AE_IFLNK: {
        const char *target = archive_entry_symlink(entry) ?: "";

        return spend(reading, (int64_t)strlen(target), error) &&
               (symlinkat(target, reading->folder, last_name(path)) == 0 || fail_making(path, error));
    }
    case AE_IFIFO:
        return mkfifoat(reading->folder, last_name(path), 0600) == 0 || fail_making(path, error);
    default:
        if (archive_entry_filetype(entry) == AE_IFCHR && archive_entry_rdev(entry) == 0)
            return mknodat(reading->folder, last_name(path), S_IFCHR, 0) == 0 || fail_making(path, error);
        return FAIL(error, ERROR_INVALID, "archive entry '%.200s' is not a file, folder, link or FIFO", path);
    }
}

static bool set_owner(const Reading *reading, struct archive_entry *entry, const char *path)
{
    const Unpacking *rules = reading->rules;
    uint64_t uid = (uint64_t)archive_entry_uid(entry);
    uint64_t gid = (uint64_t)archive_entry_gid(entry);
    bool travels = g_str_has_prefix(path, TARBALL_ROOTS) && uid < MAPPED_IDS && gid < MAPPED_IDS;

    return fchownat(reading->folder, last_name(path), travels ? rules->root_uid + (uid_t)uid : rules->uid,
                    travels ? rules->root_gid + (gid_t)gid : rules->gid, AT_SYMLINK_NOFOLLOW) == 0;
}

/* The entry was just made, or opened as a folder, so only a symlink's own entry names a symlink. */
static bool set_attributes(const Reading *reading, struct archive_entry *entry, const char *path)
{
    const char *name = last_name(path);
    const struct timespec times[] = {
        {.tv_nsec = UTIME_OMIT},
        {.tv_sec = archive_entry_mtime(entry), .tv_nsec = archive_entry_mtime_nsec(entry)}};
    mode_t mode = archive_entry_perm(entry) & (ACCESSPERMS | S_ISVTX);

    return set_owner(reading, entry, path) &&
           (archive_entry_filetype(entry) == AE_IFLNK || fchmodat(reading->folder, name, mode, 0) == 0) &&
           utimensat(reading->folder, name, times, AT_SYMLINK_NOFOLLOW) == 0;
}

static bool read_entry(Reading *reading, struct archive_entry *entry, GError **error)
{
    g_autofree char *path = inner_path(archive_entry_pathname(entry), error);

    if (!path || !count_entry(reading, error))
        return false;
    if (!*path)
        return archive_entry_filetype(entry) == AE_IFDIR ||
               FAIL(error, ERROR_INVALID, "the archive's " TARBALL_TOP " is not a folder");
    if (!enter_folder_of(reading, path, error))
        return false;
    if (archive_entry_hardlink(entry))
        return make_hard_link(reading, archive_entry_hardlink(entry), path, error);
    return make_entry(reading, entry, path, error) &&
           (set_attributes(reading, entry, path) || fail_making(path, error));
}

/* *entry is NULL at the end. A warning is about metadata, such as a name that is not UTF-8. */
static bool next_entry(Reading *reading, struct archive_entry **entry, GError **error)
{
    int result = archive_read_next_header(reading->reader, entry);

    if (result == ARCHIVE_EOF)
        *entry = NULL;
    return result == ARCHIVE_EOF || result == ARCHIVE_OK || result == ARCHIVE_WARN ||
           fail_reading(reading, error);
}

static char *read_label(Reading *reading, GError **error)
{
    struct archive_entry *entry = NULL;

    if (!next_entry(reading, &entry, error))
        return NULL;
    if (!entry || !str_equal(archive_entry_pathname(entry), TARBALL_LABEL) ||
        archive_entry_size(entry) > (int64_t)TARBALL_MAX_LABEL_BYTES)
        return FAIL_NULL(error, ERROR_INVALID,
                         "not a snapshot's archive, which begins with a small " TARBALL_LABEL);

    g_autofree char *label = g_malloc0(TARBALL_MAX_LABEL_BYTES + 1);
    return archive_read_data(reading->reader, label, TARBALL_MAX_LABEL_BYTES) >= 0 ||
                   fail_reading(reading, error)
               ? g_steal_pointer(&label)
               : NULL;
}

static bool read_tree(Reading *reading, GError **error)
{
    struct archive_entry *entry = NULL;
    const void *unused = NULL;
    la_ssize_t count = 0;

    do {
        if (!next_entry(reading, &entry, error) || (entry && !read_entry(reading, entry, error)))
            return false;
    } while (entry);
    /* libarchive takes an end between two entries for the proper one, which is two blocks of zeros. */
    if (archive_filter_bytes(reading->reader, 0) == archive_read_header_position(reading->reader))
        return FAIL(error, ERROR_INVALID, "not a whole tar.gz archive: it is cut short");
    /* The checksum comes last. */
    do
        count = on_input(reading->reader, reading, &unused);
    while (count > 0);
    return count == 0 || fail_reading(reading, error);
}

char *tarball_read(int in, int top, const Unpacking *unpacking, GError **error)
{
    int own = lseek(in, 0, SEEK_SET) < 0 ? -1 : fcntl(in, F_DUPFD_CLOEXEC, 0);

    if (own < 0) {
        error_set_errno(error, "read the archive");
        return NULL;
    }

    g_autofree char *block = g_malloc(BLOCK_BYTES);
    g_autofree char *label = NULL;
    Reading reading = {.rules = unpacking,
                       .reader = archive_read_new(),
                       .in = gzdopen(own, "rb"),
                       .top = top,
                       .block = block,
                       .credit_bytes = SPARE_BYTES,
                       .folder = -1};

    archive_read_support_format_tar(reading.reader);
    if (archive_read_open(reading.reader, &reading, NULL, on_input, NULL) == ARCHIVE_OK)
        label = read_label(&reading, error);
    else
        fail_reading(&reading, error);

    bool ok = label && read_tree(&reading, error);
    archive_read_free(reading.reader);
    gzclose(reading.in);
    fd_clear(&reading.folder);
    g_free(reading.folder_path);
    return ok ? g_steal_pointer(&label) : NULL;
}
