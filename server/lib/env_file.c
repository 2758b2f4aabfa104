#include "lib/env_file.h"

#include <string.h>

#define BLANK " \t"
#define BOM "\xef\xbb\xbf"

/* What follows the name and its '=', or NULL. */
static const char *assigned(const char *line, const char *name)
{
    line += strspn(line, BLANK);
    if (g_str_has_prefix(line, "export") && strspn(line + strlen("export"), BLANK))
        line += strlen("export") + strspn(line + strlen("export"), BLANK);
    if (!g_str_has_prefix(line, name))
        return NULL;
    line += strlen(name) + strspn(line + strlen(name), BLANK);
    return *line == '=' ? line + 1 + strspn(line + 1, BLANK) : NULL;
}

char *env_file_value(const char *text, const char *name, GError **error)
{
    g_auto(GStrv) lines = g_strsplit(g_str_has_prefix(text, BOM) ? text + strlen(BOM) : text, "\n", -1);
    const char *raw = "";

    for (char **line = lines; *line; line++)
        raw = assigned(*line, name) ?: raw;

    bool quoted = *raw == '"' || *raw == '\'';
    const char *end = quoted ? strchr(raw + 1, *raw) : strstr(raw, " #") ?: raw + strlen(raw);
    if (!end)
        return FAIL_NULL(error, ERROR_INVALID, "%s has a quote that does not end on its line", name);

    g_autofree char *value = g_strndup(raw + quoted, (size_t)(end - raw - quoted));
    if (*raw != '\'' && strpbrk(value, "$\\"))
        return FAIL_NULL(error, ERROR_INVALID, "%s holds a $ or a backslash; put its value in single quotes",
                         name);
    return g_strdup(g_strstrip(value));
}
