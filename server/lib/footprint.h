/* Keeps a long-running process small. */
#pragma once

/* Call it first. A moment later the process gives back what only its start-up used. */
void footprint_limit(void);
