#include "cli/text_edit.h"
#include "lib/json.h"

typedef struct {
    const char *start; /* of its key; NULL if there is no such member */
    const char *value;
    const char *end;
    const char *comma_before; /* or NULL */
    int count;                /* of the object's members */
    bool repeated;
} Member;

static const char *skip_blank(const char *at)
{
    for (;;) {
        at += strspn(at, " \t\r\n");
        if (g_str_has_prefix(at, "//"))
            at += strcspn(at, "\n");
        else if (g_str_has_prefix(at, "/*") && strstr(at + 2, "*/"))
            at = strstr(at + 2, "*/") + 2;
        else
            return at;
    }
}

/* These move *at past what they read, or to the fault. */
static bool skip_string(const char **at)
{
    if (**at != '"')
        return false;
    for (++*at; **at != '"'; *at += **at == '\\' && (*at)[1] ? 2 : 1)
        if (!**at || **at == '\n')
            return false;
    ++*at;
    return true;
}

static bool skip_value(const char **at, int depth, const char *wanted, Member *found);

static bool key_is(const char *start, const char *end, const char *wanted)
{
    g_autoptr(cJSON) key = wanted ? json_parse_lossy(start, (size_t)(end - start), NULL) : NULL;

    return key && str_equal(key->valuestring, wanted);
}

static bool skip_items(const char **at, int depth, const char *wanted, Member *found)
{
    bool is_object = **at == '{';
    const char *comma = NULL;

    for (*at = skip_blank(*at + 1); **at != (is_object ? '}' : ']'); found->count++) {
        Member member = {
            .start = *at, .comma_before = comma, .count = found->count, .repeated = found->start != NULL};

        if ((found->count && !comma) || (is_object && !skip_string(at)))
            return false;

        bool is_wanted = is_object && key_is(member.start, *at, wanted);
        if (is_object && *(*at = skip_blank(*at)) != ':')
            return false;
        member.value = *at = skip_blank(*at + is_object);
        if (!skip_value(at, depth + 1, NULL, &(Member){0}))
            return false;
        member.end = *at;
        if (is_wanted)
            *found = member;
        *at = skip_blank(*at);
        comma = **at == ',' ? *at : NULL;
        *at = skip_blank(*at + (comma != NULL));
    }
    ++*at;
    return true;
}

static bool skip_value(const char **at, int depth, const char *wanted, Member *found)
{
    if (**at == '{' || **at == '[')
        return depth < JSON_MAX_DEPTH && skip_items(at, depth, wanted, found);
    if (**at == '"')
        return skip_string(at);

    size_t length = strspn(*at, G_CSET_a_2_z G_CSET_DIGITS "E.+-");
    *at += length;
    return length > 0;
}

/* Goes down as far as the keys exist. *object is the last object reached, and *keys what is left of them. */
static bool find(const GString *text, const char *const **keys, const char **object, Member *member,
                 GError **error)
{
    const char *end = *object = skip_blank(text_start(text));

    if (strlen(text->str) != text->len || !skip_value(&end, 0, NULL, &(Member){0}) ||
        *(end = skip_blank(end)))
        return text_fail(text, end, "this is not valid JSON", error);
    for (;; ++*keys, *object = member->value) {
        const char *at = *object;

        *member = (Member){0};
        if (*at != '{')
            return text_fail(text, at, "an object is needed here", error);
        skip_value(&at, 0, **keys, member);
        if (member->repeated)
            return text_fail(text, member->start, "this key appears twice", error);
        if (!member->start || !(*keys)[1])
            return true;
    }
}

static bool is_blank(const GString *text)
{
    return skip_blank(text_start(text)) == text->str + text->len;
}

static bool get(const GString *text, const char *const *keys, char **value, GError **error)
{
    const char *object = NULL;
    Member member = {0};

    if (!is_blank(text) && !find(text, &keys, &object, &member, error))
        return false;
    *value = member.start ? g_strndup(member.value, (size_t)(member.end - member.value)) : NULL;
    return true;
}

static char *render(const char *const *keys, const char *value)
{
    g_autofree char *inner = keys[1] ? render(keys + 1, value) : NULL;

    return inner ? g_strdup_printf("\"%s\": { %s }", *keys, inner)
                 : g_strdup_printf("\"%s\": %s", *keys, value);
}

/* As the first member, where no comment or trailing comma is in the way. */
static void insert(GString *text, const char *object, bool has_others, const char *const *keys,
                   const char *value)
{
    g_autofree char *space = g_strndup(object + 1, strspn(object + 1, " \t\r\n"));
    g_autofree char *member = render(keys, value);
    g_autofree char *piece = g_strconcat(space, member, has_others ? "," : "", NULL);

    text_splice(text, object + 1, object + 1, piece);
}

static void erase(GString *text, const char *object, const Member *member)
{
    const char *from = member->start;
    const char *after = skip_blank(member->end);
    bool has_comma = *after == ',';

    while (g_ascii_isspace(from[-1]))
        from--;
    /* The line break that ends a comment must stay. */
    if (from != (member->comma_before ?: object) + 1)
        from = member->start;

    ptrdiff_t comma_before = member->comma_before && !has_comma ? member->comma_before - text->str : -1;
    text_splice(text, from, has_comma ? after + 1 : member->end, "");
    if (comma_before >= 0)
        g_string_erase(text, comma_before, 1);
}

static bool set(GString *text, const char *const *keys, const char *value, GError **error)
{
    const char *const *left = keys;
    const char *object = NULL;
    Member member;

    if (is_blank(text) && !value)
        return true;
    if (is_blank(text))
        g_string_append(text, text->len ? "\n{\n}\n" : "{\n}\n");
    if (!find(text, &left, &object, &member, error))
        return false;
    if (value && member.start) {
        text_splice(text, member.value, member.end, value);
    } else if (value) {
        insert(text, object, member.count > 0, left, value);
    } else if (member.start && member.count == 1 && left > keys) {
        g_autofree const char **parent = g_new0(const char *, left - keys + 1);

        memcpy(parent, keys, (size_t)(left - keys) * sizeof *keys);
        return set(text, parent, NULL, error);
    } else if (member.start) {
        erase(text, object, &member);
    }
    return true;
}

const TextFormat JSONC_FORMAT = {get, set};
