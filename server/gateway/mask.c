/* Knuth-Morris-Pratt, as a tenant chooses both the secret and the stream. */
#include "gateway/mask.h"

#include <string.h>

/* The longest shorter start of the secret that its first `matched` bytes end in. */
static size_t fall_back(Mask *mask, size_t matched)
{
    const char *secret = mask->secret;

    if (!mask->borders) {
        mask->borders = g_new0(size_t, strlen(secret) + 1);
        for (size_t at = 1, border = 0; secret[at]; at++) {
            while (border && secret[at] != secret[border])
                border = mask->borders[border];
            border += secret[at] == secret[border];
            mask->borders[at + 1] = border;
        }
    }
    return mask->borders[matched];
}

/* Lets go of the start of what was matched, which is not the secret after all. */
static void keep_only(Mask *mask, size_t kept, GString *out)
{
    size_t dropped = mask->matched - kept;

    if (dropped > mask->given)
        g_string_append_len(out, mask->secret + mask->given, (gssize)(dropped - mask->given));
    mask->given -= MIN(mask->given, dropped);
    mask->matched = kept;
}

static void take(Mask *mask, char byte, GString *out)
{
    while (mask->matched && mask->secret[mask->matched] != byte)
        keep_only(mask, fall_back(mask, mask->matched), out);
    if (mask->secret[mask->matched] != byte) {
        g_string_append_c(out, byte);
    } else if (!mask->secret[++mask->matched]) {
        if (mask->stand_in)
            g_string_append(out, mask->stand_in);
        for (; !mask->stand_in && mask->given < mask->matched; mask->given++)
            g_string_append_c(out, '*');
        mask->matched = mask->given = 0;
    }
}

void mask_feed(Mask *mask, const char *bytes, size_t length, GString *out)
{
    const char *end = bytes + length;

    g_assert(*mask->secret);
    while (bytes < end) {
        const char *next = mask->matched ? bytes : memchr(bytes, *mask->secret, (size_t)(end - bytes)) ?: end;

        if (next > bytes)
            g_string_append_len(out, bytes, next - bytes);
        if (next < end)
            take(mask, *next++, out);
        bytes = next;
    }
    if (!length) {
        keep_only(mask, 0, out);
    } else if (mask->matched <= mask->slack) {
        g_string_append_len(out, mask->secret + mask->given, (gssize)(mask->matched - mask->given));
        mask->given = mask->matched;
    }
}

void mask_clear(Mask *mask)
{
    g_clear_pointer(&mask->borders, g_free);
}
