#include "backup/writer.h"

#include "runtime/walk.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/xattr.h>

#define CHUNK_BYTES (256 * KIB)
#define ZERO_BYTES (1024 * MIB)
/* A smaller file takes no block of its own on btrfs. */
#define MIN_SHARED_BYTES 2048
#define MAX_TABLE_BYTES (128 * MIB)
#define MAX_ATTRIBUTE_BYTES (16 * KIB)

struct Writer {
    Archive *archive;
    Digest *checksum;
    GString *path;
    GHashTable *by_inode;   /* the first path of each file with several names, in the present tree */
    GHashTable *by_content; /* the same for each content, in all trees */
    size_t inode_bytes;
    size_t content_bytes;
    int64_t left_out;
    void *zeros; /* never touched: libarchive only counts the bytes of a hole */
    char chunk[CHUNK_BYTES];
};

typedef struct {
    off_t start;
    off_t end;
} Extent;

static bool fail(Writer *writer, GError **error)
{
    errno = archive_errno(writer->archive);
    return FAIL_ERRNO(error, "write the backup (%s)", archive_error_string(writer->archive) ?: "libarchive");
}

static bool put_header(Writer *writer, Entry *entry, GError **error)
{
    digest_add_header(writer->checksum, entry);
    return archive_write_header(writer->archive, entry) >= ARCHIVE_WARN || fail(writer, error);
}

static bool put_data(Writer *writer, const void *bytes, size_t length, GError **error)
{
    EVP_DigestUpdate(writer->checksum, bytes, length);
    return archive_write_data(writer->archive, bytes, length) >= 0 || fail(writer, error);
}

bool writer_add_text(Writer *writer, const char *path, const char *text, GError **error)
{
    g_autoptr(Entry) entry = archive_entry_new();

    archive_entry_copy_pathname(entry, path);
    archive_entry_set_mode(entry, S_IFREG | 0600);
    archive_entry_set_size(entry, (int64_t)strlen(text));
    archive_entry_set_mtime(entry, now_ms() / 1000, 0);
    return put_header(writer, entry, error) && put_data(writer, text, strlen(text), error);
}

static void remember(GHashTable *table, size_t *used_bytes, const char *key, const GString *path)
{
    *used_bytes += path->len + strlen(key) + 64;
    if (*used_bytes <= MAX_TABLE_BYTES)
        g_hash_table_insert(table, g_strdup(key), g_strdup(path->str));
}

static Entry *entry_for(const Writer *writer, const struct stat *status)
{
    Entry *entry = archive_entry_new();

    archive_entry_copy_pathname(entry, writer->path->str);
    archive_entry_set_mode(entry, status->st_mode);
    archive_entry_set_uid(entry, status->st_uid);
    archive_entry_set_gid(entry, status->st_gid);
    archive_entry_set_mtime(entry, status->st_mtim.tv_sec, status->st_mtim.tv_nsec);
    return entry;
}

static void add_attributes(Writer *writer, Entry *entry, int fd)
{
    char names[MAX_ATTRIBUTE_BYTES];
    ssize_t length = flistxattr(fd, names, sizeof names);
    size_t room = MAX_ATTRIBUTE_BYTES;

    for (const char *name = names; length > 0 && name < names + length && room; name += strlen(name) + 1) {
        ssize_t size = fgetxattr(fd, name, writer->chunk, room);

        /* A label belongs to the host that gave it. */
        if (size < 0 || str_equal(name, "security.selinux"))
            continue;
        archive_entry_xattr_add_entry(entry, name, writer->chunk, (size_t)size);
        room -= (size_t)size;
    }
}

/* Reads one extent, into the digest and, if `store`, the archive. A file that has shrunk reads as zeros. */
static bool read_extent(Writer *writer, int fd, Extent extent, Digest *digest, bool store, GError **error)
{
    for (off_t at = extent.start; at < extent.end;) {
        size_t wanted = MIN(CHUNK_BYTES, (size_t)(extent.end - at));
        ssize_t length = pread(fd, writer->chunk, wanted, at);

        if (length < 0)
            return FAIL_ERRNO(error, "read '%s'", writer->path->str);
        if (length == 0) {
            memset(writer->chunk, 0, wanted);
            length = (ssize_t)wanted;
        }
        EVP_DigestUpdate(digest, writer->chunk, (size_t)length);
        if (store && !put_data(writer, writer->chunk, (size_t)length, error))
            return false;
        at += length;
    }
    return true;
}

static GArray *find_extents(int fd, off_t size)
{
    GArray *extents = g_array_new(false, false, sizeof(Extent));

    for (off_t at = 0; at < size;) {
        Extent extent = {.start = lseek(fd, at, SEEK_DATA)};

        if (extent.start < 0 && errno != ENXIO)
            extent.start = at; /* reading it will tell what is wrong */
        if (extent.start < 0 || extent.start >= size)
            break;
        extent.end = lseek(fd, extent.start, SEEK_HOLE);
        at = extent.end = extent.end <= extent.start ? size : MIN(extent.end, size);
        g_array_append_val(extents, extent);
    }
    /* libarchive 3.6 cannot read back a file that is all hole. */
    if (size && !extents->len)
        g_array_append_val(extents, ((Extent){size - 1, size}));
    return extents;
}

static bool put_sparse(Writer *writer, Entry *entry, int fd, const GArray *extents, GError **error)
{
    g_autoptr(Digest) unused = digest_new();
    const Extent *all = (const Extent *)(void *)extents->data;
    off_t at = 0;

    for (size_t i = 0; i < extents->len; i++)
        archive_entry_sparse_add_entry(entry, all[i].start, all[i].end - all[i].start);
    if (!put_header(writer, entry, error))
        return false;
    for (size_t i = 0; i < extents->len; at = all[i++].end) {
        for (; at < all[i].start; at += (off_t)ZERO_BYTES)
            if (archive_write_data(writer->archive, writer->zeros,
                                   MIN(ZERO_BYTES, (size_t)(all[i].start - at))) < 0)
                return fail(writer, error);
        if (!read_extent(writer, fd, all[i], unused, true, error))
            return false;
    }
    return true;
}

static char *pass_content(Writer *writer, int fd, off_t size, bool store, GError **error)
{
    g_autoptr(Digest) digest = digest_new();

    return read_extent(writer, fd, (Extent){0, size}, digest, store, error) ? digest_finish(digest) : NULL;
}

static bool put_regular(Writer *writer, Entry *entry, int fd, off_t size, GError **error)
{
    g_autoptr(GArray) extents = find_extents(fd, size);
    const Extent *first = extents->len ? &g_array_index(extents, Extent, 0) : &(Extent){0};
    bool shareable = size >= MIN_SHARED_BYTES && g_str_has_prefix(writer->path->str, VOLUMES_FOLDER "/");

    add_attributes(writer, entry, fd);
    archive_entry_set_size(entry, size);
    if (first->end - first->start < size)
        return put_sparse(writer, entry, fd, extents, error);
    if (shareable) {
        g_autofree char *seen = pass_content(writer, fd, size, false, error);

        if (!seen)
            return false;
        if (g_hash_table_contains(writer->by_content, seen)) {
            archive_entry_copy_hardlink(entry, g_hash_table_lookup(writer->by_content, seen));
            archive_entry_xattr_add_entry(entry, COPY_MARK, "1", 1);
            archive_entry_set_size(entry, 0);
            return put_header(writer, entry, error);
        }
    }

    /* Hashed again, as what counts is what was stored. */
    g_autofree char *stored =
        put_header(writer, entry, error) ? pass_content(writer, fd, size, true, error) : NULL;
    if (stored && shareable)
        remember(writer->by_content, &writer->content_bytes, stored, writer->path);
    return stored != NULL;
}

static bool put_file(Writer *writer, int folder, const char *name, const struct stat *status, GError **error)
{
    g_autoptr(Entry) entry = entry_for(writer, status);
    char target[PATH_MAX + 1] = {0};
    struct stat opened;
    char inode[48];

    if (S_ISLNK(status->st_mode)) {
        if (readlinkat(folder, name, target, PATH_MAX) < 0)
            return errno == ENOENT || errno == EINVAL || FAIL_ERRNO(error, "read '%s'", writer->path->str);
        archive_entry_copy_symlink(entry, target);
        return put_header(writer, entry, error);
    }
    /* The device 0 is how an overlay notes a deleted file. */
    if (S_ISFIFO(status->st_mode) || (S_ISCHR(status->st_mode) && !status->st_rdev))
        return put_header(writer, entry, error);
    if (!S_ISREG(status->st_mode))
        return true;

    g_snprintf(inode, sizeof inode, "%jx-%jx", (uintmax_t)status->st_dev, (uintmax_t)status->st_ino);
    if (status->st_nlink > 1 && g_hash_table_contains(writer->by_inode, inode)) {
        archive_entry_copy_hardlink(entry, g_hash_table_lookup(writer->by_inode, inode));
        return put_header(writer, entry, error);
    }

    /* It may have been swapped for a link, a FIFO or a socket since it was listed. */
    autoclose int fd = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0 || fstat(fd, &opened) < 0)
        return errno == ENOENT || errno == ELOOP || errno == ENXIO || errno == EWOULDBLOCK ||
               FAIL_ERRNO(error, "open '%s'", writer->path->str);
    if (!S_ISREG(opened.st_mode))
        return true;
    if (opened.st_size > MAX_FILE_BYTES) {
        writer->left_out++;
        return true;
    }
    if (status->st_nlink > 1)
        remember(writer->by_inode, &writer->inode_bytes, inode, writer->path);
    return put_regular(writer, entry, fd, opened.st_size, error);
}

static bool put_folder(Writer *writer, int parent, const char *name, const struct stat *status,
                       GError **error)
{
    g_autoptr(Entry) entry = entry_for(writer, status);
    autoclose int fd = folder_open(parent, name);

    add_attributes(writer, entry, fd);
    return put_header(writer, entry, error);
}

static bool on_enter(void *data, int folder, const char *name, const struct stat *status, GError **error)
{
    g_string_append_printf(((Writer *)data)->path, "/%s", name);
    return true;
}

static bool on_leave(void *data, int folder, const char *name, const struct stat *status, GError **error)
{
    Writer *writer = data;
    bool fits = writer->path->len < MAX_PATH_BYTES;
    bool put =
        !fits || (S_ISDIR(status->st_mode) ? put_folder : put_file)(writer, folder, name, status, error);

    writer->left_out += !fits;
    g_string_truncate(writer->path, writer->path->len - strlen(name) - 1);
    return put;
}

static bool on_file(void *data, int folder, const char *name, const struct stat *status, GError **error)
{
    return on_enter(data, folder, name, status, error) && on_leave(data, folder, name, status, error);
}

bool writer_add(Writer *writer, const char *path, int folder, const char *name, GError **error)
{
    static const Visitor VISITOR = {on_file, on_enter, on_leave};
    autoclose int top = folder_open(folder, name);
    struct stat status;

    g_string_assign(writer->path, path);
    g_hash_table_remove_all(writer->by_inode);
    writer->inode_bytes = 0;
    writer->left_out = 0;
    if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return errno == ENOENT || FAIL_ERRNO(error, "look at '%s'", path);
    if (!S_ISDIR(status.st_mode))
        return put_file(writer, folder, name, &status, error);
    if (!walk_tree(top, &VISITOR, writer, error)) {
        g_prefix_error(error, "%s: ", path);
        return false;
    }
    if (writer->left_out)
        fprintf(stderr, "sandboxd: %s: left out %jd entries with a path over %d bytes or a size over 1 TiB\n",
                path, (intmax_t)writer->left_out, MAX_PATH_BYTES);
    return put_folder(writer, folder, name, &status, error);
}

Writer *writer_new(int fd, GError **error)
{
    g_autoptr(Writer) writer = g_new0(Writer, 1);
    Archive *archive = writer->archive = archive_write_new();

    writer->checksum = digest_new();
    writer->path = g_string_new(NULL);
    writer->by_inode = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    writer->by_content = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    writer->zeros = mmap(NULL, ZERO_BYTES, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (writer->zeros == MAP_FAILED)
        g_error("out of address space");
    /* Names are bytes, in no character set. */
    if (archive_write_set_format_pax(archive) != ARCHIVE_OK ||
        archive_write_add_filter_zstd(archive) != ARCHIVE_OK ||
        archive_write_set_options(archive, "hdrcharset=BINARY,xattrheader=LIBARCHIVE") != ARCHIVE_OK ||
        archive_write_set_bytes_in_last_block(archive, 1) != ARCHIVE_OK ||
        archive_write_open_fd(archive, fd) != ARCHIVE_OK) {
        fail(writer, error);
        return NULL;
    }
    return writer_add_text(writer, FORMAT_ENTRY, FORMAT_NUMBER, error) ? g_steal_pointer(&writer) : NULL;
}

bool writer_finish(Writer *writer, GError **error)
{
    g_autoptr(Digest) whole = g_steal_pointer(&writer->checksum);
    g_autofree char *checksum = digest_finish(whole);

    writer->checksum = digest_new();
    return writer_add_text(writer, CHECKSUM_ENTRY, checksum, error) &&
           (archive_write_close(writer->archive) == ARCHIVE_OK || fail(writer, error));
}

void writer_free(Writer *writer)
{
    archive_write_free(writer->archive);
    EVP_MD_CTX_free(writer->checksum);
    g_string_free(writer->path, true);
    g_hash_table_unref(writer->by_inode);
    g_hash_table_unref(writer->by_content);
    munmap(writer->zeros, ZERO_BYTES);
    g_free(writer);
}
