#include "lib/git_names.h"

#include <string.h>

bool git_read_branch(const cJSON *object, const char *key, const char **out, GError **error)
{
    /* The rules of git check-ref-format --branch. */
    static const char FORBIDDEN[] =
        "[\\x00-\\x20\\x7f~^:?*[\\\\]|\\.\\.|@\\{|//|(^|/)\\.|\\.lock(/|$)|^[-/]|[./]$|^@$";
    const char *name = NULL;

    if (!json_read_string(object, key, GIT_MAX_NAME_BYTES, &name, error))
        return false;
    if (str_empty(name))
        return true;
    if (g_regex_match_simple(FORBIDDEN, name, 0, 0) || g_str_has_prefix(name, "refs/"))
        return FAIL(error, ERROR_INVALID, "'%s' is not a valid branch name: '%s'", key, name);
    *out = name;
    return true;
}

bool git_check_folder(const char *folder, GError **error)
{
    return (strlen(folder) <= GIT_MAX_NAME_BYTES &&
            g_regex_match_simple("^(\\.|\\w[\\w.-]*(/\\w[\\w.-]*)*)\\z", folder, G_REGEX_RAW, 0)) ||
           FAIL(error, ERROR_INVALID,
                "a repository's folder is '.' or a relative path of letters, digits, '.', '_' and '-'");
}

bool git_is_commit(const char *text)
{
    return text && strlen(text) == 40 && strspn(text, "0123456789abcdef") == 40;
}
