#include "guest/files/query.h"

#include "guest/config.h"
#include "guest/files/glob.h"

bool query_place(const Request *req, const char *field, PlaceRules rules, Place *place, GError **error)
{
    const char *root = request_query(req, "root");
    const char *path = request_query(req, field);

    if (!str_empty(root) && root[0] != '/')
        return FAIL(error, ERROR_INVALID, "root must be an absolute path");
    if (str_empty(path) && rules & PLACE_REQUIRED)
        return FAIL(error, ERROR_INVALID, "%s is required", field);
    if (!path || str_equal(path, "/"))
        path = ".";
    if (rules & PLACE_FILE && g_str_has_suffix(path, "/"))
        return FAIL(error, ERROR_INVALID, "%s '%s' ends in a slash, so it names no file", field, path);
    if (path[0] == '/')
        return FAIL(error, ERROR_INVALID,
                    "%s '%s' must be relative to the app directory, or to the folder in root", field, path);

    /* The app directory is a parent like any other, if the workload has removed it. */
    if (str_empty(root) && rules & PLACE_CHANGED)
        g_mkdir_with_parents(config_app_dir(), 0755);

    place->root = g_strdup(str_empty(root) ? config_app_dir() : root);
    place->path = path_clean(path, error);
    if (!place->path)
        return false;

    bool may_be_root = !(rules & PLACE_REQUIRED);
    return !(rules & PLACE_CHANGED) || (may_be_root && !*place->path) ||
           path_check_writable(place->path, error);
}

bool query_write_options(const Request *req, WriteOptions *options, GError **error)
{
    const char *text = request_query(req, "mode");
    guint64 mode = 0;

    if (!str_empty(text) && !g_ascii_string_to_unsigned(text, 8, 0, ACCESSPERMS, &mode, NULL))
        return FAIL(error, ERROR_INVALID, "mode must be an octal number up to 0777");
    *options = (WriteOptions){.if_match = g_strdup(request_header(req, "if-match")),
                              .if_none_match = g_strdup(request_header(req, "if-none-match")),
                              .mode = str_empty(text) ? -1 : (int)mode};
    return true;
}

bool query_walk(const Request *req, WalkOptions *options, GRegex **glob, GError **error)
{
    const char *pattern = request_query(req, "glob");
    int64_t depth = options->depth;

    if (!request_query_bool(req, "all", &options->all, error) ||
        !request_query_int(req, "depth", 1, WALK_MAX_DEPTH, &depth, error))
        return false;
    options->depth = (int)depth;
    if (!glob || str_empty(pattern))
        return true;
    *glob = glob_compile(pattern, error);
    return *glob != NULL;
}

char *attachment_header(const char *name)
{
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    g_autofree char *encoded = g_uri_escape_string(valid, NULL, false);

    if (str_equal(encoded, name))
        return g_strdup_printf("attachment; filename=\"%s\"", name);
    return g_strdup_printf("attachment; filename*=UTF-8''%s", encoded);
}
