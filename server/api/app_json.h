#pragma once

#include "core/apps.h"

/* As with a sandbox, `id` is the only key of that name at any depth. */
cJSON *app_to_json(const cJSON *app);
