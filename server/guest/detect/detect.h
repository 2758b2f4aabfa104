/* Matches a project against the recipes. Blocks. */
#pragma once

#include "guest/detect/project.h"

/* {suggestions, alternatives?, default_suggestion?, warnings?}, with the best suggestion first. */
cJSON *detect_stack(const char *folder);

/* A command that is written with `pnpm install` and `pnpm run`, for the project's own package manager. */
char *detect_adapt_node_command(const Project *project, const char *command);
