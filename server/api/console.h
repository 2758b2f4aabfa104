/* The web console's files, which the console's host serves at the paths that no route has. */
#pragma once

#include "api/request.h"

/* False, with no reply, if the request is not for one of them. */
bool console_serve(Request *req);
