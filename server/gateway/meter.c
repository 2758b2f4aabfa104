#include "gateway/meter.h"

#include <string.h>

#define DATA_FIELD "data:"

static const struct {
    const char *group; /* the object within `usage`, or NULL */
    const char *name;
    Figure figure;
} FIGURES[] = {
    /* Messages and Responses */
    {NULL, "input_tokens", FIGURE_INPUT},
    {NULL, "output_tokens", FIGURE_OUTPUT},
    /* Messages */
    {NULL, "cache_read_input_tokens", FIGURE_CACHE_READ},
    {NULL, "cache_creation_input_tokens", FIGURE_CACHE_WRITE},
    {"cache_creation", "ephemeral_1h_input_tokens", FIGURE_CACHE_WRITE_1H},
    /* Responses */
    {"input_tokens_details", "cached_tokens", FIGURE_INPUT_READ},
    {"input_tokens_details", "cache_write_tokens", FIGURE_INPUT_WRITTEN},
    {"output_tokens_details", "reasoning_tokens", FIGURE_REASONING},
    /* Chat Completions */
    {NULL, "prompt_tokens", FIGURE_INPUT},
    {NULL, "completion_tokens", FIGURE_OUTPUT},
    {NULL, "total_tokens", FIGURE_TOTAL},
    {"prompt_tokens_details", "cached_tokens", FIGURE_INPUT_READ},
    {"prompt_tokens_details", "cache_write_tokens", FIGURE_INPUT_WRITTEN},
    {"completion_tokens_details", "reasoning_tokens", FIGURE_REASONING},
};

/* Matched within an error's `type` or `code`, in this order. */
static const struct {
    const char *word;
    int status;
} FAILURES[] = {{"rate_limit", 429}, {"insufficient_quota", 402}, {"billing", 402},  {"authentication", 401},
                {"overloaded", 503}, {"server_error", 500},       {"api_error", 500}};

/* Events wrap what a whole reply has at its top. */
static size_t top_level(const JsonScan *scan)
{
    return str_equal(scan->path[0], "message") || str_equal(scan->path[0], "response");
}

/* The model can write a "usage" of its own into a tool call, so only the provider's places count. Anthropic's
 * totals leave out compaction and advisors, which its `iterations` list with all the rest. */
static void read_figure(Meter *meter, const JsonScan *scan)
{
    size_t at = top_level(scan);

    if (scan->depth < at + 2 || !str_equal(scan->path[at], "usage"))
        return;

    bool iterated = scan->depth == at + 4 && str_equal(scan->path[at + 1], "iterations");
    if (scan->depth > at + 3 && !iterated)
        return;

    const char *group = scan->depth == at + 3 ? scan->path[at + 1] : NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(FIGURES); i++) {
        Figure figure = FIGURES[i].figure;

        if (!str_equal(FIGURES[i].group, group) || !str_equal(FIGURES[i].name, scan->key))
            continue;

        int64_t count = iterated ? meter->iterations[figure] += json_scan_count(scan) : json_scan_count(scan);
        if (count > meter->figures[figure]) {
            meter->figures[figure] = count;
            meter->output_rose |= figure == FIGURE_OUTPUT;
        }
    }
}

/* A provider that has answered 200 reports a failure within the stream. */
static void read_failure(Meter *meter, const JsonScan *scan)
{
    size_t at = top_level(scan);
    bool in_error = scan->depth == at + 2 && str_equal(scan->path[at], "error");

    if (str_equal(scan->text, "null") || meter->failure > 400 ||
        !(str_equal(scan->key, "code") ? in_error || scan->depth == 1
                                       : in_error && str_equal(scan->key, "type")))
        return;

    int64_t status = json_scan_count(scan);
    meter->failure = status >= 400 && status < 600 ? (int)status : in_error ? 400 : meter->failure;
    for (size_t i = 0; i < G_N_ELEMENTS(FAILURES) && meter->failure <= 400; i++)
        if (strstr(scan->text, FAILURES[i].word))
            meter->failure = FAILURES[i].status;
}

static bool is_model_text(const Meter *meter, const JsonScan *scan)
{
    static const char *const KEYS[] = {"delta",   "text",      "thinking",          "partial_json", "content",
                                       "refusal", "arguments", "reasoning_content", "reasoning",    NULL};

    /* A stream repeats its text whole in other events. */
    return (meter->form == REPLY_WHOLE || str_equal(scan->path[0], "delta") ||
            (scan->depth > 3 && str_equal(scan->path[2], "delta"))) &&
           str_index(KEYS, scan->key) >= 0;
}

static void on_token(void *data, const JsonScan *scan, TokenKind kind)
{
    Meter *meter = data;

    if (kind != TOKEN_KEY)
        read_failure(meter, scan);
    if (kind == TOKEN_LITERAL)
        read_figure(meter, scan);
    else if (kind == TOKEN_STRING && is_model_text(meter, scan))
        meter->uncounted_bytes += scan->length;
}

static void end_object(Meter *meter)
{
    if (meter->output_rose)
        meter->uncounted_bytes = 0;
    meter->output_rose = false;
    memset(meter->iterations, 0, sizeof meter->iterations);
    meter->scan = (JsonScan){0};
}

static void read_json(Meter *meter, const char *bytes, size_t length)
{
    for (size_t at = 0; at < length && !meter->scan.broken;) {
        at += json_scan_feed(&meter->scan, bytes + at, length - at, on_token, meter);
        if (meter->scan.complete)
            end_object(meter);
    }
}

static void read_line_part(Meter *meter, const char *bytes, size_t length)
{
    for (; length && !meter->skipping && meter->column < strlen(DATA_FIELD); bytes++, length--)
        meter->skipping = *bytes != DATA_FIELD[meter->column++];
    if (!meter->skipping)
        read_json(meter, bytes, length);
}

/* An object may go on in the next `data:` line. What is no object, such as [DONE], ends with its line. */
static void read_events(Meter *meter, const char *bytes, size_t length)
{
    for (const char *end; (end = memchr(bytes, '\n', length));
         length -= (size_t)(end + 1 - bytes), bytes = end + 1) {
        read_line_part(meter, bytes, (size_t)(end - bytes));
        if (meter->scan.broken || meter->column <= 1)
            end_object(meter);
        meter->column = 0;
        meter->skipping = false;
    }
    read_line_part(meter, bytes, length);
}

void meter_feed(Meter *meter, const char *bytes, size_t length)
{
    /* Some providers send blank lines while they think, and not all name the right Content-Type. */
    for (; length && meter->form == REPLY_UNKNOWN && !g_ascii_isgraph(*bytes); length--)
        bytes++;
    if (length && meter->form == REPLY_UNKNOWN)
        meter->form = *bytes == '{' ? REPLY_WHOLE : REPLY_EVENTS;
    if (meter->form == REPLY_WHOLE)
        read_json(meter, bytes, length);
    else
        read_events(meter, bytes, length);
}

static int64_t estimate(size_t bytes)
{
    return (int64_t)((bytes + BYTES_PER_TOKEN - 1) / BYTES_PER_TOKEN);
}

Usage meter_usage(const Meter *meter, size_t prompt_bytes)
{
    const int64_t *figures = meter->figures;
    int64_t read = MIN(figures[FIGURE_INPUT_READ], figures[FIGURE_INPUT]);
    int64_t written = MIN(figures[FIGURE_INPUT_WRITTEN], figures[FIGURE_INPUT] - read);
    size_t uncounted = meter->output_rose ? 0 : meter->uncounted_bytes;
    /* Proxies that translate between the APIs give both kinds of figure for the same tokens. */
    Usage usage = {
        .input = figures[FIGURE_INPUT] - read - written,
        .cache_read = MAX(figures[FIGURE_CACHE_READ], read),
        .cache_write = MAX(MAX(figures[FIGURE_CACHE_WRITE], figures[FIGURE_CACHE_WRITE_1H]), written),
        .cache_write_1h = figures[FIGURE_CACHE_WRITE_1H],
    };
    int64_t prompt = usage_total(&usage);

    /* Some providers leave reasoning out of the output, and count it only in the total. */
    usage.output =
        MAX(figures[FIGURE_OUTPUT], prompt ? figures[FIGURE_TOTAL] - prompt : 0) + estimate(uncounted);
    usage.reasoning = MIN(figures[FIGURE_REASONING], usage.output);
    if (meter->failure && !usage_total(&usage))
        return usage;
    usage.estimated = !prompt || uncounted;
    if (!prompt)
        usage.input = estimate(prompt_bytes);
    return usage;
}
