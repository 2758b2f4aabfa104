/* The query fields and headers that the file routes share. */
#pragma once

#include "guest/files/stage.h"
#include "guest/files/walk.h"
#include "guest/http.h"

typedef enum {
    PLACE_REQUIRED = 1 << 0, /* else a missing field means the root */
    PLACE_CHANGED = 1 << 1,  /* must pass path_check_writable, unless it is the root and may be */
    PLACE_FILE = 1 << 2,     /* may not end in a slash */
} PlaceRules;

/* Reads `root` and the named field. The caller clears `place` either way. */
bool query_place(const Request *req, const char *field, PlaceRules rules, Place *place, GError **error);

/* Reads `mode` and the conditional headers. The caller clears `options` either way. */
bool query_write_options(const Request *req, WriteOptions *options, GError **error);

/* Reads `all` and `depth` over the defaults in `options` and, unless that is NULL, `glob`. */
bool query_walk(const Request *req, WalkOptions *options, GRegex **glob, GError **error);

/* The value of a Content-Disposition header that saves the reply under a name. */
char *attachment_header(const char *name);
