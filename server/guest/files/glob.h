/* File name patterns: *, ?, [a-z], {a,b}, and ** for any number of folders. */
#pragma once

#include "lib/error.h"

/* A pattern with no slash matches a name in any folder; one with a slash, the whole path. */
GRegex *glob_compile(const char *pattern, GError **error);
/* NULL matches every path. */
bool glob_matches(const GRegex *glob, const char *path);
