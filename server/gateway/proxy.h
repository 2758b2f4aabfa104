/* The HTTP proxy for sandboxes: it keeps them to their allow-list, and puts bound secrets into requests. */
#pragma once

#include "gateway/table.h"

void proxy_set_capacity(unsigned count);
/* `sandbox` is the one at the peer's address, or NULL. */
void proxy_route(Sandbox *sandbox, Exchange *exchange, const Head *request);
void proxy_review(Sandbox *sandbox);
