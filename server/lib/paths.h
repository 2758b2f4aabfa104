/* Paths of the local file system. */
#pragma once

#include "lib/base.h"

/* Whether `path` is `folder` or lies below it, going by their text. Neither ends in a slash. */
bool path_within(const char *path, const char *folder);

/* Text that changes when the path comes to name another file, and not when that file is written. A symlink is
 * not followed. Empty if there is nothing. */
char *file_identity(const char *path);
