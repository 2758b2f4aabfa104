#pragma once

#include "lib/json.h"

/* Adds the API's fields for the output of git status --porcelain=v2 --branch -z, which may be cut short. */
void git_status_parse(const GString *output, cJSON *into);

/* The changed paths that a commit is to take, each ended by NUL: those at or below one of `paths` or
 * `runtime_paths`. Without `paths`, also all that are not the runtime's. Those that have left the index come
 * first, and take up *untracked_bytes: their files may still be there, and be ignored. */
GString *git_status_choose(const GString *output, const cJSON *paths, const cJSON *runtime_paths,
                           size_t *untracked_bytes);
