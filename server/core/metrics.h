/* Figures for Prometheus. No label holds anything that a tenant chose, so the number of series is bounded. */
#pragma once

#include "core/sandbox.h"

extern const Module METRICS_MODULE;

/* A create or a wake has ended. `from` is the state that it found the sandbox in. */
void metrics_count_start(bool created, SandboxState from, bool succeeded, int64_t since_us);
/* `method` and `route` are from the route table. */
void metrics_count_request(const char *method, const char *route, int status, int64_t since_us);

/* In the text format. */
char *metrics_print(void);
