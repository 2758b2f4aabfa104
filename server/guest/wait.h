/* Waiting for an event, but not for ever. */
#pragma once

#include "lib/call.h"

/* Calls back, never with an error, when `waiters` finish or after `timeout_s`. */
Call *wait_with_timeout(Waiters *waiters, double timeout_s, DoneFn *done, void *data);
