/* An engine that restarts in the middle of a pause says that the container runs, though it is frozen, and can
 * neither pause nor resume it from then on. */
#pragma once

#include "lib/call.h"

/* Removes those of this installation's containers, whose homes stay. A step of the engine's set-up; it does
 * not fail. */
Call *stuck_remove_all(DoneFn *done, void *data);
