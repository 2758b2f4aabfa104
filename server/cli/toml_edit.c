/* Follows just enough of TOML to find where each table and setting begins and ends. */
#include "cli/text_edit.h"

#define BARE_KEY G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_-"
/* Between the keys of a path. */
#define JOINT "\n"

typedef struct {
    const char *line; /* the setting's; NULL if it is absent */
    const char *value;
    const char *value_end;
    const char *next_line;
    const char *header; /* the line of its table; NULL if that has none */
    const char *body;
    int neighbours;         /* the other settings under that header */
    const char *in_the_way; /* a setting that makes the table in another way, which a header would repeat */
} Found;

static const char *skip_spaces(const char *at)
{
    return at + strspn(at, " \t");
}

/* These return the end of what they read, or NULL. */
static const char *skip_string(const char *at)
{
    const char triple[] = {*at, *at, *at, '\0'};
    bool is_long = g_str_has_prefix(at, triple);
    const char *end = is_long ? triple : triple + 2;

    for (at += strlen(end); strncmp(at, end, strlen(end)) != 0;
         at += *at == '\\' && *end == '"' && at[1] ? 2 : 1)
        if (!*at || (*at == '\n' && !is_long))
            return NULL;
    return at + (is_long ? strspn(at, triple) : 1);
}

static const char *skip_value(const char *at)
{
    const char *end = NULL;

    for (int depth = 0; at && *at && (depth > 0 || !strchr("\r\n#", *at));) {
        if (*at == '#') {
            at += strcspn(at, "\n");
        } else if (g_ascii_isspace(*at)) {
            at++;
        } else {
            depth += (*at == '[' || *at == '{') - (*at == ']' || *at == '}');
            at = *at == '"' || *at == '\'' ? skip_string(at) : at + 1;
            end = depth == 0 ? at : NULL;
        }
    }
    return end;
}

static const char *read_keys(const char *at, GString *path)
{
    for (;; at++) {
        const char *start = skip_spaces(at);
        bool quoted = *start == '"' || *start == '\'';

        at = quoted ? skip_string(start) : start + strspn(start, BARE_KEY);
        if (!at || at == start)
            return NULL;

        g_autofree char *key = g_strndup(start + quoted, (size_t)(at - start) - 2 * quoted);
        g_autofree char *plain = *start == '"' ? g_strcompress(key) : NULL;
        g_string_append(g_string_append(path, plain ?: key), JOINT);
        at = skip_spaces(at);
        if (*at != '.')
            return at;
    }
}

static const char *end_line(const char *at)
{
    at = skip_spaces(at);
    if (*at && !strchr("\r\n#", *at))
        return NULL;
    at += strcspn(at, "\n");
    return at + (*at == '\n');
}

static char *join(const char *const *keys, size_t count)
{
    GString *path = g_string_new(NULL);

    for (size_t i = 0; i < count; i++)
        g_string_append(g_string_append(path, keys[i]), JOINT);
    return g_string_free(path, false);
}

static const char *read_header(const char *at, GString *table)
{
    size_t brackets = at[1] == '[' ? 2 : 1;

    at = read_keys(at + brackets, g_string_truncate(table, 0));
    return at && strspn(at, "]") == brackets ? end_line(at + brackets) : NULL;
}

static const char *read_setting(const char *line, const char *table, const char *wanted,
                                const char *wanted_table, Found *found)
{
    g_autoptr(GString) path = g_string_new(table);
    const char *equals = read_keys(line, path);
    const char *value = equals && *equals == '=' ? skip_spaces(equals + 1) : NULL;
    const char *value_end = skip_value(value);
    const char *next_line = value_end ? end_line(value_end) : NULL;

    if (str_equal(path->str, wanted)) {
        found->line = line;
        found->value = value;
        found->value_end = value_end;
        found->next_line = next_line;
    } else if (str_equal(table, wanted_table)) {
        found->neighbours++;
    } else if (g_str_has_prefix(wanted, path->str) ||
               (g_str_has_prefix(path->str, wanted_table) && !g_str_has_prefix(table, wanted_table))) {
        found->in_the_way = line;
    }
    return next_line;
}

static bool find(const GString *text, const char *const *keys, Found *found, GError **error)
{
    size_t count = g_strv_length((char **)keys);
    g_autofree char *wanted = join(keys, count);
    g_autofree char *wanted_table = join(keys, count - 1);
    g_autoptr(GString) table = g_string_new(NULL);

    *found = (Found){.body = count == 1 ? text_start(text) : NULL};
    for (const char *line = text_start(text), *next; line < text->str + text->len; line = next) {
        const char *at = skip_spaces(line);

        next = *at == '[' ? read_header(at, table) : end_line(at) ?: read_setting(line, table->str, wanted, wanted_table, found);
        if (!next || next == line)
            return text_fail(text, line, "this is not valid TOML", error);
        if (*at == '[' && str_equal(table->str, wanted_table)) {
            found->header = line;
            found->body = next;
        }
    }
    return true;
}

static bool get(const GString *text, const char *const *keys, char **value, GError **error)
{
    Found found;

    if (!find(text, keys, &found, error))
        return false;
    *value = found.line ? g_strndup(found.value, (size_t)(found.value_end - found.value)) : NULL;
    return true;
}

static void append_key(GString *text, const char *key)
{
    bool is_bare = !key[strspn(key, BARE_KEY)];

    g_string_append(text, is_bare ? "" : "\"");
    for (; *key; key++)
        g_string_append_printf(text, "%s%c", *key == '"' || *key == '\\' ? "\\" : "", *key);
    g_string_append(text, is_bare ? "" : "\"");
}

static void insert(GString *text, const Found *found, const char *const *keys, const char *value)
{
    const char *newline = text_newline(text);
    const char *at = found->body ?: text->str + text->len;
    g_autoptr(GString) piece = g_string_new(at > text_start(text) && at[-1] != '\n' ? newline : "");

    for (size_t i = 0; !found->body && keys[i + 1]; i++) {
        append_key(g_string_append_c(piece, i ? '.' : '['), keys[i]);
        if (!keys[i + 2])
            g_string_append_printf(piece, "]%s", newline);
    }
    append_key(piece, keys[g_strv_length((char **)keys) - 1]);
    g_string_append_printf(piece, " = %s%s", value, newline);
    text_splice(text, at, at, piece->str);
}

static bool set(GString *text, const char *const *keys, const char *value, GError **error)
{
    Found found;

    if (!find(text, keys, &found, error))
        return false;
    if (value && found.line)
        text_splice(text, found.value, found.value_end, value);
    else if (value && found.in_the_way)
        return text_fail(text, found.in_the_way, "write this as a [table], so that sbx can add to it", error);
    else if (value)
        insert(text, &found, keys, value);
    else if (found.line)
        text_splice(text,
                    found.header && !found.neighbours && found.body == found.line ? found.header : found.line,
                    found.next_line, "");
    return true;
}

const TextFormat TOML_FORMAT = {get, set};
