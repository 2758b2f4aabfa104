/* Frees memory one sandbox at a time, measuring again after each, in the order that costs users least:
 *
 *   1. delete pool members;
 *   2. page out, then stop, sleepers, least recently used first;
 *   3. pause idle awake ones, which makes them sleepers;
 *   4. in an emergency, stop the largest awake one, and one with a task last. */
#pragma once

#include "core/sandbox.h"

typedef struct {
    int64_t available_mb;
    int64_t emergency_mb;
    int64_t grace_s; /* one used this recently is not idle */
} ReliefGoal;

/* Done when the goal is met or nothing is left to take. Callers share one pass, which takes the highest goal.
 */
Call *relief_start(ReliefGoal goal, DoneFn *done, void *data);
bool relief_under_way(void);

/* Whether the bridge can hold no further running or paused sandbox. A pass frees a slot too. */
bool relief_slots_full(void);
