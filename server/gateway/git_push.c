#include "gateway/git_push.h"

#include <string.h>

#define LENGTH_DIGITS 4
#define MAX_COMMAND_BYTES (64 * KIB)
#define NO_COMMIT "0000000000000000000000000000000000000000"

static bool is_command(const char *line, size_t length, const char *previous, const cJSON *allowed)
{
    g_autofree char *expected = g_strjoin(" ", previous, json_string(allowed, "commit") ?: "",
                                          json_string(allowed, "ref") ?: "", NULL);
    size_t size = strlen(expected) + 1;

    /* Capabilities follow the NUL. With push options, some hosts merge the branch. */
    return length >= size && memcmp(line, expected, size) == 0 &&
           !memmem(line + size, length - size, "push-options", strlen("push-options"));
}

static bool is_allowed(const char *line, size_t length, const cJSON *allowed)
{
    g_auto(GStrv) previous = g_strsplit(json_string(allowed, "previous") ?: "", " ", -1);
    g_autofree char *text = g_strndup(line, length);

    for (char **commit = previous; *commit; commit++)
        if (is_command(line, length, *commit, allowed))
            return true;
    return (strlen(text) == length && g_regex_match_simple("^shallow [0-9a-f]{40}$", text, G_REGEX_RAW, 0)) ||
           is_command(line, length, NO_COMMIT, allowed);
}

PushVerdict git_push_judge(const char *bytes, size_t length, const cJSON *allowed)
{
    for (size_t at = 0, size = 0; at + LENGTH_DIGITS <= length; at += size) {
        size = 0;
        for (size_t i = at; i < at + LENGTH_DIGITS; i++) {
            if (!g_ascii_isxdigit(bytes[i]))
                return PUSH_REFUSED;
            size = size * 16 + (size_t)g_ascii_xdigit_value(bytes[i]);
        }
        if (size == 0)
            return PUSH_ALLOWED;
        if (size <= LENGTH_DIGITS || at + size > MAX_COMMAND_BYTES)
            return PUSH_REFUSED;
        if (at + size <= length && !is_allowed(bytes + at + LENGTH_DIGITS, size - LENGTH_DIGITS, allowed))
            return PUSH_REFUSED;
    }
    return PUSH_INCOMPLETE;
}
