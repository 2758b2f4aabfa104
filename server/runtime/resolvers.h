/* The DNS servers that sandboxes use. */
#pragma once

#include "lib/error.h"

/* Replaces *resolvers with those of SANDBOXD_DNS. */
bool resolvers_read(GStrv *resolvers, GError **error);
