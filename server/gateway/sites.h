/* The host names of published apps. The `sandbox` message of an app's live release lists them, and a name
 * belongs to the last sandbox that listed it. */
#pragma once

#include "gateway/table.h"

/* The sandbox's entry has changed, or is gone. */
void sites_review(const Sandbox *sandbox);
/* Takes a Host header. */
bool sites_find(const char *host, Id *id, int *port);
