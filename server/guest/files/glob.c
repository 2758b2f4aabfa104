#include "guest/files/glob.h"

#include <string.h>

#define MAX_PATTERN_BYTES 512

static void append_literal(GString *regex, char byte)
{
    if (g_ascii_ispunct(byte))
        g_string_append_c(regex, '\\');
    g_string_append_c(regex, byte);
}

/* Translates the piece of a pattern that starts at `at`, and returns its length. */
static size_t append_piece(GString *regex, const char *at, int *open_braces)
{
    const char *set_end = at[0] == '[' && at[1] ? strchr(at + 2, ']') : NULL;

    if (g_str_has_prefix(at, "**")) {
        g_string_append(regex, at[2] == '/' ? "(?:.*/)?" : ".*");
        return at[2] == '/' ? 3 : 2;
    }
    if (at[0] == '\\' && at[1]) {
        append_literal(regex, at[1]);
        return 2;
    }
    if (set_end) {
        bool negated = at[1] == '!' || at[1] == '^';

        g_string_append(regex, negated ? "(?!/)[^" : "[");
        for (const char *member = at + 1 + negated; member < set_end; member++) {
            if (*member == '-')
                g_string_append_c(regex, '-');
            else
                append_literal(regex, *member);
        }
        g_string_append_c(regex, ']');
        return (size_t)(set_end - at) + 1;
    }

    if (*at == '*' || *at == '?') {
        g_string_append(regex, *at == '*' ? "[^/]*" : "[^/]");
    } else if (*at == '{') {
        g_string_append(regex, "(?:");
        ++*open_braces;
    } else if (*open_braces && (*at == ',' || *at == '}')) {
        g_string_append_c(regex, *at == ',' ? '|' : ')');
        *open_braces -= *at == '}';
    } else {
        append_literal(regex, *at);
    }
    return 1;
}

GRegex *glob_compile(const char *pattern, GError **error)
{
    if (strlen(pattern) > MAX_PATTERN_BYTES || !g_utf8_validate(pattern, -1, NULL))
        return FAIL_NULL(error, ERROR_INVALID, "glob must be UTF-8 of at most %d bytes", MAX_PATTERN_BYTES);

    g_autoptr(GString) regex = g_string_new(strchr(pattern, '/') ? "\\A" : "(?:\\A|/)");
    int open_braces = 0;

    for (const char *at = pattern; *at;)
        at += append_piece(regex, at, &open_braces);
    g_string_append(regex, "\\z");

    GRegex *glob = g_regex_new(regex->str, G_REGEX_DOTALL, 0, NULL);
    return glob ? glob
                : FAIL_NULL(error, ERROR_INVALID, "glob '%s' has an open brace or a bad [set]", pattern);
}

bool glob_matches(const GRegex *glob, const char *path)
{
    if (!glob)
        return true;

    g_autofree char *text = g_utf8_make_valid(path, -1);
    return g_regex_match(glob, text, 0, NULL);
}
