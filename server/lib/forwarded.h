/* Finds a request's client behind reverse proxies. Each proxy appends its peer to X-Forwarded-For, so the
 * list is read from its end, up to the first address that is no proxy's. What stands before that is the
 * client's own claim. */
#pragma once

#include "lib/net.h"

/* Whether it is this host's loopback or in `proxies`, a NULL-terminated list of ranges that may be NULL. */
bool forwarded_trusts(const Address *address, const char *const *proxies);

/* Reads one header line of a trusted peer into `ip`, which an entry that is no address leaves as it is. True
 * if the line holds only proxies, so that the one before it must be read too. */
bool forwarded_read(const char *list, size_t length, const char *const *proxies, char ip[INET6_ADDRSTRLEN]);
