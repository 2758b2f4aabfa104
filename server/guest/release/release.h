/* In a release's sandbox, whose home begins as a copy of the app's. */
#pragma once

#include "lib/base.h"

/* It is one, and may not run yet: its sandbox.yaml still names the development server, or it is not the
 * live release. */
bool release_must_wait(void);
