/* How much disk each sandbox takes. Homes are measured in the background, so that a list costs no disk
 * access. */
#pragma once

#include "core/sandbox.h"

extern const Module DISK_USE_MODULE;

/* In the API's form, as last measured. */
cJSON *disk_use_describe(const Sandbox *sandbox);
/* Measures it now. Callers share one measurement. */
Call *disk_use_refresh(Sandbox *sandbox, DoneFn *done, void *data);
