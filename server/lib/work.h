/* Blocking work on threads. Lanes are separate pools, so quick work never waits behind slow work. */
#pragma once

#include "lib/call.h"

typedef enum {
    WORK_QUICK,  /* a few system calls */
    WORK_SYNC,   /* flushing the database */
    WORK_LOOKUP, /* name resolution */
    WORK_CPU,    /* password hashing and the like; one at a time */
    WORK_BULK,   /* whole trees, paging out */
    WORK_SWEEP,  /* measuring and deleting homes, which takes as long as their tenants like */
    WORK_STREAM, /* archives, which go as slowly as their clients like */
} WorkLane;

/* Runs on a thread: it may touch `job` and nothing that the loop uses. */
typedef bool WorkFn(void *job, GError **error);

/* `job` is freed with `free_job` (if not NULL) on the loop, after `done` (if not NULL) has run. A cancel only
 * drops the callback: the job still runs. A lane with 4,096 jobs waiting, or for which no thread can be
 * started, fails with ERROR_UNAVAILABLE. */
Call *work_start(WorkLane lane, WorkFn *run, void *job, GDestroyNotify free_job, DoneFn *done, void *data);
