/* What the kernel says about this sandbox's processes. */
#pragma once

#include "lib/base.h"

/* Signals every live descendant of `root` and counts them. Signal 0 only counts. */
size_t proc_signal_descendants(pid_t root, int signal);

/* How many processes the memory limit has killed; 0 where the kernel does not say. */
int64_t proc_oom_kills(void);
