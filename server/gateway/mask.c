#include "gateway/mask.h"

#include <string.h>

void mask_feed(Mask *mask, const char *bytes, size_t length, GString *out)
{
    size_t size = strlen(mask->secret);
    size_t start = out->len;
    size_t repeated = mask->given;

    g_assert(size);
    g_string_append_len(out, mask->secret, (gssize)mask->matched);
    g_string_append_len(out, bytes, (gssize)length);

    char *rest = out->str + start;
    char *end = out->str + out->len;
    for (char *found; (found = memmem(rest, (size_t)(end - rest), mask->secret, size)); rest = found + size)
        memset(found, '*', size);

    mask->matched = length ? MIN(size - 1, (size_t)(end - rest)) : 0;
    while (mask->matched && memcmp(end - mask->matched, mask->secret, mask->matched) != 0)
        mask->matched--;

    size_t held = mask->matched <= mask->slack ? 0 : MIN(mask->matched, out->len - start - repeated);
    mask->given = mask->matched - held;
    g_string_truncate(out, out->len - held);
    g_string_erase(out, (gssize)start, (gssize)repeated);
}
