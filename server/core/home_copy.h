/* Copies of a sandbox's home, each of one moment. */
#pragma once

#include "core/transition.h"

/* Whether it can be the source of a snapshot or a fork. */
bool home_check_source(const Sandbox *source, GError **error);

/* Makes the volume, in the source's turn, and wakes nothing. After an error or a cancel the caller deletes
 * the volume. */
Call *home_copy(Sandbox *source, const char *volume, int64_t disk_mb, DoneFn *done, void *data);

/* Makes the home of a new sandbox that has `copy_of` set. */
StepFn step_copy_home;
