/* Tells which sandbox a request at the egress port is from. Its source address says so, unless addresses
 * change hands: the table may then be out of date, and the guest at that address must give its proof. */
#pragma once

#include "gateway/table.h"

/* `sandbox` is NULL if the address is no sandbox's. */
typedef void CallerFn(Sandbox *sandbox, Exchange *exchange, const Head *request);

/* Calls `route`, at once or after holding the request, or else answers 503. */
void caller_identify(Exchange *exchange, CallerFn *route);
