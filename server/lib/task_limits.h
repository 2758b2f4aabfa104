/* Bounds on a task that the guest keeps to and the control plane enforces. */
#pragma once

#include "lib/base.h"

#define TASK_MAX_EVENT_BYTES (2 * MIB)
#define TASK_MAX_JOURNAL_BYTES (16 * MIB)
#define TASK_MAX_EVENTS 50000
#define TASK_MAX_REQUEST_BYTES (26 * MIB)
/* A task's timeout does not run while a decision is pending, up to this much in all. */
#define TASK_MAX_DECISION_WAIT_S 3600
