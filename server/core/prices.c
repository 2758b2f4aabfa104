#include "core/prices.h"

#include "core/link.h"
#include "core/settings.h"
#include "prices.json.h"

#include <string.h>

#define SETTING "prices"
#define MAX_EDITS 2000
#define MAX_NAME_BYTES 255
#define MAX_PRICE 1e6
#define RATES "input", "output", "cache_read", "cache_write", "cache_write_1h"

EMBED(prices_json, "server/core/prices.json");

static cJSON *built_in;
static cJSON *edits;

cJSON *prices_all(void)
{
    cJSON *all = json_copy(built_in);
    const cJSON *edit = NULL;

    cJSON_ArrayForEach (edit, edits) {
        cJSON *price = json_copy(edit);

        json_add_bool(price, "edited", true);
        json_set(all, edit->string, price);
    }
    return all;
}

static cJSON *read_rates(const cJSON *given, GError **error)
{
    static const char *const NAMES[] = {RATES};
    g_autoptr(cJSON) rates = cJSON_CreateObject();

    for (size_t i = 0; i < G_N_ELEMENTS(NAMES); i++) {
        double rate = -1;

        if (!json_read_number(given, NAMES[i], 0, MAX_PRICE, &rate, error))
            return NULL;
        if (rate >= 0)
            json_add_number(rates, NAMES[i], rate);
    }
    if (!json_item(rates, "input") || !json_item(rates, "output"))
        return FAIL_NULL(error, ERROR_INVALID,
                         "it needs 'input' and 'output', in US dollars per million tokens");
    return g_steal_pointer(&rates);
}

static cJSON *read_price(const cJSON *given, GError **error)
{
    g_autoptr(cJSON) price = read_rates(given, error);
    const cJSON *dearer = NULL;
    int64_t above = 0;

    if (!price || !json_check_keys(given, (const char *[]){RATES, "long_context", "edited", NULL}, error) ||
        !json_read_object(given, "long_context", &dearer, error) ||
        !json_check_keys(dearer, (const char *[]){RATES, "above", NULL}, error) ||
        !json_read_int(dearer, "above", 1, INT32_MAX, &above, error))
        return NULL;
    if (!dearer)
        return g_steal_pointer(&price);
    if (!above)
        return FAIL_NULL(error, ERROR_INVALID, "'long_context' needs 'above', a number of input tokens");

    cJSON *rates = read_rates(dearer, error);
    if (!rates)
        return NULL;
    json_add_int(rates, "above", above);
    json_add(price, "long_context", rates);
    return g_steal_pointer(&price);
}

static bool apply_edit(cJSON *next, const cJSON *edit, GError **error)
{
    g_autofree char *name = g_strstrip(g_ascii_strdown(edit->string, -1));
    cJSON *price = NULL;

    if (!*name || strlen(name) > MAX_NAME_BYTES)
        return FAIL(error, ERROR_INVALID, "a model's name has 1 to %d characters", MAX_NAME_BYTES);
    if (!cJSON_IsNull(edit) && !(price = read_price(edit, error))) {
        g_prefix_error(error, "the price of '%s': ", name);
        return false;
    }
    json_set(next, name, price);
    return cJSON_GetArraySize(next) <= MAX_EDITS ||
           FAIL(error, ERROR_INVALID, "at most %d prices can be set", MAX_EDITS);
}

bool prices_edit(const cJSON *fields, GError **error)
{
    g_autoptr(cJSON) next = json_copy(edits);
    const cJSON *given = NULL;
    const cJSON *edit = NULL;

    if (!json_check_keys(fields, (const char *[]){"prices", NULL}, error) ||
        !json_read_object(fields, "prices", &given, error))
        return false;
    if (cJSON_GetArraySize(given) > MAX_EDITS)
        return FAIL(error, ERROR_INVALID, "'prices' has more than %d models", MAX_EDITS);
    cJSON_ArrayForEach (edit, given)
        if (!apply_edit(next, edit, error))
            return false;

    g_autofree char *text = json_print(next);
    if (!settings_remember(SETTING, text, error))
        return false;
    cJSON_Delete(edits);
    edits = g_steal_pointer(&next);
    link_publish_all();
    return true;
}

static void add_to_link(cJSON *message)
{
    json_add(message, "prices", prices_all());
}

static bool prices_start(GError **error)
{
    static const LinkExtension LINK = {.config = add_to_link};
    const char *stored = settings_recall(SETTING) ?: "{}";

    link_extend(&LINK);
    built_in = json_parse(prices_json, strlen(prices_json), error);
    edits = built_in ? json_parse(stored, strlen(stored), error) : NULL;
    return edits;
}

const Module PRICES_MODULE = {.start = prices_start};
