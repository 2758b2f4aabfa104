#include "lib/json.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

/* cJSON prints 15 significant digits. */
#define EXACT_INTEGER INT64_C(999999999999999)
#define MAX_ENV_VARIABLES 1000
/* Linux refuses to start a program with a longer NAME=value. */
#define MAX_ENV_ENTRY (128 * KIB - 2)
#define MAX_ENV_BYTES (512 * KIB)

char *json_print(const cJSON *json)
{
    char *text = cJSON_PrintUnformatted(json);

    g_assert(text);
    return text;
}

cJSON *json_copy(const cJSON *json)
{
    return cJSON_Duplicate(json, true);
}

cJSON *json_item(const cJSON *object, const char *key)
{
    return cJSON_IsObject(object) ? cJSON_GetObjectItemCaseSensitive(object, key) : NULL;
}

const char *json_string(const cJSON *object, const char *key)
{
    return cJSON_GetStringValue(json_item(object, key));
}

double json_number(const cJSON *object, const char *key)
{
    const cJSON *item = json_item(object, key);

    return cJSON_IsNumber(item) ? item->valuedouble : 0;
}

int64_t json_int(const cJSON *object, const char *key)
{
    double value = json_number(object, key);

    return (int64_t)CLAMP(value, -0x1p62, 0x1p62);
}

bool json_bool(const cJSON *object, const char *key)
{
    return cJSON_IsTrue(json_item(object, key));
}

static const cJSON *given(const cJSON *object, const char *key)
{
    const cJSON *item = json_item(object, key);

    return cJSON_IsNull(item) ? NULL : item;
}

bool json_read_string(const cJSON *object, const char *key, size_t max_bytes, const char **out,
                      GError **error)
{
    const cJSON *item = given(object, key);

    if (!item)
        return true;
    if (!cJSON_IsString(item))
        return FAIL(error, ERROR_INVALID, "'%s' must be a string", key);
    if (strlen(item->valuestring) > max_bytes)
        return FAIL(error, ERROR_INVALID, "'%s' is longer than %zu bytes", key, max_bytes);
    *out = item->valuestring;
    return true;
}

bool json_require_string(const cJSON *object, const char *key, size_t max_bytes, const char **out,
                         GError **error)
{
    const char *value = NULL;

    if (!json_read_string(object, key, max_bytes, &value, error))
        return false;
    if (str_empty(value))
        return FAIL(error, ERROR_INVALID, "'%s' is required", key);
    *out = value;
    return true;
}

static bool in_range(const cJSON *item, double min, double max)
{
    return cJSON_IsNumber(item) && item->valuedouble >= min && item->valuedouble <= max;
}

bool json_read_int(const cJSON *object, const char *key, int64_t min, int64_t max, int64_t *out,
                   GError **error)
{
    const cJSON *item = given(object, key);

    if (!item)
        return true;
    if (!in_range(item, (double)min, (double)max) || (double)json_int(object, key) != item->valuedouble)
        return FAIL(error, ERROR_INVALID, "'%s' must be an integer from %" PRId64 " to %" PRId64, key, min,
                    max);
    *out = json_int(object, key);
    return true;
}

bool json_read_number(const cJSON *object, const char *key, double min, double max, double *out,
                      GError **error)
{
    const cJSON *item = given(object, key);

    if (!item)
        return true;
    if (!in_range(item, min, max))
        return FAIL(error, ERROR_INVALID, "'%s' must be a number from %.15g to %.15g", key, min, max);
    *out = item->valuedouble;
    return true;
}

bool json_read_bool(const cJSON *object, const char *key, bool *out, GError **error)
{
    const cJSON *item = given(object, key);

    if (!item)
        return true;
    if (!cJSON_IsBool(item))
        return FAIL(error, ERROR_INVALID, "'%s' must be true or false", key);
    *out = cJSON_IsTrue(item);
    return true;
}

bool json_read_object(const cJSON *object, const char *key, const cJSON **out, GError **error)
{
    const cJSON *item = given(object, key);

    if (!item)
        return true;
    if (!cJSON_IsObject(item))
        return FAIL(error, ERROR_INVALID, "'%s' must be an object", key);
    *out = item;
    return true;
}

bool json_read_array(const cJSON *object, const char *key, int max_items, const cJSON **out, GError **error)
{
    const cJSON *item = given(object, key);

    if (!item)
        return true;
    if (!cJSON_IsArray(item))
        return FAIL(error, ERROR_INVALID, "'%s' must be an array", key);
    if (cJSON_GetArraySize(item) > max_items)
        return FAIL(error, ERROR_INVALID, "'%s' has more than %d items", key, max_items);
    *out = item;
    return true;
}

bool json_read_strings(const cJSON *object, const char *key, int max_items, const cJSON **out, GError **error)
{
    const cJSON *array = NULL;
    const cJSON *item = NULL;

    if (!json_read_array(object, key, max_items, &array, error))
        return false;
    cJSON_ArrayForEach (item, array)
        if (!cJSON_IsString(item))
            return FAIL(error, ERROR_INVALID, "'%s' must be an array of strings", key);
    if (array)
        *out = array;
    return true;
}

bool json_read_choice(const cJSON *object, const char *key, const char *const *names, int *out,
                      GError **error)
{
    const char *name = json_string(object, key);

    if (!given(object, key) || str_equal(name, ""))
        return true;

    int position = str_index(names, name);
    if (position < 0) {
        g_autofree char *choices = g_strjoinv(", ", (char **)names);

        return FAIL(error, ERROR_INVALID, "'%s' must be one of: %s", key, choices);
    }
    *out = position;
    return true;
}

bool json_read_env(const cJSON *object, const char *key, const cJSON **out, GError **error)
{
    const cJSON *env = NULL;
    const cJSON *item = NULL;
    size_t total = 0;

    if (!json_read_object(object, key, &env, error))
        return false;
    if (cJSON_GetArraySize(env) > MAX_ENV_VARIABLES)
        return FAIL(error, ERROR_INVALID, "'%s' has more than %d variables", key, MAX_ENV_VARIABLES);
    cJSON_ArrayForEach (item, env) {
        const char *name = item->string;

        if (!*name || strpbrk(name, "=\r\n"))
            return FAIL(error, ERROR_INVALID, "'%s': name '%.100s' is empty or holds '=' or a line break",
                        key, name);
        if (!cJSON_IsString(item) || strpbrk(item->valuestring, "\r\n"))
            return FAIL(error, ERROR_INVALID, "'%s.%.100s' must be a string with no line break", key, name);

        size_t size = strlen(name) + strlen(item->valuestring);
        if (size > MAX_ENV_ENTRY || (total += size) > MAX_ENV_BYTES)
            return FAIL(error, ERROR_INVALID, "'%s' is limited to 128 KiB a variable and 512 KiB in all",
                        key);
    }
    if (env)
        *out = env;
    return true;
}

bool json_check_keys(const cJSON *object, const char *const *known, GError **error)
{
    const cJSON *item = NULL;

    cJSON_ArrayForEach (item, object)
        if (str_index(known, item->string) < 0)
            return FAIL(error, ERROR_INVALID, "unknown field '%.100s'", item->string);
    return true;
}

void json_add(cJSON *parent, const char *key, cJSON *value)
{
    if (!value)
        return;
    if (key)
        cJSON_AddItemToObject(parent, key, value);
    else
        cJSON_AddItemToArray(parent, value);
}

void json_set(cJSON *object, const char *key, cJSON *value)
{
    cJSON_DeleteItemFromObjectCaseSensitive(object, key);
    json_add(object, key, value);
}

void json_add_text(cJSON *parent, const char *key, const char *bytes, size_t length)
{
    g_autofree char *text = g_utf8_make_valid(length ? bytes : "", (gssize)length);

    json_add(parent, key, cJSON_CreateString(text));
}

void json_add_string(cJSON *parent, const char *key, const char *value)
{
    if (value)
        json_add_text(parent, key, value, strlen(value));
}

void json_add_int(cJSON *parent, const char *key, int64_t value)
{
    char digits[24];

    if (value >= -EXACT_INTEGER && value <= EXACT_INTEGER) {
        json_add_number(parent, key, (double)value);
        return;
    }
    g_snprintf(digits, sizeof digits, "%" PRId64, value);
    json_add(parent, key, cJSON_CreateRaw(digits));
}

void json_add_number(cJSON *parent, const char *key, double value)
{
    json_add(parent, key, cJSON_CreateNumber(value));
}

void json_add_bool(cJSON *parent, const char *key, bool value)
{
    json_add(parent, key, cJSON_CreateBool(value));
}

void json_add_time(cJSON *parent, const char *key, int64_t unix_ms)
{
    time_t seconds = unix_ms / 1000;
    struct tm parts;
    char text[64];

    if (unix_ms && gmtime_r(&seconds, &parts) && strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ", &parts))
        json_add_string(parent, key, text);
}
