/* The starters in the sandbox image. */
#pragma once

#include "lib/json.h"

#define DEFAULT_TEMPLATE "react-standard"

/* In the API's form. */
const cJSON *presets_all(void);
/* The preset's template; "" for one that starts empty. */
const char *preset_template(const char *id, GError **error);
