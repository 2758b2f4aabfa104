/* Keeps a long-running process small. */
#pragma once

/* Call it first. From then on the process gives back freed memory, and the code that only its start-up ran.
 */
void footprint_limit(void);
