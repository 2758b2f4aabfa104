#include "runtime/bundle.h"

#include "runtime/setup.h"
#include "runtime/tree.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#define INSTALLED_PATH "../lib/sandboxd/guest" /* from this program's folder */
#define STAGING ".new"
#define VERSION_DIGITS 16
#define KEPT_VERSIONS 5
#define PROFILE "export PATH=\"${" PATH_VARIABLE ":+$" PATH_VARIABLE ":}$PATH\"\n"

typedef struct {
    char name[VERSION_DIGITS + 1];
    time_t installed_at;
} Version;

char *bundle_path(const char *name)
{
    return g_build_filename(docker.config->data_dir, "guest", name, NULL);
}

/* Combines the files' hashes so that the order of the walk does not matter. */
static bool on_hash_file(void *data, int folder, const char *name, const struct stat *status, GError **error)
{
    autoclose int fd = openat(folder, name, O_RDONLY | O_CLOEXEC);
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    uint64_t digest[4];
    uint8_t buffer[16 * KIB];
    ssize_t length = -1;

    g_checksum_update(checksum, (const uint8_t *)name, (gssize)strlen(name) + 1);
    while (fd >= 0 && (length = read(fd, buffer, sizeof buffer)) > 0)
        g_checksum_update(checksum, buffer, length);
    if (length < 0)
        return FAIL_ERRNO(error, "read '%s'", name);
    g_checksum_get_digest(checksum, (uint8_t *)digest, &(size_t){sizeof digest});
    *(uint64_t *)data += digest[0];
    return true;
}

static bool copy_version(int installed, int folder, const char *version, GError **error)
{
    if (!tree_delete(folder, STAGING, error))
        return false;

    autoclose int staging = mkdirat(folder, STAGING, 0700) < 0 ? -1 : folder_open(folder, STAGING);
    autoclose int copy = mkdirat(staging, "copy", 0700) < 0 ? -1 : folder_open(staging, "copy");
    if (copy < 0)
        return FAIL_ERRNO(error, "make a folder");
    if (!tree_copy(installed, copy, staging, error))
        return false;
    if (syncfs(copy) < 0 || renameat(staging, "copy", folder, version) < 0)
        return FAIL_ERRNO(error, "move it into place");
    return true;
}

static bool make_current(int folder, const char *version, GError **error)
{
    return tree_delete(folder, STAGING, error) &&
           ((utimensat(folder, version, NULL, 0) == 0 && symlinkat(version, folder, STAGING) == 0 &&
             renameat(folder, STAGING, folder, BUNDLE_CURRENT) == 0) ||
            FAIL_ERRNO(error, "link it"));
}

static int compare_newest_first(const void *a, const void *b)
{
    time_t difference = ((const Version *)b)->installed_at - ((const Version *)a)->installed_at;

    return (difference > 0) - (difference < 0);
}

static bool prune(const char *path, int folder, const char *current, GError **error)
{
    g_autoptr(GArray) older = g_array_new(false, false, sizeof(Version));
    g_autoptr(GDir) listing = g_dir_open(path, 0, error);

    if (!listing)
        return false;
    for (const char *name; (name = g_dir_read_name(listing));) {
        struct stat status;

        if (strlen(name) != VERSION_DIGITS || str_equal(name, current) ||
            fstatat(folder, name, &status, 0) < 0)
            continue;

        Version version = {.installed_at = status.st_mtime};
        g_strlcpy(version.name, name, sizeof version.name);
        g_array_append_val(older, version);
    }
    g_array_sort(older, compare_newest_first);
    for (unsigned i = KEPT_VERSIONS - 1; i < older->len; i++)
        if (!tree_delete(folder, g_array_index(older, Version, i).name, error))
            return false;
    return true;
}

static bool write_readable(const char *path, const char *text, GError **error)
{
    return g_file_set_contents(path, text, -1, error) &&
           (chmod(path, 0644) == 0 || FAIL_ERRNO(error, "make '%s' readable", path));
}

char *bundle_passwd_path(HostUser user)
{
    g_autofree char *name = g_strdup_printf("passwd-%u-%u", user.uid, user.gid);

    return bundle_path(name);
}

bool bundle_write_passwd(HostUser user, GError **error)
{
    g_autofree char *path = bundle_passwd_path(user);
    g_autofree char *text = g_strdup_printf("sandbox:x:%u:%u::" SANDBOX_HOME ":/bin/sh\n"
                                            "root:x:0:0::/root:/bin/sh\n"
                                            "nobody:x:65534:65534::/nonexistent:/bin/false\n",
                                            user.uid, user.gid);

    return access(path, F_OK) == 0 || write_readable(path, text, error);
}

static bool write_in_bundle(const char *name, const char *text, GError **error)
{
    g_autofree char *path = bundle_path(name);

    return write_readable(path, text, error);
}

static bool write_mounted_files(GError **error)
{
    g_autofree char *list = g_strjoinv("\nnameserver ", docker.resolvers);
    g_autofree char *text = g_strconcat("nameserver ", list, "\n", NULL);

    return write_in_bundle(BUNDLE_RESOLVERS, text, error) && write_in_bundle(BUNDLE_PROFILE, PROFILE, error);
}

static bool install_from(const char *source, GError **error)
{
    g_autofree char *path = bundle_path(NULL);
    autoclose int installed = open(source, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    uint64_t hash = 0;

    if (installed < 0 || faccessat(installed, BUNDLE_LAUNCHER, X_OK, 0) < 0)
        return FAIL_ERRNO(error, "find it");

    autoclose int folder = g_mkdir_with_parents(path, 0755) < 0 ? -1 : folder_open(AT_FDCWD, path);
    if (folder < 0 || fchmod(folder, 0755) < 0)
        return FAIL_ERRNO(error, "open '%s'", path);
    if (!walk_tree(installed, &(Visitor){.on_file = on_hash_file}, &hash, error))
        return false;

    g_autofree char *version = g_strdup_printf("%0*" G_GINT64_MODIFIER "x", VERSION_DIGITS, hash);
    return (faccessat(folder, version, F_OK, 0) == 0 || copy_version(installed, folder, version, error)) &&
           make_current(folder, version, error) && prune(path, folder, version, error) &&
           write_mounted_files(error);
}

bool bundle_install(GError **error)
{
    g_autofree char *program = g_file_read_link("/proc/self/exe", error);

    if (!program)
        return false;

    g_autofree char *program_folder = g_path_get_dirname(program);
    g_autofree char *source = g_canonicalize_filename(INSTALLED_PATH, program_folder);
    if (install_from(source, error))
        return true;
    g_prefix_error(error, "install the guest from '%s': ", source);
    return false;
}
