/* While upgrade.sh tries a new release, it may still put the old database back. Until it has decided, nothing
 * may be promised to a caller that doing so would undo. */
#pragma once

#include "core/core.h"

extern const Module TRIAL_MODULE;

bool trial_is_on(void);
