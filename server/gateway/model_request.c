#include "gateway/model_request.h"

#include "lib/json.h"

#include <string.h>
#include <strings.h>

/* An image costs by its pixels, about this much text at most, however long its base64 is. */
#define MAX_IMAGE_BYTES (8 * KIB)
#define MAX_FILE_BYTES MIB

typedef enum {
    FIELD_MODEL,
    FIELD_STREAM,
    FIELD_STREAM_OPTIONS,
    FIELD_BACKGROUND,
    FIELD_MODELS,
    FIELD_FALLBACKS,
    FIELD_SERVICE_TIER,
    FIELD_SPEED,
    FIELD_CHOICES,
    FIELD_MAX_TOKENS,
    FIELD_MAX_COMPLETION_TOKENS,
    FIELD_MAX_OUTPUT_TOKENS,
} Field;

static const char *const FIELDS[] = {"model",  "stream",     "stream_options",        "background",
                                     "models", "fallbacks",  "service_tier",          "speed",
                                     "n",      "max_tokens", "max_completion_tokens", "max_output_tokens",
                                     NULL};

/* The provider's parser must not be able to read another value for one of those than we do. */
static void read_key(ModelRequest *request, const char *key)
{
    if (strchr(key, '\\') || !g_str_is_ascii(key))
        request->fault = "has a field whose name is not plain ASCII";
    for (unsigned i = 0; FIELDS[i]; i++) {
        if (strcasecmp(FIELDS[i], key) != 0)
            continue;
        if (request->seen & 1U << i || !str_equal(FIELDS[i], key))
            request->fault = "has a field twice, or in the wrong letter case";
        request->names_other_models |= i == FIELD_MODELS || i == FIELD_FALLBACKS;
        request->seen |= 1U << i;
    }
}

static void read_field(ModelRequest *request, const JsonScan *scan, TokenKind kind)
{
    int field = str_index(FIELDS, scan->key);

    if (field < 0 ||
        (kind == TOKEN_LITERAL && (str_equal(scan->text, "null") || str_equal(scan->text, "false"))))
        return;

    g_autofree char *quoted = g_strconcat("\"", scan->text, "\"", NULL);
    g_autoptr(cJSON) value = scan->length < SCAN_TEXT_BYTES ? json_parse(quoted, strlen(quoted), NULL) : NULL;
    const char *text = cJSON_GetStringValue(value);

    if (!text)
        request->fault = "has a field that is too long or not valid text";
    else if (field == FIELD_MODEL)
        g_strlcpy(request->model, text, sizeof request->model);
    else if (field == FIELD_STREAM)
        request->streams = true;
    else if (field == FIELD_BACKGROUND)
        request->fault = "asks for a background response, which cannot be metered";
    else if (field == FIELD_SERVICE_TIER && str_equal(text, "priority"))
        request->tier = "priority";
    else if ((field == FIELD_SERVICE_TIER || field == FIELD_SPEED) && str_equal(text, "fast"))
        request->tier = "fast";
    else if (field == FIELD_CHOICES)
        request->choices = json_scan_count(scan);
    else if (field >= FIELD_MAX_TOKENS)
        request->max_output = MAX(request->max_output, json_scan_count(scan));
}

/* How much text a value costs as. The size of a file that the provider fetches is unknown. */
static size_t weigh(const JsonScan *scan)
{
    if (str_equal(scan->key, "file_url"))
        return MAX_FILE_BYTES;
    if (scan->length <= MAX_IMAGE_BYTES)
        return scan->length;
    if (str_equal(scan->key, "file_data"))
        return MIN(scan->length, MAX_FILE_BYTES);
    return str_index((const char *[]){"data", "url", "image_url", NULL}, scan->key) < 0 ? scan->length
                                                                                        : MAX_IMAGE_BYTES;
}

static void on_token(void *data, const JsonScan *scan, TokenKind kind)
{
    ModelRequest *request = data;

    request->prompt_bytes += kind == TOKEN_STRING ? weigh(scan) : scan->length;
    if (scan->depth == 3 && kind == TOKEN_KEY && str_equal(scan->path[0], "tools"))
        request->names_other_models |= strcasecmp(scan->key, "model") == 0 || strchr(scan->key, '\\');
    else if (scan->depth == 1 && kind == TOKEN_KEY)
        read_key(request, scan->text);
    else if (scan->depth == 1)
        read_field(request, scan, kind);
    else if (scan->depth == 2 && str_equal(scan->path[0], "stream_options") &&
             str_equal(scan->key, "include_usage"))
        request->asks_usage = str_equal(scan->text, "true");
}

bool model_request_feed(ModelRequest *request, const char *bytes, size_t length, GString *out, GError **error)
{
    JsonScan *scan = &request->scan;
    size_t taken = json_scan_feed(scan, bytes, length, on_token, request);

    g_string_append_len(out, bytes, (gssize)(taken - (taken && scan->complete)));
    for (; taken < length; taken++) {
        scan->broken |= !g_ascii_isspace(bytes[taken]);
        g_string_append_c(out, ' ');
    }
    if (scan->broken || (!length && !scan->complete))
        request->fault = "is not one JSON object";
    else if (scan->complete && !*request->model && !request->fault)
        request->fault = "names no model";
    return !request->fault || FAIL(error, ERROR_INVALID, "the request's body %s", request->fault);
}

void model_request_close(const ModelRequest *request, bool lengthen, GString *out)
{
    if (lengthen)
        g_string_append_printf(out, "%*s", (int)strlen(USAGE_OPTION),
                               request->streams && !request->asks_usage ? USAGE_OPTION : "");
    g_string_append_c(out, '}');
}
