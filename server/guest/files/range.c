#include "guest/files/range.h"

#include <string.h>

/* An empty text leaves *out as it is. */
static bool parse_bound(const char *text, int64_t *out)
{
    return !*text || (g_ascii_isdigit(*text) && g_ascii_string_to_signed(text, 10, 0, INT64_MAX, out, NULL));
}

bool range_parse(const char *header, int64_t size, Range *range, GError **error)
{
    g_auto(GStrv) parts = g_strsplit_set(header, "=-", 3);
    int64_t first = -1;
    int64_t last = -1;

    if (g_strv_length(parts) != 3 || g_ascii_strcasecmp(parts[0], "bytes") != 0 ||
        header[strlen("bytes")] != '=' || !strchr(header, '-') || !parse_bound(parts[1], &first) ||
        !parse_bound(parts[2], &last) || (first < 0 && last < 0) || (last >= 0 && last < first))
        return FAIL(error, ERROR_INVALID,
                    "Range must be one of bytes=FIRST-LAST, bytes=FIRST- and bytes=-COUNT");

    int64_t start = first < 0 ? size - MIN(last, size) : first;
    int64_t end = first < 0 || last < 0 || last >= size ? size : last + 1;
    if (start >= end)
        return FAIL(error, ERROR_RANGE, "Range lies outside the file's %" G_GINT64_FORMAT " bytes", size);
    *range = (Range){start, end - start};
    return true;
}

void ranges_add(GArray *ranges, Range added)
{
    unsigned at = 0;

    while (at < ranges->len) {
        Range other = g_array_index(ranges, Range, at);
        int64_t other_end = other.offset + other.length;
        int64_t added_end = added.offset + added.length;

        if (other.offset > added_end)
            break;
        if (other_end < added.offset) {
            at++;
            continue;
        }
        added.offset = MIN(added.offset, other.offset);
        added.length = MAX(added_end, other_end) - added.offset;
        g_array_remove_index(ranges, at);
    }
    g_array_insert_val(ranges, at, added);
}
