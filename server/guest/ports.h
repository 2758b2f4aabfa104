/* The TCP ports that the sandbox's programs listen on. */
#pragma once

#include "lib/json.h"

/* A sorted array. */
cJSON *ports_listening(void);
