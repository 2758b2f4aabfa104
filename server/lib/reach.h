/* Where sandboxd may connect on a tenant's behalf. No list opens a sandbox's address. */
#pragma once

#include "lib/net.h"

/* The operator's lists of ranges. */
typedef struct {
    GStrv opened; /* though private */
    GStrv closed; /* though public, or opened */
} Reach;

/* For a URL that a tenant gave to sandboxd: a public address of another machine, or an opened one. */
bool reach_allows_url(const Address *address, const Reach *reach);
/* For a sandbox's own connections: the same, but never this machine, whose every port would be open. */
bool reach_allows_sandbox(const Address *address, const Reach *reach);
