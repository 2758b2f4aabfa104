/* What a model call used, and what that costs. docs/usage.md has the form of the price table. */
#pragma once

#include "lib/json.h"

typedef struct {
    int64_t input; /* without what was read from or written to a cache */
    int64_t output;
    int64_t reasoning; /* part of `output` */
    int64_t cache_read;
    int64_t cache_write;
    int64_t cache_write_1h; /* part of `cache_write` */
    bool estimated;
} Usage;

static inline int64_t usage_total(const Usage *usage)
{
    return usage->input + usage->output + usage->cache_read + usage->cache_write;
}

/* The entry for the name, or else for it without a "vendor/" before it and a date after it. `tier`, which may
 * be NULL, is a dearer service that needs an entry of its own, "<model>:<tier>". NULL if there is none. */
const cJSON *price_find(const cJSON *prices, const char *model, const char *tier);

/* In US dollars; 0 for a NULL price. */
double price_cost(const cJSON *price, const Usage *usage);
