#include "guest/files/unpack.h"

#include "guest/files/content.h"
#include "guest/files/edits.h"
#include "guest/files/stage.h"
#include "guest/files/tree.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#define BLOCK_BYTES (64 * KIB)

typedef struct archive Reader;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reader, archive_read_free)

typedef struct {
    Reader *reader;
    const char *staged;
    bool into_root;
    int strip;
    /* Path to target. Links are made last, so that no entry is written through one. */
    GHashTable *links;
    int entries;
    int files;
    int64_t size;
    int64_t max_size;
} Unpacking;

static bool fail_reading(Reader *reader, GError **error)
{
    const char *reason = archive_error_string(reader);

    return FAIL(error, ERROR_INVALID, "not a whole zip, tar or tar.gz archive: %s",
                reason ? reason : "damaged");
}

static bool fail_making(const char *path, GError **error)
{
    if (errno == EEXIST || errno == ENOTDIR || errno == EISDIR)
        return FAIL(error, ERROR_INVALID, "archive entry '%s' clashes with another entry", path);
    return FAIL_ERRNO(error, "archive entry '%s'", path);
}

static bool count_entry(Unpacking *unpacking, GError **error)
{
    if (++unpacking->entries > UNPACK_MAX_ENTRIES)
        return FAIL(error, ERROR_TOO_LARGE, "archive has more than %d entries", UNPACK_MAX_ENTRIES);
    return true;
}

static bool check_room(const Unpacking *unpacking, int64_t more, GError **error)
{
    if (more > unpacking->max_size - unpacking->size)
        return FAIL(error, ERROR_TOO_LARGE, "archive unpacks to more than %zu MiB plus %d times its size",
                    UNPACK_ALLOWANCE_BYTES / MIB, UNPACK_MAX_RATIO);
    return true;
}

/* "" for an entry that the stripping leaves nothing of. */
static char *entry_path(const Unpacking *unpacking, const char *name, GError **error)
{
    g_autofree char *clean = path_clean(name, error);
    if (!clean) {
        g_prefix_error(error, "archive entry: ");
        return NULL;
    }

    const char *rest = clean;
    for (int i = 0; i < unpacking->strip && *rest; i++)
        rest = strchr(rest, '/') ? strchr(rest, '/') + 1 : "";
    if (*rest && unpacking->into_root && !path_check_writable(rest, error))
        return NULL;
    return g_strdup(rest);
}

/* Folders that no entry names count as entries too. */
static bool make_parents(Unpacking *unpacking, const char *full, const char *path, GError **error)
{
    g_autofree char *parent = g_path_get_dirname(full);
    if (g_file_test(parent, G_FILE_TEST_IS_DIR))
        return true;

    for (const char *slash = full + strlen(unpacking->staged); (slash = strchr(slash + 1, '/'));) {
        g_autofree char *folder = g_strndup(full, (size_t)(slash - full));

        if (mkdir(folder, 0755) == 0 ? !count_entry(unpacking, error)
                                     : errno != EEXIST && !fail_making(path, error))
            return false;
    }
    return true;
}

/* Copies the entry's data to `fd`, or only counts it if that is -1. */
static bool copy_data(Unpacking *unpacking, int fd, const char *path, GError **error)
{
    char block[BLOCK_BYTES];

    for (int64_t offset = 0;;) {
        la_ssize_t count = archive_read_data(unpacking->reader, block, sizeof block);

        if (count <= 0)
            return count == 0 || fail_reading(unpacking->reader, error);
        if (!check_room(unpacking, count, error))
            return false;
        if (fd >= 0 && !content_write(fd, block, (size_t)count, offset))
            return fail_making(path, error);
        unpacking->size += count;
        offset += count;
    }
}

static bool make_file(Unpacking *unpacking, struct archive_entry *entry, const char *full, const char *path,
                      GError **error)
{
    autoclose int fd = open(full, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return fail_making(path, error);
    if (!copy_data(unpacking, fd, path, error))
        return false;

    /* Archives made on Windows have no modes to speak of: they read as 0666 or 0. */
    mode_t mode = (archive_entry_perm(entry) & 0755) | S_IRUSR | S_IWUSR;
    struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, {.tv_sec = archive_entry_mtime(entry)}};
    return (fchmod(fd, mode) == 0 && futimens(fd, times) == 0) || fail_making(path, error);
}

static bool make_hard_link(const Unpacking *unpacking, const char *name, const char *full, const char *path,
                           GError **error)
{
    g_autofree char *target = entry_path(unpacking, name, error);
    if (!target)
        return false;

    g_autofree char *source = g_build_filename(unpacking->staged, target, NULL);
    if (!g_file_test(source, G_FILE_TEST_IS_REGULAR))
        return FAIL(error, ERROR_INVALID, "archive entry '%s' is a hard link to no earlier file", path);
    return link(source, full) == 0 || fail_making(path, error);
}

/* A target may go up only at its start: after a name, which may be another link, ".." could lead anywhere. */
static bool link_stays_inside(const char *path, const char *target)
{
    if (str_empty(target) || target[0] == '/' || strlen(target) >= PATH_MAX)
        return false;

    g_auto(GStrv) names = g_strsplit(target, "/", -1);
    int room = path_depth(path) - 1;
    for (char **name = names; *name; name++) {
        if (str_equal(*name, "..")) {
            if (room-- == 0)
                return false;
        } else if (**name && !str_equal(*name, ".")) {
            room = 0;
        }
    }
    return true;
}

static bool note_symlink(Unpacking *unpacking, const char *path, const char *target, GError **error)
{
    if (!link_stays_inside(path, target))
        return FAIL(error, ERROR_INVALID, "archive entry '%s' is a symlink that escapes the folder", path);

    int64_t held = (int64_t)(strlen(path) + strlen(target));
    unpacking->max_size -= held;
    g_hash_table_insert(unpacking->links, g_strdup(path), g_strdup(target));
    return check_room(unpacking, 0, error);
}

static bool unpack_entry(Unpacking *unpacking, struct archive_entry *entry, GError **error)
{
    const char *name = archive_entry_pathname(entry);
    if (!name)
        return FAIL(error, ERROR_INVALID, "archive has an entry whose name cannot be read");
    if (!count_entry(unpacking, error) || !check_room(unpacking, archive_entry_size(entry), error))
        return false;

    g_autofree char *path = entry_path(unpacking, name, error);
    if (!path)
        return false;
    if (!*path)
        return copy_data(unpacking, -1, name, error);

    g_autofree char *full = g_build_filename(unpacking->staged, path, NULL);
    if (!make_parents(unpacking, full, path, error))
        return false;
    if (archive_entry_filetype(entry) == AE_IFDIR)
        return g_mkdir_with_parents(full, 0755) == 0 || fail_making(path, error);

    /* GNU tar stores a file that is named twice as a link to itself. */
    const char *twin = archive_entry_hardlink(entry);
    g_autofree char *twin_path = twin ? entry_path(unpacking, twin, NULL) : NULL;
    if (str_equal(twin_path, path) &&
        (access(full, F_OK) == 0 || g_hash_table_contains(unpacking->links, path)))
        return true;

    /* As with tar, the last entry of a name wins. */
    bool repeated = unlink(full) == 0 || g_hash_table_remove(unpacking->links, path);
    unpacking->files += !repeated;
    if (twin)
        return make_hard_link(unpacking, twin, full, path, error);
    if (archive_entry_filetype(entry) == AE_IFREG)
        return make_file(unpacking, entry, full, path, error);
    if (archive_entry_filetype(entry) == AE_IFLNK)
        return note_symlink(unpacking, path, archive_entry_symlink(entry), error);
    return FAIL(error, ERROR_INVALID, "archive entry '%s' is not a file, folder or link", path);
}

static bool unpack_all(Unpacking *unpacking, GError **error)
{
    struct archive_entry *entry = NULL;

    /* A warning is about metadata, such as a name that is not UTF-8. */
    for (int result; (result = archive_read_next_header(unpacking->reader, &entry)) != ARCHIVE_EOF;) {
        if (result != ARCHIVE_OK && result != ARCHIVE_WARN)
            return fail_reading(unpacking->reader, error);
        if (!unpack_entry(unpacking, entry, error))
            return false;
    }

    GHashTableIter links;
    g_hash_table_iter_init(&links, unpacking->links);
    for (void *path, *target; g_hash_table_iter_next(&links, &path, &target);) {
        g_autofree char *full = g_build_filename(unpacking->staged, path, NULL);

        if (symlink(target, full) < 0)
            return fail_making(path, error);
    }
    return true;
}

/* Moves `from` to `to`, joining folders that both have. Without `apply`, only finds what would go wrong. */
static bool merge(const char *from, const char *to, const char *path, bool apply, GError **error)
{
    struct stat ours;
    struct stat theirs;
    bool exists = lstat(to, &theirs) == 0;

    if ((!exists && errno != ENOENT) || lstat(from, &ours) < 0)
        return FAIL_ERRNO(error, "path '%s'", path);
    if (exists && S_ISDIR(ours.st_mode) != S_ISDIR(theirs.st_mode))
        return FAIL(error, ERROR_CONFLICT, "'%s' is a %s here and a %s in the archive", path,
                    path_type_name(theirs.st_mode), path_type_name(ours.st_mode));
    if (!exists || !S_ISDIR(ours.st_mode)) {
        if (apply)
            edits_note(to);
        return !apply || rename(from, to) == 0 || FAIL_ERRNO(error, "write '%s'", path);
    }

    if (access(to, W_OK | X_OK) < 0)
        return FAIL_ERRNO(error, "write in '%s'", path);
    g_autoptr(GDir) dir = g_dir_open(from, 0, error);
    if (!dir)
        return false;
    for (const char *name; (name = g_dir_read_name(dir));) {
        g_autofree char *inner_from = g_build_filename(from, name, NULL);
        g_autofree char *inner_to = g_build_filename(to, name, NULL);
        g_autofree char *inner_path = g_build_filename(path, name, NULL);

        if (!merge(inner_from, inner_to, inner_path, apply, error))
            return false;
    }
    return true;
}

static bool open_archive(Reader *reader, GBytes *bytes, int fd, int64_t *size, GError **error)
{
    *size = bytes ? (int64_t)g_bytes_get_size(bytes) : lseek(fd, 0, SEEK_END);
    if (*size <= 0)
        return FAIL(error, ERROR_INVALID, "the archive is empty: send a zip, tar or tar.gz file");

    archive_read_support_filter_gzip(reader);
    archive_read_support_format_tar(reader);
    /* Modes and links are only in the index at a zip's end, which also proves that it is whole. */
    archive_read_support_format_zip_seekable(reader);

    if (!bytes)
        lseek(fd, 0, SEEK_SET);
    int result = bytes ? archive_read_open_memory(reader, g_bytes_get_data(bytes, NULL), (size_t)*size)
                       : archive_read_open_fd(reader, fd, BLOCK_BYTES);
    return result == ARCHIVE_OK || fail_reading(reader, error);
}

cJSON *unpack(GBytes *bytes, int fd, const Place *folder, int strip, GError **error)
{
    g_autoptr(Reader) reader = archive_read_new();
    g_autofree char *full = place_resolve(folder, true, error);
    int64_t packed_size = 0;
    if (!full || !open_archive(reader, bytes, fd, &packed_size, error))
        return NULL;

    g_autoptr(Stage) stage = stage_new(full, true, error);
    if (!stage)
        return NULL;

    g_autoptr(GHashTable) links = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    Unpacking unpacking = {.reader = reader,
                           .staged = stage->path,
                           .into_root = !*folder->path,
                           .strip = strip,
                           .links = links,
                           .max_size = (int64_t)UNPACK_ALLOWANCE_BYTES + packed_size * UNPACK_MAX_RATIO};
    if (!unpack_all(&unpacking, error) || !merge(stage->path, full, folder->path, false, error))
        return NULL;
    if (!tree_make_parents(full)) {
        error_set_errno(error, "path '%s'", folder->path);
        return NULL;
    }
    if (!merge(stage->path, full, folder->path, true, error))
        return NULL;

    cJSON *result = cJSON_CreateObject();
    path_add_to_json(result, folder->path);
    json_add_int(result, "files", unpacking.files);
    json_add_int(result, "size", unpacking.size);
    return result;
}
