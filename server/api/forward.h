#pragma once

#include "api/routes.h"

/* The guest's path and query for a forwarded route: what follows the route's {id}. */
const char *forward_target(const Request *req);
