/* Splits bytes that arrive in pieces into lines. */
#pragma once

#include "lib/error.h"

/* Zero-initialise it and set the limit. */
typedef struct {
    size_t max_bytes;
    GString *partial;
} Lines;

/* The line has no terminator, neither "\n" nor NUL. Return false to stop: `Lines` is then not touched again.
 */
typedef bool LineFn(void *data, const char *line, size_t length);

/* False if the callback stopped it, or, with an error, at a line over the limit. */
bool lines_feed(Lines *lines, const char *bytes, size_t length, LineFn *on_line, void *data, GError **error);
void lines_clear(Lines *lines);
