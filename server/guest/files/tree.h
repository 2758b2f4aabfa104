/* Whole folders. These block, and fail with errno set. */
#pragma once

#include "lib/base.h"

bool tree_make_parents(const char *full);
/* Removes a file, a link or a whole folder, read-only ones too. Needs no free space. */
bool tree_remove(const char *full);
