/* In a release's sandbox, whose home begins as a copy of the app's. */
#pragma once

#include "lib/base.h"

/* It is one, and may not run yet: its sandbox.yaml still names the development server, or another release
 * has the databases. */
bool release_must_wait(void);
