/* The TCP ports that the sandbox's programs listen on. */
#pragma once

#include "lib/json.h"

/* A sorted array. */
cJSON *ports_listening(void);
/* The inodes, as uint32_t, of the sockets that listen on one. */
GArray *ports_find_sockets(int port);
