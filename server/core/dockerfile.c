#include "core/dockerfile.h"

#include <string.h>

#define MAX_VALUE_BYTES (4 * KIB)

typedef struct {
    const cJSON *args;
    GHashTable *variables; /* the ARGs before the first FROM */
    GHashTable *stages;    /* by name and by number */
    int stage_count;
} Scan;

static bool matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_DOLLAR_ENDONLY | G_REGEX_CASELESS, 0);
}

bool image_name_check(const char *name, GError **error)
{
    if (!matches("^[a-z0-9][a-z0-9._:/@-]{0,254}$", name) || matches("\\.\\.|//|[/:@.]$", name))
        return FAIL(error, ERROR_INVALID, "'%.100s' is not an image's name, such as debian:12", name);
    if (matches("^(sha256:)?[0-9a-f]+$", name))
        return FAIL(error, ERROR_INVALID, "'%s' could be an image's id; give a name with its tag", name);
    if (matches("(^|/)(" BUILT_IMAGE_PREFIX "|sandboxd-clean)", name))
        return FAIL(error, ERROR_INVALID, "the image '%s' cannot be named: it belongs to a sandbox", name);
    return true;
}

static gboolean on_variable(const GMatchInfo *match, GString *out, void *variables)
{
    g_autofree char *bare = g_match_info_fetch(match, 1);
    g_autofree char *braced = g_match_info_fetch(match, 2);
    g_autofree char *operation = g_match_info_fetch(match, 3);
    g_autofree char *word = g_match_info_fetch(match, 4);
    const char *value = g_hash_table_lookup(variables, str_empty(bare) ? braced : bare) ?: "";

    if (str_equal(operation, "-"))
        value = *value ? value : word;
    else if (str_equal(operation, "+"))
        value = *value ? word : "";
    g_string_append(out, value);
    return out->len > MAX_VALUE_BYTES;
}

/* What this does not understand stays, and is then no image's name. */
static char *expand(const Scan *scan, const char *word)
{
    g_autoptr(GRegex) variable = g_regex_new("\\$(\\w+)|\\$\\{(\\w+)(?::([-+])([^${}]*))?\\}", 0, 0, NULL);
    g_autofree char *plain = strchr(word, '\'') && strchr(word, '$') ? NULL : g_shell_unquote(word, NULL);

    return plain ? g_regex_replace_eval(variable, plain, -1, 0, 0, on_variable, scan->variables, NULL)
                 : g_strdup(word);
}

static bool check_source(const Scan *scan, const char *name, GError **error)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);

    return g_hash_table_contains(scan->stages, lower) || image_name_check(name, error);
}

static void read_arg(Scan *scan, const char *word)
{
    char *name = g_strndup(word, strcspn(word, "="));
    const char *given = json_string(scan->args, name);
    const char *equals = strchr(word, '=');

    g_hash_table_replace(scan->variables, name,
                         given ? g_strdup(given) : expand(scan, equals ? equals + 1 : ""));
}

static bool read_from(Scan *scan, char **words, GError **error)
{
    while (*words && g_str_has_prefix(*words, "--"))
        words++;
    if (!*words)
        return FAIL(error, ERROR_INVALID, "FROM needs an image");

    g_autofree char *name = expand(scan, *words);
    /* A stage's number means nothing here, where it would be taken for an id. */
    if (!(g_ascii_isdigit(*name) ? image_name_check(name, error) : check_source(scan, name, error)))
        return false;
    if (words[1] && words[2])
        g_hash_table_add(scan->stages, g_ascii_strdown(words[2], -1));
    g_hash_table_add(scan->stages, g_strdup_printf("%d", scan->stage_count++));
    return true;
}

static bool read_copy(const Scan *scan, char **words, GError **error)
{
    for (; *words && g_str_has_prefix(*words, "--"); words++) {
        g_autofree char *flag = g_shell_unquote(*words, NULL);

        if (flag && g_str_has_prefix(flag, "--from=") && !check_source(scan, flag + strlen("--from="), error))
            return false;
    }
    return true;
}

static bool read_instruction(Scan *scan, char *line, GError **error)
{
    g_auto(GStrv) all = g_regex_split_simple("\\s+", g_strstrip(line), 0, 0);
    char **words = all + (*all && g_ascii_strcasecmp(*all, "ONBUILD") == 0);

    if (!*words)
        return true;
    if (g_ascii_strcasecmp(*words, "FROM") == 0)
        return read_from(scan, words + 1, error);
    if (g_ascii_strcasecmp(*words, "COPY") == 0)
        return read_copy(scan, words + 1, error);
    if (g_ascii_strcasecmp(*words, "ARG") == 0 && !scan->stage_count)
        while (*++words)
            read_arg(scan, *words);
    return true;
}

static bool read_lines(Scan *scan, char **lines, char escape, GError **error)
{
    g_autoptr(GString) instruction = g_string_new(NULL);

    for (int i = 0; lines[i]; i++) {
        const char *line = g_strchomp(lines[i]);
        const char *first = line + strspn(line, " \t");
        size_t length = strlen(line);

        if (!*first || *first == '#')
            continue;

        bool continues = line[length - 1] == escape;
        g_string_append_len(instruction, line, (gssize)(length - continues));
        if (continues)
            continue;
        if (!read_instruction(scan, instruction->str, error)) {
            g_prefix_error(error, "line %d: ", i + 1);
            return false;
        }
        g_string_truncate(instruction, 0);
    }
    return read_instruction(scan, instruction->str, error);
}

bool dockerfile_check(const char *text, const cJSON *args, GError **error)
{
    g_autofree char *valid = g_utf8_make_valid(text + (g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0), -1);
    g_auto(GStrv) lines = g_strsplit(valid, "\n", -1);
    g_autoptr(GHashTable) variables = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GHashTable) stages = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Scan scan = {.args = args, .variables = variables, .stages = stages};
    bool backtick =
        matches("\\A([ \\t]*#[ \\t]*syntax[ \\t]*=.*\\r?\\n)?[ \\t]*#[ \\t]*escape[ \\t]*=[ \\t]*`", valid);

    return read_lines(&scan, lines, backtick ? '`' : '\\', error) &&
           (scan.stage_count || FAIL(error, ERROR_INVALID, "it has no FROM"));
}
