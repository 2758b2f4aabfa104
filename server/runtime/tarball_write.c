#include "runtime/tarball.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/xattr.h>
#include <zlib.h>

#define BLOCK_BYTES (256 * KIB)
#define HOLE_STEP_BYTES (16 * MIB)
/* libarchive needs quadratic time for a file's map. Holes past this many are written as zeros. */
#define MAX_REGIONS 10000
#define ROOTS_PATH TARBALL_TOP "/" TARBALL_ROOTS

typedef struct archive_entry Header;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Header, archive_entry_free)

typedef struct {
    struct archive *writer;
    struct archive_entry_linkresolver *links;
    gzFile out;
    GString *path; /* of the folder being read, with a slash at its end */
    char *block;
    char *zeros;
    int64_t length;
    struct stat root; /* of the writable root being read */
    bool abandoned;
} Packing;

/* libarchive's own gzip filter would do, but its reader checks no CRC, so both directions use zlib. */
static la_ssize_t on_output(struct archive *writer, void *data, const void *bytes, size_t length)
{
    Packing *packing = data;

    if (!packing->abandoned && gzfwrite(bytes, 1, length, packing->out) == length)
        return (la_ssize_t)length;
    archive_set_error(writer, EPIPE, "its reader is gone");
    return -1;
}

static bool check(const Packing *packing, la_ssize_t result, GError **error)
{
    return result >= ARCHIVE_WARN ||
           FAIL(error, ERROR_INTERNAL, "write the archive: %s", archive_error_string(packing->writer));
}

static void map_holes(Header *header, int fd, off_t size)
{
    off_t at = 0;

    if (lseek(fd, 0, SEEK_HOLE) >= size)
        return;
    for (int count = 1; at < size && (at = lseek(fd, at, SEEK_DATA)) >= 0; count++) {
        off_t end = count < MAX_REGIONS ? lseek(fd, at, SEEK_HOLE) : size;

        archive_entry_sparse_add_entry(header, at, end - at);
        at = end < 0 ? size : end;
    }
    if (at < 0)
        archive_entry_sparse_add_entry(header, size, 0);
}

/* The writer wants to be handed the holes too, and drops them. */
static bool write_data(Packing *packing, int fd, off_t size, GError **error)
{
    for (off_t at = 0; at < size;) {
        off_t data_at = lseek(fd, at, SEEK_DATA);

        for (data_at = data_at < 0 && errno == ENXIO ? size : data_at; at < data_at;) {
            size_t count = MIN(HOLE_STEP_BYTES, (size_t)(data_at - at));

            if (!check(packing, archive_write_data(packing->writer, packing->zeros, count), error))
                return false;
            at += (off_t)count;
        }
        if (at == size)
            break;

        ssize_t count = pread(fd, packing->block, BLOCK_BYTES, at);
        if (count <= 0)
            return FAIL_ERRNO(error, "read a file in '%s'", packing->path->str);
        if (!check(packing, archive_write_data(packing->writer, packing->block, (size_t)count), error))
            return false;
        at += count;
    }
    return true;
}

static Header *header_new(const Packing *packing, const char *name, const struct stat *status, GError **error)
{
    g_autofree char *path = g_strconcat(packing->path->str, name, NULL);

    if (strlen(path) >= PATH_MAX)
        return FAIL_NULL(error, ERROR_TOO_LARGE, "a path is longer than %d bytes: '%.200s...'", PATH_MAX,
                         path);

    bool in_root =
        g_str_has_prefix(packing->path->str, ROOTS_PATH) && packing->path->len > strlen(ROOTS_PATH);
    Header *header = archive_entry_new();
    archive_entry_copy_stat(header, status);
    archive_entry_copy_pathname(header, path);
    archive_entry_set_uid(header, in_root ? status->st_uid - packing->root.st_uid : 0);
    archive_entry_set_gid(header, in_root ? status->st_gid - packing->root.st_gid : 0);
    archive_entry_unset_atime(header);
    archive_entry_unset_ctime(header);
    return header;
}

static bool on_file(void *data, int folder, const char *name, const struct stat *status, GError **error)
{
    Packing *packing = data;
    char target[PATH_MAX + 1] = {0};
    Header *unused = NULL;

    if (!S_ISREG(status->st_mode) && !S_ISLNK(status->st_mode) && !S_ISFIFO(status->st_mode) &&
        !(S_ISCHR(status->st_mode) && status->st_rdev == 0))
        return true;

    g_autoptr(Header) header = header_new(packing, name, status, error);
    if (!header)
        return false;
    if (S_ISLNK(status->st_mode)) {
        if (readlinkat(folder, name, target, PATH_MAX) < 0)
            return FAIL_ERRNO(error, "read '%s'", name);
        archive_entry_copy_symlink(header, target);
    }
    if (S_ISREG(status->st_mode))
        archive_entry_linkify(packing->links, &header, &unused);
    if (!S_ISREG(status->st_mode) || archive_entry_hardlink(header))
        return check(packing, archive_write_header(packing->writer, header), error);

    if (status->st_size > TARBALL_MAX_LENGTH - packing->length)
        return FAIL(error, ERROR_TOO_LARGE, "with '%s', the files are longer than 16 TiB", name);
    packing->length += status->st_size;

    autoclose int fd = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOATIME | O_CLOEXEC);
    if (fd < 0)
        return FAIL_ERRNO(error, "read '%s'", name);
    map_holes(header, fd, status->st_size);
    return check(packing, archive_write_header(packing->writer, header), error) &&
           write_data(packing, fd, status->st_size, error);
}

static bool on_enter(void *data, int folder, const char *name, const struct stat *status, GError **error)
{
    Packing *packing = data;

    if (str_equal(packing->path->str, ROOTS_PATH))
        packing->root = *status;
    g_string_append_printf(packing->path, "%s/", name);
    return true;
}

/* A folder comes after its contents, so that a reader can set its time at once. */
static bool on_leave(void *data, int folder, const char *name, const struct stat *status, GError **error)
{
    Packing *packing = data;

    g_string_truncate(packing->path, packing->path->len - strlen(name) - 1);

    g_autoptr(Header) header = header_new(packing, name, status, error);
    autoclose int own = folder_open(folder, name);
    char opaque = 0;

    if (header && fgetxattr(own, TARBALL_OPAQUE, &opaque, 1) == 1 && opaque == 'y')
        archive_entry_xattr_add_entry(header, TARBALL_OPAQUE, "y", 1);
    return header && check(packing, archive_write_header(packing->writer, header), error);
}

static bool write_label(Packing *packing, const char *label, GError **error)
{
    g_autoptr(Header) header = archive_entry_new();

    archive_entry_set_pathname(header, TARBALL_LABEL);
    archive_entry_set_mode(header, S_IFREG | 0644);
    archive_entry_set_mtime(header, now_ms() / 1000, 0);
    archive_entry_set_size(header, (int64_t)strlen(label));
    return check(packing, archive_write_header(packing->writer, header), error) &&
           check(packing, archive_write_data(packing->writer, label, strlen(label)), error);
}

bool tarball_write(int top, const char *label, int out, GError **error)
{
    int own = fcntl(out, F_DUPFD_CLOEXEC, 0);

    if (own < 0)
        return FAIL_ERRNO(error, "write the archive");

    Packing packing = {.writer = archive_write_new(),
                       .links = archive_entry_linkresolver_new(),
                       .out = gzdopen(own, "wb1"),
                       .path = g_string_new(TARBALL_TOP "/"),
                       .block = g_malloc(BLOCK_BYTES),
                       .zeros = g_malloc0(HOLE_STEP_BYTES)};

    gzbuffer(packing.out, BLOCK_BYTES);
    archive_write_set_format_pax(packing.writer);
    archive_write_set_options(packing.writer, "hdrcharset=BINARY");
    archive_write_set_bytes_per_block(packing.writer, 0);
    archive_entry_linkresolver_set_strategy(packing.links, ARCHIVE_FORMAT_TAR);

    bool ok = check(&packing, archive_write_open(packing.writer, &packing, NULL, on_output, NULL), error) &&
              write_label(&packing, label, error) &&
              walk_tree(top, &(Visitor){on_file, on_enter, on_leave}, &packing, error) &&
              check(&packing, archive_write_close(packing.writer), error);

    /* What was cut short must not get the ending of a whole archive. */
    packing.abandoned = true;
    archive_write_free(packing.writer);
    archive_entry_linkresolver_free(packing.links);
    g_string_free(packing.path, true);
    g_free(packing.block);
    g_free(packing.zeros);
    return (gzclose(packing.out) == Z_OK || FAIL_ERRNO(ok ? error : NULL, "write the archive")) && ok;
}
