/* Connecting to a port inside the sandbox, whichever address its server has bound. */
#pragma once

#include "lib/call.h"

/* The callback takes `fd`, which is -1 if nothing listens. `on_any` says that the server has bound every IPv4
 * address, so it can also be reached from outside. */
typedef void LoopbackFn(void *data, int fd, bool on_any);

Call *loopback_dial(int port, LoopbackFn *done, void *data);

/* How long to wait before the next try, when a server has been awaited since `since` (an ev_now). The delay
 * stays a small share of the time that the server takes. */
double loopback_retry_delay_s(ev_tstamp since);
