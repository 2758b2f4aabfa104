/* The egress listener, where sandboxes call: for a model, or through the proxy for anything else. */
#pragma once

#include "gateway/table.h"

/* How many exchanges may be under way at once, for all tenants together. */
void egress_set_capacity(unsigned count);
void egress_route(void *data, Exchange *exchange, const Head *request);

/* Routes the requests that came before the table was whole. */
void egress_release(void);
/* Ends what the sandbox may no longer do. */
void egress_review(Sandbox *sandbox);
