/* image/recipes.yaml, which is built in. */
#pragma once

#include "lib/json.h"

/* {package_managers, recipes}. Safe from any thread. */
cJSON *recipes_load(void);
