/* Where sandboxd may connect on a tenant's behalf. `private_allow` lists the ranges that the operator has
 * opened, and is NULL-terminated. No list opens a sandbox's address. */
#pragma once

#include "lib/net.h"

/* For a URL that a tenant gave to sandboxd: a public address of another machine, or a listed one. */
bool reach_allows_url(const Address *address, const char *const *private_allow);
/* For a sandbox's own connections: the same, but never this machine, whose every port would be open. */
bool reach_allows_sandbox(const Address *address, const char *const *private_allow);
