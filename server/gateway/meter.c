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

/* The model can write a "usage" of its own into a tool call, so only the provider's places count. */
static void read_figure(Meter *meter, const JsonScan *scan)
{
    size_t at = str_equal(scan->path[0], "message") || str_equal(scan->path[0], "response");

    if (scan->depth < at + 2 || scan->depth > at + 3 || !str_equal(scan->path[at], "usage"))
        return;

    const char *group = scan->depth == at + 3 ? scan->path[at + 1] : NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(FIGURES); i++) {
        int64_t *figure = &meter->figures[FIGURES[i].figure];

        if (str_equal(FIGURES[i].group, group) && str_equal(FIGURES[i].name, scan->key) &&
            json_scan_count(scan) > *figure) {
            *figure = json_scan_count(scan);
            meter->output_rose |= FIGURES[i].figure == FIGURE_OUTPUT;
        }
    }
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
    usage.estimated = !prompt || uncounted;
    if (!prompt)
        usage.input = estimate(prompt_bytes);
    return usage;
}
