/* The app: the processes of its sandbox.yaml, kept running and in step with that file. */
#pragma once

#include "guest/process.h"
#include "guest/run.h"

typedef enum {
    PREVIEW_STARTING,
    PREVIEW_READY, /* the health path answered */
    PREVIEW_DOWN,  /* the web process has exited, or no longer answers */
    PREVIEW_ERROR, /* it keeps exiting, or the manifest is invalid */
    PREVIEW_NONE,  /* there is no web process */
} PreviewStatus;

const char *preview_status_name(PreviewStatus status);

/* Once the home is seeded. A second call only reloads. */
void supervisor_start(void);
/* Before that: starts the services, and leaves the other processes idle. */
void supervisor_start_services(void);
/* For the guest's shutdown: nothing is started or signalled any more. */
void supervisor_stop(void);

/* Reads sandbox.yaml now and applies it, if it has changed. That also happens by itself, a moment later. */
void supervisor_reload(void);
/* Stops every process and starts it anew, with the current environment. */
void supervisor_restart(void);

/* What runs; borrowed until the loop's next turn. NULL before the first config, and if no valid file has been
 * seen: when a file turns invalid, the last valid one stays in force. */
const Manifest *supervisor_manifest(void);
/* Why sandbox.yaml is invalid now, or NULL. */
const char *supervisor_manifest_error(void);

PreviewStatus supervisor_preview_status(void);
/* Why the preview is down or in error, fit for any visitor; else NULL. */
const char *supervisor_preview_problem(void);
/* Why it is no use to wait for a listener on this port, in the same manner; else NULL. */
const char *supervisor_port_problem(int port);
/* The preview is ready or, with no web process, there are others and all run. */
bool supervisor_is_healthy(void);
/* There is no web process, and it is too early to tell whether the others will keep running. */
bool supervisor_workers_are_starting(void);
/* The first process that does not run, or NULL. Borrowed until the loop's next turn. */
const Process *supervisor_find_stopped(void);
/* The last lines that a process ("web" or a worker's name) wrote; "" if there are none. */
char *supervisor_log_tail(const char *process, int lines);

/* Reloads, then restarts the processes that have restart_after_task and those that are not running. */
void supervisor_after_task(void);
/* Probes afresh and calls back, never with an error, once the preview is ready, in error or none, or after
 * `timeout_s`. */
Call *supervisor_await_preview(double timeout_s, DoneFn *done, void *data);

/* Runs the build command within its timeout; the end of its merged output is the result's `out`. Returns
 * NULL, and does not call back, if there is nothing to build. A failure shows in the status until a build
 * passes. */
Call *supervisor_build(RunDoneFn *done, void *data);

/* Borrowed until the loop's next turn; NULL if there is none of that name. */
Process *supervisor_find(const char *name);
/* Restarts one, also if it is idle or has failed. */
void supervisor_restart_process(Process *process);

/* Adds preview, processes, web_port and manifest_error. */
void supervisor_to_json(cJSON *status);
