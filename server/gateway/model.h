/* The model proxy: a sandbox calls with its placeholder, the provider gets the real key, and the call is
 * metered. */
#pragma once

#include "gateway/table.h"

/* How many calls may be under way at once, for all tenants together. */
void model_set_capacity(unsigned count);
/* `sandbox` is the one at the peer's address, or NULL. */
void model_route(Sandbox *sandbox, Exchange *exchange, const Head *request);
void model_end_calls(const Sandbox *sandbox);
