/* What the fuzz targets share. A target defines fuzz_one, and asserts what must hold for any input. */
#pragma once

#include "lib/json.h"

#include <string.h>

#define FUZZ_NOW_MS INT64_C(1800000000000)
#define FUZZ_SANDBOX "01ARZ3NDEKTSV4RRFFQ69G5FAV"

void fuzz_set_up(void);
/* No NUL follows the bytes, so a read past them is caught. */
void fuzz_one(const char *bytes, size_t length);

typedef void PieceFn(void *data, const char *bytes, size_t length);
/* Hands over the bytes in pieces of `piece` bytes, none of them empty. */
void fuzz_feed(const char *bytes, size_t length, size_t piece, PieceFn *on_piece, void *data);
/* A small size that varies with the input. */
size_t fuzz_piece_size(size_t length);

/* Parses JSON that has ' for ". */
cJSON *fuzz_json(const char *text);
/* Asserts that it prints as JSON that can be read back, and frees it. */
void fuzz_check_json(cJSON *json);
