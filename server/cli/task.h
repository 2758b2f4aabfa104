#pragma once

#include "cli/ui.h"

cJSON *task_start(const char *sandbox_id, const cJSON *fields);
/* Shows its progress on stderr until it ends, and returns its result. SIGINT or SIGTERM cancels it and ends
 * sbx. */
cJSON *task_follow(const char *sandbox_id, const cJSON *task);
