/* The guest's status, as GET /status and GET /watch give it. */
#pragma once

#include "lib/json.h"

void status_init(void);
cJSON *status_to_json(void);
/* Something in the status may have changed: watchers are told, soon. */
void status_changed(void);
