#include "guest/files/pack.h"

#include "guest/files/charset.h"

#include <archive.h>
#include <archive_entry.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>

#define BLOCK_BYTES (64 * KIB)

typedef struct archive_entry Header;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Header, archive_entry_free)

struct Pack {
    Walk *walk;
    struct archive *writer;
    GString *out; /* during a step */
    const WalkEntry *entry;
    int fd; /* of that entry, while its data is being packed */
    int64_t left;
};

static la_ssize_t on_output(struct archive *writer, void *data, const void *bytes, size_t length)
{
    Pack *pack = data;

    /* Freeing an unfinished tar would otherwise pad the file that it is in, however large. */
    if (!pack->out)
        return -1;
    g_string_append_len(pack->out, bytes, (gssize)length);
    return (la_ssize_t)length;
}

Pack *pack_new(Walk *walk, PackFormat format)
{
    Pack *pack = g_new(Pack, 1);

    *pack = (Pack){.walk = walk, .writer = archive_write_new(), .fd = -1};
    if (format == PACK_ZIP)
        archive_write_set_format_zip(pack->writer);
    else
        archive_write_set_format_gnutar(pack->writer);
    if (format == PACK_TAR_GZ)
        archive_write_add_filter_gzip(pack->writer);
    if (format != PACK_TAR)
        archive_write_set_options(pack->writer, "compression-level=1");
    archive_write_set_bytes_per_block(pack->writer, 0);
    archive_write_open(pack->writer, pack, NULL, on_output, NULL);
    return pack;
}

void pack_free(Pack *pack)
{
    /* A zip that is cut off inside a file frees its compressor only here, and only if the writes succeed. */
    g_autoptr(GString) unwanted = g_string_new(NULL);
    if (pack->fd >= 0 && archive_format(pack->writer) == ARCHIVE_FORMAT_ZIP)
        pack->out = unwanted;

    archive_write_free(pack->writer);
    fd_clear(&pack->fd);
    walk_free(pack->walk);
    g_free(pack);
}

static bool check_result(Pack *pack, la_ssize_t result, GError **error)
{
    return result >= ARCHIVE_WARN ||
           FAIL(error, ERROR_INTERNAL, "pack: %s", archive_error_string(pack->writer));
}

static bool has_contents(const WalkEntry *entry)
{
    int fd = walk_open(entry);
    DIR *dir = fd < 0 ? NULL : fdopendir(fd);
    int count = 0;

    if (!dir) {
        fd_clear(&fd);
        return false;
    }
    while (count < 3 && readdir(dir)) /* past "." and ".." */
        count++;
    closedir(dir);
    return count == 3;
}

static bool begin_entry(Pack *pack, GError **error)
{
    const WalkEntry *entry = pack->entry;
    mode_t mode = entry->info.st_mode;
    g_autoptr(Header) header = archive_entry_new();

    if (S_ISREG(mode)) {
        struct stat info;

        /* The file may have been replaced since the walk saw it. */
        pack->fd = walk_open(entry);
        if (pack->fd < 0 || fstat(pack->fd, &info) < 0)
            return errno == ENOENT || FAIL_ERRNO(error, "read '%s'", entry->path);
        pack->left = info.st_size;
        archive_entry_set_size(header, info.st_size);
    } else if (S_ISLNK(mode)) {
        char target[PATH_MAX] = "";

        if (readlinkat(entry->dir_fd, entry->name, target, sizeof target - 1) < 0)
            return errno == ENOENT || FAIL_ERRNO(error, "read '%s'", entry->path);
        archive_entry_set_symlink(header, target);
    } else if (!S_ISDIR(mode) || has_contents(entry)) {
        return true;
    }
    archive_entry_set_pathname(header, entry->inner);
    archive_entry_set_mode(header, mode);
    archive_entry_set_mtime(header, entry->info.st_mtime, 0);

    charset_set_utf8(g_utf8_validate(entry->inner, -1, NULL));
    int result = archive_write_header(pack->writer, header);
    charset_set_utf8(true);
    return check_result(pack, result, error);
}

static bool copy_block(Pack *pack, GError **error)
{
    char block[BLOCK_BYTES];
    ssize_t count = TEMP_FAILURE_RETRY(read(pack->fd, block, MIN(sizeof block, (size_t)pack->left)));

    if (count < 0)
        return FAIL_ERRNO(error, "read '%s'", pack->entry->path);
    /* A tar entry's size is already written, and the rest would be filled with zeros. */
    if (count == 0 && pack->left > 0 &&
        (archive_format(pack->writer) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_TAR)
        return FAIL(error, ERROR_CONFLICT, "'%s' shrank while it was read", pack->entry->path);
    pack->left -= count;
    if (count == 0)
        fd_clear(&pack->fd);
    return count == 0 || check_result(pack, archive_write_data(pack->writer, block, (size_t)count), error);
}

static bool advance(Pack *pack, bool *done, GError **error)
{
    if (pack->fd >= 0)
        return copy_block(pack, error);
    if (!walk_next(pack->walk, &pack->entry, error))
        return false;
    *done = !pack->entry;
    return *done ? check_result(pack, archive_write_close(pack->writer), error) : begin_entry(pack, error);
}

bool pack_step(Pack *pack, GString *out, bool *done, GError **error)
{
    pack->out = out;
    bool ok = advance(pack, done, error);
    pack->out = NULL;
    return ok;
}
