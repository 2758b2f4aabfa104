#pragma once

#include "cli/ui.h"

/* The URL of a port, which is exposed if it was not; 0 is the main one. For a private sandbox it lets its
 * visitor in. */
char *preview_url(const cJSON *sandbox, int port);
/* The sandbox, once its app is no longer starting or a minute has passed. */
cJSON *preview_await(const char *sandbox_id);
