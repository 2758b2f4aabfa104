/* What the control plane and the gateway do first. */
#pragma once

#include "lib/error.h"

/* Sets up logs, signals and limits. From then on the process gives back freed memory, and the code that only
 * its start-up ran. */
bool daemon_prepare(const char *name, GError **error);
