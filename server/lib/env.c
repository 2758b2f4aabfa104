#include "lib/env.h"

#include <inttypes.h>

/* Not setenv, which would race with other threads' getenv. */
static GData *overrides;

void env_override(const char *name, const char *value)
{
    g_datalist_set_data_full(&overrides, name, g_strdup(value), g_free);
}

const char *env_string(const char *name, const char *fallback)
{
    const char *override = g_datalist_get_data(&overrides, name);
    g_autofree char *value = g_strdup(override ?: g_getenv(name));

    return value && *g_strstrip(value) ? g_intern_string(value) : fallback;
}

bool env_read_int(const char *name, int64_t min, int64_t max, int64_t *out, GError **error)
{
    const char *value = env_string(name, NULL);

    if (value && !g_ascii_string_to_signed(value, 10, min, max, out, NULL))
        return FAIL(error, ERROR_INVALID, "%s is '%s'; it must be an integer from %" PRId64 " to %" PRId64,
                    name, value, min, max);
    return true;
}

bool env_read_number(const char *name, double min, double max, double *out, GError **error)
{
    const char *value = env_string(name, NULL);
    char *end = NULL;

    if (!value)
        return true;

    double number = g_ascii_strtod(value, &end);
    if (*end || !(number >= min && number <= max))
        return FAIL(error, ERROR_INVALID, "%s is '%s'; it must be a number from %g to %g", name, value, min,
                    max);
    *out = number;
    return true;
}

bool env_read_choice(const char *name, const char *const *names, int *out, GError **error)
{
    const char *value = env_string(name, NULL);

    if (!value)
        return true;

    g_autofree char *lower = g_ascii_strdown(value, -1);
    int position = str_index(names, lower);
    if (position < 0) {
        g_autofree char *choices = g_strjoinv(", ", (char **)names);

        return FAIL(error, ERROR_INVALID, "%s is '%s'; it must be one of: %s", name, value, choices);
    }
    *out = position;
    return true;
}

bool env_read_bool(const char *name, bool *out, GError **error)
{
    static const char *const WORDS[] = {"false", "true", "0", "1", "no", "yes", "off", "on", NULL};
    int position = *out;

    if (!env_read_choice(name, WORDS, &position, error))
        return false;
    *out = position % 2;
    return true;
}

GStrv env_list(const char *name, const char *fallback)
{
    g_auto(GStrv) items = g_strsplit(env_string(name, fallback), ",", -1);
    g_autoptr(GStrvBuilder) list = g_strv_builder_new();

    for (char **item = items; *item; item++)
        if (*g_strstrip(*item))
            g_strv_builder_add(list, *item);
    return g_strv_builder_end(list);
}
