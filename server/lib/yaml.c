#include "lib/yaml.h"

#include <math.h>
#include <string.h>
#include <yaml.h>

#define MAX_TAG_DIRECTIVES 100
#define NO_BREAK_SPACE "\xc2\xa0"
#define SYNTAX_ADVICE "check the indentation, and quote text that holds ': ' or starts with punctuation"

typedef struct {
    int line;
    char text[]; /* of a scalar */
} Origin;

struct YamlSource {
    cJSON *root;
    GHashTable *origins; /* cJSON to Origin */
};

typedef struct {
    yaml_parser_t parser;
    yaml_event_t event; /* the current one */
    const char *text;
    size_t length;
    YamlSource *source;
} Reader;

static int event_line(const Reader *reader)
{
    return (int)reader->event.start_mark.line + 1;
}

static bool refuse(const Reader *reader, const char *problem, GError **error)
{
    return FAIL(error, ERROR_INVALID, "line %d: %s", event_line(reader), problem);
}

static size_t line_at(const Reader *reader, size_t offset)
{
    size_t line = 1;

    for (size_t i = 0; i < offset; i++)
        line += reader->text[i] == '\n';
    return line;
}

/* libyaml's messages describe its own state, so the commonest causes get ours. */
static bool fail_syntax(const Reader *reader, GError **error)
{
    const yaml_parser_t *parser = &reader->parser;
    size_t line = parser->problem_mark.line + 1;

    if (parser->error == YAML_READER_ERROR)
        return FAIL(error, ERROR_INVALID, "line %zu: not UTF-8 text: %s",
                    line_at(reader, parser->problem_offset), parser->problem);

    const char *odd_space = g_strstr_len(reader->text, (gssize)reader->length, NO_BREAK_SPACE);
    size_t odd_line = odd_space ? line_at(reader, (size_t)(odd_space - reader->text)) : 0;
    if (odd_line && (odd_line == line || odd_line + 1 == line))
        return FAIL(error, ERROR_INVALID, "line %zu: a no-break space (U+00A0) is not a space to YAML",
                    odd_line);
    if (*parser->buffer.pointer == '\t')
        return FAIL(error, ERROR_INVALID, "line %zu: YAML is indented with spaces, not tabs", line);
    if (*parser->buffer.pointer == '`')
        return FAIL(error, ERROR_INVALID, "line %zu: '`' cannot start a value; remove any Markdown fence",
                    line);
    if (parser->context)
        return FAIL(error, ERROR_INVALID, "line %zu: %s %s from line %zu; " SYNTAX_ADVICE, line,
                    parser->problem, parser->context, parser->context_mark.line + 1);
    return FAIL(error, ERROR_INVALID, "line %zu: %s; " SYNTAX_ADVICE, line, parser->problem);
}

static bool next_event(Reader *reader, GError **error)
{
    yaml_event_delete(&reader->event);
    return yaml_parser_parse(&reader->parser, &reader->event) || fail_syntax(reader, error);
}

static cJSON *type_plain_scalar(const char *text)
{
    static const char *const NULLS[] = {"", "~", "null", "Null", "NULL", NULL};
    static const char *const BOOLEANS[] = {"true", "True", "TRUE", "false", "False", "FALSE", NULL};
    int boolean = str_index(BOOLEANS, text);

    if (str_index(NULLS, text) >= 0)
        return cJSON_CreateNull();
    if (boolean >= 0)
        return cJSON_CreateBool(boolean < 3);
    if (!text[strspn(text, "0123456789+-.eE")]) {
        char *end = NULL;
        double number = g_ascii_strtod(text, &end);

        if (!*end && isfinite(number))
            return cJSON_CreateNumber(number);
    }
    return cJSON_CreateString(text);
}

static const char *scalar_text(const Reader *reader, GError **error)
{
    const char *text = (const char *)reader->event.data.scalar.value;

    if (strlen(text) == reader->event.data.scalar.length)
        return text;
    refuse(reader, "text must not hold NUL", error);
    return NULL;
}

static cJSON *remember(Reader *reader, cJSON *value, int line, const char *text)
{
    size_t size = strlen(text) + 1;
    Origin *origin = g_malloc(sizeof *origin + size);

    origin->line = line;
    memcpy(origin->text, text, size);
    g_hash_table_insert(reader->source->origins, value, origin);
    return value;
}

static cJSON *read_value(Reader *reader, int line, int depth, GError **error);

static bool read_sequence(Reader *reader, cJSON *array, int depth, GError **error)
{
    while (next_event(reader, error)) {
        if (reader->event.type == YAML_SEQUENCE_END_EVENT)
            return true;

        cJSON *item = read_value(reader, event_line(reader), depth, error);
        if (!item)
            return false;
        json_add(array, NULL, item);
    }
    return false;
}

static bool read_mapping(Reader *reader, cJSON *object, int depth, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);

    while (next_event(reader, error)) {
        if (reader->event.type == YAML_MAPPING_END_EVENT)
            return true;
        if (reader->event.type != YAML_SCALAR_EVENT)
            return refuse(reader, "a key must be text", error);

        int line = event_line(reader);
        g_autofree char *key = g_strdup(scalar_text(reader, error));
        if (!key)
            return false;
        if (g_hash_table_contains(seen, key))
            return FAIL(error, ERROR_INVALID, "line %d: the key '%.100s' is given twice", line, key);

        cJSON *item = next_event(reader, error) ? read_value(reader, line, depth, error) : NULL;
        if (!item)
            return false;
        json_add(object, key, item);
        g_hash_table_add(seen, item->string);
    }
    return false;
}

static cJSON *read_value(Reader *reader, int line, int depth, GError **error)
{
    const yaml_event_t *event = &reader->event;

    if (g_hash_table_size(reader->source->origins) >= JSON_MAX_VALUES)
        return FAIL_NULL(error, ERROR_INVALID, "line %d: more than %d values", line, JSON_MAX_VALUES);
    if (event->type == YAML_ALIAS_EVENT) {
        refuse(reader, "aliases (*name) are not supported; quote text that starts with '*'", error);
        return NULL;
    }
    if (event->type == YAML_SCALAR_EVENT) {
        const char *text = scalar_text(reader, error);
        const char *tag = (const char *)event->data.scalar.tag;

        if (!text)
            return NULL;
        /* Otherwise `command: ! test -f x` would silently lose its first word. */
        if (tag && !str_equal(tag, YAML_STR_TAG)) {
            refuse(reader, "tags (!name) are not supported; quote text that starts with '!'", error);
            return NULL;
        }
        bool plain = !tag && event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
        return remember(reader, plain ? type_plain_scalar(text) : cJSON_CreateString(text), line, text);
    }
    if (depth >= JSON_MAX_DEPTH)
        return FAIL_NULL(error, ERROR_INVALID, "line %d: nested more than %d deep", line, JSON_MAX_DEPTH);

    bool is_list = event->type == YAML_SEQUENCE_START_EVENT;
    g_autoptr(cJSON) value = remember(reader, is_list ? cJSON_CreateArray() : cJSON_CreateObject(), line, "");
    if (!(is_list ? read_sequence : read_mapping)(reader, value, depth + 1, error))
        return NULL;
    return g_steal_pointer(&value);
}

/* Empty documents, such as a final "---" makes, are passed over. */
static bool read_stream(Reader *reader, GError **error)
{
    YamlSource *source = reader->source;

    source->root = remember(reader, cJSON_CreateNull(), 1, "");
    while (next_event(reader, error)) {
        yaml_event_type_t type = reader->event.type;

        if (type == YAML_STREAM_END_EVENT)
            return true;
        if (type == YAML_STREAM_START_EVENT || type == YAML_DOCUMENT_START_EVENT ||
            type == YAML_DOCUMENT_END_EVENT ||
            (type == YAML_SCALAR_EVENT && !reader->event.data.scalar.length &&
             reader->event.data.scalar.plain_implicit))
            continue;
        if (!cJSON_IsNull(source->root))
            return refuse(reader, "a second document starts here; only one is allowed", error);
        cJSON_Delete(source->root);
        source->root = read_value(reader, event_line(reader), 0, error);
        if (!source->root)
            return false;
    }
    return false;
}

static size_t count_of(const char *text, size_t length, const char *word, size_t word_length)
{
    size_t count = 0;

    for (const char *at = text; (at = memmem(at, length - (size_t)(at - text), word, word_length)); at++)
        count++;
    return count;
}

/* libyaml compares each such directive with all before it. It also reads UTF-16. */
static bool check_directives(const char *text, size_t length, GError **error)
{
    return count_of(text, length, "%TAG", 4) + count_of(text, length, "%\0T\0A\0G", 7) <=
               MAX_TAG_DIRECTIVES ||
           FAIL(error, ERROR_INVALID, "line 1: there are over %d %%TAG directives", MAX_TAG_DIRECTIVES);
}

YamlSource *yaml_source_parse(const char *text, size_t length, GError **error)
{
    g_autoptr(YamlSource) source = g_new0(YamlSource, 1);
    Reader reader = {.text = length ? text : "", .length = length, .source = source};

    source->origins = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    if (!yaml_parser_initialize(&reader.parser))
        g_error("out of memory");
    yaml_parser_set_input_string(&reader.parser, (const unsigned char *)reader.text, length);

    bool ok = check_directives(reader.text, length, error) && read_stream(&reader, error);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    return ok ? g_steal_pointer(&source) : NULL;
}

void yaml_source_free(YamlSource *source)
{
    cJSON_Delete(source->root);
    g_hash_table_unref(source->origins);
    g_free(source);
}

const cJSON *yaml_source_root(const YamlSource *source)
{
    return source->root;
}

int yaml_source_line(const YamlSource *source, const cJSON *value)
{
    const Origin *origin = g_hash_table_lookup(source->origins, value);

    return origin->line;
}

const char *yaml_source_text(const YamlSource *source, const cJSON *value)
{
    const Origin *origin = g_hash_table_lookup(source->origins, value);

    return cJSON_IsArray(value) || cJSON_IsObject(value) ? NULL : origin->text;
}

cJSON *yaml_parse(const char *text, size_t length, GError **error)
{
    g_autoptr(YamlSource) source = yaml_source_parse(text, length, error);

    return source ? g_steal_pointer(&source->root) : NULL;
}
