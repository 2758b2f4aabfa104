#include "gateway/price.h"

#include <string.h>

#define TOKENS_PER_PRICE 1e6

static const cJSON *find_exact(const cJSON *prices, const char *model, const char *tier)
{
    g_autofree char *name = g_strjoin(":", model, tier, NULL);

    return cJSON_GetObjectItem(prices, name); /* in any letter case */
}

const cJSON *price_find(const cJSON *prices, const char *model, const char *tier)
{
    static GRegex *date;

    if (!date)
        date = g_regex_new("-(20\\d\\d-?\\d\\d-?\\d\\d|latest)$", 0, 0, NULL);

    const char *slash = strrchr(model, '/');
    const char *bare = slash ? slash + 1 : model;
    g_autofree char *undated = g_regex_replace_literal(date, bare, -1, 0, "", 0, NULL);

    const cJSON *price =
        find_exact(prices, model, tier) ?: find_exact(prices, bare, tier) ?: find_exact(prices, undated ?: bare, tier);

    /* OpenRouter writes Claude's versions with dots. */
    return price || !undated ? price : find_exact(prices, g_strdelimit(undated, ".", '-'), tier);
}

static double rate(const cJSON *price, const char *name, double otherwise)
{
    return json_item(price, name) ? json_number(price, name) : otherwise;
}

double price_cost(const cJSON *price, const Usage *usage)
{
    const cJSON *dearer = json_item(price, "long_context");

    if (dearer && usage_total(usage) - usage->output > json_int(dearer, "above"))
        price = dearer;

    double input = json_number(price, "input");
    double write = rate(price, "cache_write", input);
    double sum = (double)usage->input * input + (double)usage->output * json_number(price, "output") +
                 (double)usage->cache_read * rate(price, "cache_read", input) +
                 (double)(usage->cache_write - usage->cache_write_1h) * write +
                 (double)usage->cache_write_1h * rate(price, "cache_write_1h", write);
    return sum / TOKENS_PER_PRICE;
}
