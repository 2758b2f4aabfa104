#include "lib/lines.h"

#include <string.h>

bool lines_feed(Lines *lines, const char *bytes, size_t length, LineFn *on_line, void *data, GError **error)
{
    for (const char *end = bytes + length; bytes < end;) {
        const char *newline = memchr(bytes, '\n', (size_t)(end - bytes));
        size_t piece = (size_t)((newline ? newline : end) - bytes);

        if (piece + (lines->partial ? lines->partial->len : 0) > lines->max_bytes)
            return FAIL(error, ERROR_TOO_LARGE, "a line is longer than %zu bytes", lines->max_bytes);
        if (!newline && !lines->partial)
            lines->partial = g_string_new(NULL);
        if (lines->partial)
            g_string_append_len(lines->partial, bytes, (gssize)piece);
        if (!newline)
            break;

        g_autoptr(GString) whole = g_steal_pointer(&lines->partial);
        if (!on_line(data, whole ? whole->str : bytes, whole ? whole->len : piece))
            return false;
        bytes = newline + 1;
    }
    return true;
}

void lines_clear(Lines *lines)
{
    if (lines->partial)
        g_string_free(g_steal_pointer(&lines->partial), true);
}
