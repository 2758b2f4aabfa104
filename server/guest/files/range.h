/* Runs of bytes in a file. */
#pragma once

#include "lib/error.h"

typedef struct {
    int64_t offset;
    int64_t length;
} Range;

/* Reads a Range header that asks for one run of a file of `size` bytes. One that lies past the end is
 * ERROR_RANGE. */
bool range_parse(const char *header, int64_t size, Range *range, GError **error);

/* Adds to a sorted array of Range, joining those that touch. */
void ranges_add(GArray *ranges, Range added);
