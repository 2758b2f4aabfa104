/* The states of a sandbox and the ways between them.
 *
 *   creating -> running <-> paused -> stopped -> running        any -> deleting -> retained, or gone
 *
 * Every function is idempotent. `done` may be NULL, and a cancel only drops the callback. A `reason` is a
 * static phrase that completes "stopped: ...". */
#pragma once

#include "core/transition.h"

/* From any state in which it exists. Any number of callers share one wake. */
Call *sandbox_wake(Sandbox *sandbox, DoneFn *done, void *data);

typedef enum {
    SLEEP_IF_IDLE,    /* ERROR_CONFLICT if anything is using it */
    SLEEP_ON_REQUEST, /* lets work in flight finish for a few seconds; ERROR_TASK_IN_PROGRESS under a task */
    SLEEP_BY_FORCE,   /* a running sandbox's other transitions are ended, since its guest can stall them */
} SleepMode;

/* Where the runtime cannot pause, this stops a tenant's sandbox, and a pool member counts as paused but runs.
 */
Call *sandbox_pause(Sandbox *sandbox, SleepMode mode, const char *reason, DoneFn *done, void *data);
Call *sandbox_stop(Sandbox *sandbox, SleepMode mode, const char *reason, DoneFn *done, void *data);
/* Moves a paused sandbox's memory to swap. It is no transition: a wake does not wait for it. */
Call *sandbox_page_out(Sandbox *sandbox, const char *reason, DoneFn *done, void *data);
/* Removes a stopped sandbox's container; the next wake makes a new one. */
Call *sandbox_drop_instance(Sandbox *sandbox, DoneFn *done, void *data);

/* Changes fields (see core/spec.h) all at once or not at all, live. It wakes nothing. */
Call *sandbox_update(Sandbox *sandbox, const cJSON *fields, DoneFn *done, void *data);
/* Brings the instance's limits and egress mode in line with the record. */
Call *sandbox_reapply(Sandbox *sandbox, DoneFn *done, void *data);
/* Sends the guest its configuration again: now if it is running, else when it wakes. */
Call *sandbox_reconfigure(Sandbox *sandbox, DoneFn *done, void *data);

/* Ends whatever transition is under way. Once begun, a delete is finished even across a restart.
 * `freed_bytes`, if not NULL, is a g_rc_box of an int64_t to add to. */
Call *sandbox_delete(Sandbox *sandbox, bool keep_workspace, int64_t *freed_bytes, DoneFn *done, void *data);

/* Records that a sandbox has reached RUNNING, PAUSED or STOPPED, and tells everyone. */
void sandbox_enter(Sandbox *sandbox, SandboxState state, const char *reason);

/* Steps for other modules' plans. */
StepFn step_require_existing, step_require_engine, step_settle_store, step_configure_guest;
/* Brings the instance's limits, or its egress mode, in line with a record. */
Call *apply_limits(Transition *transition, const SandboxRecord *target);
Call *apply_egress(Transition *transition, const SandboxRecord *target);
