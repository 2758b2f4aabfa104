/* In a release's sandbox, whose home begins as a copy of the app's. */
#pragma once

#include "lib/base.h"

/* It is one, and has not been built: its sandbox.yaml still names the development server. */
bool release_is_unbuilt(void);
