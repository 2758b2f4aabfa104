/* Shares a fixed number of places among tenants. None may hold more than are still free, so one alone gets
 * half, and a newcomer finds room however much the others want. */
#pragma once

#include "lib/base.h"

/* Zero-initialise it and set `free`. */
typedef struct {
    unsigned free;
    GHashTable *held; /* by tenant */
} Share;

/* `tenant` is an interned string or NULL. */
bool share_take(Share *share, const char *tenant);
void share_return(Share *share, const char *tenant);
