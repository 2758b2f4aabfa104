/* Holds a request that came before the table did. */
#pragma once

#include "lib/relay.h"

typedef void RouteFn(void *data, Exchange *exchange, const Head *request);

/* Calls `route` once `event` finishes, or answers 503 after the wake timeout. */
void hold_until(Waiters *event, Exchange *exchange, RouteFn *route);
