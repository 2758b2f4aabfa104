#include "guest/files/path.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

void place_clear(Place *place)
{
    g_clear_pointer(&place->root, g_free);
    g_clear_pointer(&place->path, g_free);
}

char *path_clean(const char *path, GError **error)
{
    if (strlen(path) >= PATH_MAX)
        return FAIL_NULL(error, ERROR_INVALID, "path is longer than %d bytes", PATH_MAX - 1);
    if (path[0] == '/')
        return FAIL_NULL(error, ERROR_INVALID, "path '%s' must be relative", path);

    g_auto(GStrv) names = g_strsplit(path, "/", -1);
    g_autoptr(GPtrArray) kept = g_ptr_array_new();

    for (char **name = names; *name; name++) {
        if (str_equal(*name, "..")) {
            if (kept->len == 0)
                return FAIL_NULL(error, ERROR_INVALID, "path '%s' escapes the root folder", path);
            g_ptr_array_remove_index(kept, kept->len - 1);
        } else if (strlen(*name) > NAME_MAX) {
            return FAIL_NULL(error, ERROR_INVALID, "path has a name longer than %d bytes", NAME_MAX);
        } else if (**name && !str_equal(*name, ".")) {
            g_ptr_array_add(kept, *name);
        }
    }
    if (kept->len > PATH_MAX_DEPTH)
        return FAIL_NULL(error, ERROR_INVALID, "path is more than %d folders deep", PATH_MAX_DEPTH);
    g_ptr_array_add(kept, NULL);
    return g_strjoinv("/", (char **)kept->pdata);
}

int path_depth(const char *path)
{
    int depth = *path != '\0';

    for (; *path; path++)
        depth += *path == '/';
    return depth;
}

/* Whether `path` is `folder` or lies below it. */
static bool is_within(const char *path, const char *folder)
{
    size_t length = str_equal(folder, "/") ? 0 : strlen(folder);

    return strncmp(path, folder, length) == 0 && (path[length] == '\0' || path[length] == '/');
}

bool path_check_writable(const char *path, GError **error)
{
    if (!*path)
        return FAIL(error, ERROR_INVALID, "path must name something inside the root folder");
    if (is_within(path, ".runtimed") || is_within(path, "lost+found"))
        return FAIL(error, ERROR_INVALID, "path '%s' is reserved", path);
    return true;
}

char *place_resolve(const Place *place, bool follow, GError **error)
{
    char root[PATH_MAX];
    char resolved[PATH_MAX];

    if (!realpath(place->root, root)) {
        error_set_errno(error, "root '%s'", place->root);
        return NULL;
    }
    if (!*place->path)
        return g_strdup(root);

    /* Shortens the path until it exists. The root does, so only its removal right now uses up the slashes. */
    g_autofree char *whole = g_strconcat(root, "/", place->path, NULL);
    size_t known = follow ? strlen(whole) : (size_t)(strrchr(whole, '/') - whole);
    for (;;) {
        g_autofree char *start = g_strndup(whole, known);

        if (realpath(start, resolved))
            break;
        if (errno != ENOENT || !strchr(start, '/')) {
            error_set_errno(error, "path '%s'", place->path);
            return NULL;
        }
        known = (size_t)(strrchr(start, '/') - start);
    }
    if (!is_within(resolved, root))
        return FAIL_NULL(error, ERROR_INVALID, "path '%s' escapes the root folder through a symlink",
                         place->path);
    return g_build_filename(resolved, whole + known, NULL);
}

void path_add_to_json(cJSON *object, const char *path)
{
    json_add_string(object, "path", path);
    if (!g_utf8_validate(path, -1, NULL)) {
        g_autofree char *encoded = g_uri_escape_string(path, "/", false);

        json_add_string(object, "path_encoded", encoded);
    }
}

const char *path_type_name(mode_t mode)
{
    if (S_ISREG(mode))
        return "file";
    if (S_ISDIR(mode))
        return "dir";
    return S_ISLNK(mode) ? "symlink" : "other";
}

void path_add_details(cJSON *object, int dir_fd, const char *name, const struct stat *info)
{
    char text[PATH_MAX];

    g_snprintf(text, sizeof text, "%04o", info->st_mode & ALLPERMS);
    json_add_string(object, "mode", text);
    json_add_time(object, "modified_at", (int64_t)((uint64_t)info->st_mtime * 1000));

    ssize_t length = S_ISLNK(info->st_mode) ? readlinkat(dir_fd, name, text, sizeof text) : -1;
    if (length >= 0)
        json_add_text(object, "target", text, (size_t)length);
}
