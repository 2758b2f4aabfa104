/* Reads the usage out of a model's reply as it passes: Anthropic's Messages or OpenAI's Chat Completions or
 * Responses, streamed or whole. */
#pragma once

#include "gateway/json_scan.h"
#include "gateway/price.h"

/* For what no provider has counted. */
#define BYTES_PER_TOKEN 4

typedef enum {
    FIGURE_INPUT,
    FIGURE_OUTPUT,
    FIGURE_TOTAL,
    FIGURE_REASONING,
    FIGURE_CACHE_READ, /* these three are beside the input */
    FIGURE_CACHE_WRITE,
    FIGURE_CACHE_WRITE_1H,
    FIGURE_INPUT_READ, /* and these two within it */
    FIGURE_INPUT_WRITTEN,
    FIGURE_COUNT,
} Figure;

/* Zero-initialise it. */
typedef struct {
    int64_t figures[FIGURE_COUNT];    /* the highest of each, as streams give running totals */
    int64_t iterations[FIGURE_COUNT]; /* their sums in the object being read */
    int failure;                      /* the HTTP status that an error within the reply stands for, or 0 */
    size_t uncounted_bytes;           /* of text since the output figure last rose */
    bool output_rose;                 /* in the object being read */
    enum {
        REPLY_UNKNOWN,
        REPLY_WHOLE,
        REPLY_EVENTS,
    } form;
    size_t column; /* how much of "data:" began this line */
    bool skipping; /* the rest of the line */
    JsonScan scan;
} Meter;

void meter_feed(Meter *meter, const char *bytes, size_t length);

/* What the provider has said so far, and an estimate for what it has not: for text since its last figure and,
 * if it gave none for the input, for a prompt of `prompt_bytes`. Nothing, if it only reported an error. */
Usage meter_usage(const Meter *meter, size_t prompt_bytes);
