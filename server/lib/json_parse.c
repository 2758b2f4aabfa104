#include "lib/json.h"

#include <string.h>

/* Objects with more fields than this are checked for duplicates with a hash table. */
#define FEW_FIELDS 16

/* The code unit of the \uXXXX at `at`, or -1. */
static int escape_unit(const char *at, const char *end)
{
    int unit = 0;

    if (end - at < 6 || at[0] != '\\' || at[1] != 'u')
        return -1;
    for (int i = 2; i < 6; i++) {
        if (!g_ascii_isxdigit(at[i]))
            return -1;
        unit = unit * 16 + g_ascii_xdigit_value(at[i]);
    }
    return unit;
}

/* The length of the \u escape or surrogate pair at `at`, or 0 if a C string cannot hold its value. */
static size_t escape_length(const char *at, const char *end)
{
    int unit = escape_unit(at, end);

    if (unit >= 0xd800 && unit < 0xdc00) {
        int low = escape_unit(at + 6, end);

        return low >= 0xdc00 && low < 0xe000 ? 12 : 0;
    }
    return unit <= 0 || (unit >= 0xdc00 && unit < 0xe000) ? 0 : 6;
}

/* Checks what cJSON does not. With `repair`, a writable alias of `text`, mends escapes in place. */
static bool scan(const char *text, size_t length, char *repair, GError **error)
{
    const char *end = text + length;
    bool in_string = false;
    size_t values = 0;
    int depth = 0;

    for (size_t i = 0; i < length; i++) {
        char c = text[i];

        if (c == '"') {
            in_string = !in_string;
        } else if (!in_string) {
            depth += (c == '[' || c == '{') - (c == ']' || c == '}');
            if (depth > JSON_MAX_DEPTH)
                return FAIL(error, ERROR_INVALID, "JSON is nested deeper than %d levels", JSON_MAX_DEPTH);
            if ((c == ',' || c == '[' || c == '{') && ++values > JSON_MAX_VALUES)
                return FAIL(error, ERROR_TOO_LARGE, "JSON holds more than %d values", JSON_MAX_VALUES);
        } else if ((unsigned char)c < 0x20) {
            return FAIL(error, ERROR_INVALID, "invalid JSON: unescaped control character at byte %zu", i);
        } else if (c == '\\' && i + 1 < length && text[i + 1] != 'u') {
            i++;
        } else if (c == '\\') {
            size_t skip = escape_length(text + i, end);

            if (!skip && (!repair || escape_unit(text + i, end) < 0))
                return FAIL(error, ERROR_INVALID, "invalid JSON: NUL or broken \\u escape at byte %zu", i);
            if (!skip)
                memcpy(repair + i + 2, (char[]){'f', 'f', 'f', 'd'}, 4);
            i += (skip ? skip : 6) - 1;
        }
    }
    return true;
}

static const char *find_duplicate(const cJSON *object)
{
    g_autoptr(GHashTable) seen = NULL;

    if (cJSON_GetArraySize(object) > FEW_FIELDS)
        seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (cJSON *field = object->child; field; field = field->next)
        if (seen ? !g_hash_table_add(seen, field->string) : json_item(object, field->string) != field)
            return field->string;
    return NULL;
}

static bool check_duplicates(const cJSON *json, GError **error)
{
    const char *key = cJSON_IsObject(json) ? find_duplicate(json) : NULL;

    if (key)
        return FAIL(error, ERROR_INVALID, "invalid JSON: field '%.100s' appears twice", key);
    for (const cJSON *child = json->child; child; child = child->next)
        if (!check_duplicates(child, error))
            return false;
    return true;
}

static cJSON *parse_scanned(const char *text, size_t length, GError **error)
{
    const char *stop = text;
    g_autoptr(cJSON) json = cJSON_ParseWithLengthOpts(text, length, &stop, false);

    while (json && stop < text + length && g_ascii_isspace(*stop))
        stop++;
    if (!json || stop != text + length)
        return FAIL_NULL(error, ERROR_INVALID, "invalid JSON at byte %td", stop - text);
    return g_steal_pointer(&json);
}

cJSON *json_parse(const char *text, size_t length, GError **error)
{
    const char *stop = NULL;

    if (!g_utf8_validate_len(text, length, &stop))
        return FAIL_NULL(error, ERROR_INVALID, "invalid JSON: NUL or invalid UTF-8 at byte %td", stop - text);
    if (!scan(text, length, NULL, error))
        return NULL;

    g_autoptr(cJSON) json = parse_scanned(text, length, error);
    return json && check_duplicates(json, error) ? g_steal_pointer(&json) : NULL;
}

cJSON *json_parse_lossy(const char *text, size_t length, GError **error)
{
    g_autofree char *valid = g_utf8_make_valid(text, (gssize)length);
    size_t valid_length = strlen(valid);

    return scan(valid, valid_length, valid, error) ? parse_scanned(valid, valid_length, error) : NULL;
}
