/* The model proxy: a sandbox calls with its placeholder, and the provider gets the real key. */
#pragma once

#include "gateway/table.h"

/* How many calls may be under way at once, for all tenants together. */
void model_set_capacity(unsigned count);
/* The routing callback of the egress listener. */
void model_route(void *data, Exchange *exchange, const Head *request);

/* Routes the calls that came before the table was whole. */
void model_release(void);
void model_end_calls(const Sandbox *sandbox);
