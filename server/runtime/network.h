/* The bridge network that sandboxes join. */
#pragma once

#include "runtime/setup.h"

/* Looks for our network in the engine's list. If it is there and fit for use, sets docker.network_id and
 * docker.subnet. If it is missing, sets *to_create to the request that makes it. */
bool network_adopt(const cJSON *networks, cJSON **to_create, GError **error);
