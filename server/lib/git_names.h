/* Checks of what users give for git. Each failure is ERROR_INVALID and names the field. */
#pragma once

#include "lib/json.h"

#define GIT_MAX_NAME_BYTES 255

/* As json_read_string; an empty string counts as absent. */
bool git_read_branch(const cJSON *object, const char *key, const char **out, GError **error);
/* A repository's folder, relative to the app directory, which is ".". */
bool git_check_folder(const char *folder, GError **error);
/* A full commit id, in lower case. */
bool git_is_commit(const char *text);
