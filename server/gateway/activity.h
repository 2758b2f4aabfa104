/* What the gateway tells the control plane: who should be woken, who is in use, and when a sandbox is quiet.
 */
#pragma once

#include "gateway/table.h"

/* Asks once for any number of callers. For a sandbox that is not known, it only asks about it. */
void activity_wake(Sandbox *sandbox);
/* The control plane has answered about this sandbox. */
void activity_answered(Sandbox *sandbox);
void activity_unreachable(Sandbox *sandbox);

/* Real traffic has passed. */
void activity_touch(Sandbox *sandbox);
/* Counts real requests that wait for the app and those that it has. Either kind keeps the sandbox active. */
void activity_count(Sandbox *sandbox, int waiting, int in_flight);

/* Answers a `drain` message. `sandbox` may be NULL. */
void activity_drain(Sandbox *sandbox, const cJSON *message);
void activity_acknowledge(int64_t seq);
/* Sends what there is to report, without waiting for the next second. */
void activity_report(void);
/* On a new link: repeats the wakes and reports that got no answer. */
void activity_repeat(void);
