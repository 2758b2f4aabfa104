/* Makes a sandbox that keeps a core busy give way at once to whatever else wants to run. By its weight alone,
 * it would first finish its time slice, at each hop of each of a neighbour's requests. */
#pragma once

void cpu_watch_start(void);
/* Before the engine changes a container's limits, which the kernel refuses while it gives way. */
void cpu_watch_exempt(const char *id);
