#include "lib/host_pattern.h"

#include "lib/net.h"

#include <string.h>

#define MAX_NAME_BYTES 253
#define MAX_LABEL_BYTES 63
#define WILDCARD "*."

static bool is_name(const char *name)
{
    for (const char *label = name;;) {
        size_t length = strspn(label, "abcdefghijklmnopqrstuvwxyz0123456789-_");

        if (!length || length > MAX_LABEL_BYTES)
            return false;
        if (label[length] != '.')
            return !label[length] && !g_ascii_isdigit(*label) && strlen(name) <= MAX_NAME_BYTES;
        label += length + 1;
    }
}

char *host_normalize(const char *text)
{
    Address address;

    if (address_from_ip(text, 0, &address))
        return g_strdup(address_ip(&address, (char[INET6_ADDRSTRLEN]){0}));

    g_autofree char *name = g_ascii_strdown(text, (gssize)strlen(text) - g_str_has_suffix(text, "."));
    return is_name(name) ? g_steal_pointer(&name) : NULL;
}

bool host_matches(const cJSON *patterns, const char *host)
{
    const cJSON *item = NULL;

    cJSON_ArrayForEach (item, patterns) {
        const char *pattern = cJSON_GetStringValue(item);

        if (pattern && (*pattern == '*' ? g_str_has_suffix(host, pattern + 1) : str_equal(host, pattern)))
            return true;
    }
    return false;
}

static char *pattern_normalize(const char *given)
{
    g_autofree char *text = g_strstrip(g_strdup(given));
    bool wild = g_str_has_prefix(text, WILDCARD);
    g_autofree char *ascii = g_hostname_to_ascii(text + (wild ? strlen(WILDCARD) : 0));
    g_autofree char *host = ascii ? host_normalize(ascii) : NULL;

    if (!host || (wild && !is_name(host)))
        return NULL;
    return g_strconcat(wild ? WILDCARD : "", host, NULL);
}

bool host_patterns_read(const cJSON *object, const char *key, int max, cJSON *patterns, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const cJSON *given = NULL;
    const cJSON *item = NULL;

    if (!json_read_strings(object, key, max, &given, error))
        return false;
    cJSON_ArrayForEach (item, patterns)
        g_hash_table_add(seen, g_strdup(item->valuestring));
    cJSON_ArrayForEach (item, given) {
        g_autofree char *pattern = pattern_normalize(item->valuestring);

        if (!pattern)
            return FAIL(error, ERROR_INVALID,
                        "'%s' holds '%.100s'; it takes hosts such as example.com or *.example.com, with no "
                        "scheme, port or path",
                        key, item->valuestring);
        if (g_hash_table_add(seen, g_strdup(pattern)))
            json_add_string(patterns, NULL, pattern);
    }
    return cJSON_GetArraySize(patterns) <= max ||
           FAIL(error, ERROR_INVALID, "'%s' makes a list of more than %d hosts", key, max);
}
