/* Matches a project against the recipes. Blocks. */
#pragma once

#include "lib/json.h"

/* {suggestions, alternatives?, default_suggestion?, warnings?}, with the best suggestion first. */
cJSON *detect_stack(const char *folder);
