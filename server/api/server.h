#pragma once

#include "lib/call.h"

/* Serves the API on SANDBOXD_API_BIND. */
bool server_start(GError **error);

/* Stops listening, and is done when no request waits for its reply, or after a few seconds. */
void server_drain(DoneFn *done, void *data);
