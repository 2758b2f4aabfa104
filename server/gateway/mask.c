#include "gateway/mask.h"

#include <string.h>

void mask_feed(Mask *mask, const char *bytes, size_t length, GString *out)
{
    size_t size = strlen(mask->secret);
    size_t start = out->len;

    g_assert(size);
    g_string_append_len(out, mask->secret, (gssize)mask->held);
    g_string_append_len(out, bytes, (gssize)length);

    char *rest = out->str + start;
    char *end = out->str + out->len;
    for (char *found; (found = memmem(rest, (size_t)(end - rest), mask->secret, size)); rest = found + size)
        memset(found, '*', size);

    mask->held = length ? MIN(size - 1, (size_t)(end - rest)) : 0;
    while (mask->held && memcmp(end - mask->held, mask->secret, mask->held) != 0)
        mask->held--;
    g_string_truncate(out, out->len - mask->held);
}
