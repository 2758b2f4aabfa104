#pragma once

/* Asks the kernel for short time slices, so that on a busy host the calling thread runs as soon as it wakes.
 * Its share of the CPU stays the same, and its children are not affected. Linux before 6.12 ignores it. */
void latency_prefer_low(void);
