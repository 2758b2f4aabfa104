#pragma once

#include "cli/ui.h"

/* The API's path and query for a route of the sandbox's files. `path` is absolute, or starts in the app
 * directory or, in a worktree's sandbox, the worktree. */
char *files_target(const cJSON *sandbox, const char *route, const char *path);
