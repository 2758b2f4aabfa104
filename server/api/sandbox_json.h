/* A sandbox as the two route families show it. Scripts find the id with a greedy match, so `id` is the only
 * key of that name at any depth. */
#pragma once

#include "core/sandbox.h"

cJSON *sandbox_to_json(const Sandbox *sandbox);
cJSON *sandbox_to_row(const Sandbox *sandbox);
/* The guest's status, or NULL if there is none. */
cJSON *sandbox_runtime_to_json(const Sandbox *sandbox);
