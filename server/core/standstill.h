/* The engine mounts by path and follows symlinks, so a sandbox that can write a folder above another's mount
 * could swap it just as that one starts. Such a sandbox is paused, and kept from waking, until the mounts are
 * made. Sandboxes with mounts start one at a time. */
#pragma once

#include "core/transition.h"

/* Before a start checks its mounts. */
StepFn step_begin_standstill;
/* After the start. Fails if another sandbox was let go early. */
StepFn step_end_standstill;
/* However the starting sandbox's transition ends. */
void standstill_leave(const Sandbox *sandbox);
