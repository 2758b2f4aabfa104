/* An unfinished task, in memory. Private to core/task*.c; others use core/tasks.h.
 *
 *   queued -> waking -> running -> finishing        (any state may go straight to finishing)
 *
 * task_queue.c decides when it leaves the queue, task_follow.c hands it to the guest and copies its events,
 * and task_run.c records them and its end. */
#pragma once

#include "core/agents.h"
#include "lib/lines.h"

#define STORE_RETRY_S 5

typedef enum {
    RUN_QUEUED,
    RUN_WAKING,
    RUN_RUNNING,
    RUN_FINISHING, /* its result waits to be stored */
} RunState;

typedef struct {
    cJSON *row; /* as stored when it was loaded; the next four point into it */
    const char *id;
    const char *tenant;
    const char *thread_id;
    const cJSON *options;
    int64_t number;
    Sandbox *sandbox;
    const cJSON *agent; /* NULL if the operator has removed its row */
    RunState state;
    int64_t started_at;
    Hold *hold;
    Call *pending;
    Waiters watchers; /* for its next event or state */

    int64_t next_event;
    const char *phase;
    cJSON *decisions; /* pending */
    int announced_decisions;
    char *checkpoint_id;
    cJSON *result;

    /* In the queue; kept through a wake, so that one that is refused adds no event. */
    const char *waiting_for;
    int position;
    int64_t not_before;
    int64_t quota_refused_at; /* first, since a task of its tenant last ran */

    /* Following the guest. */
    int64_t next_guest_event;
    size_t guest_bytes;
    Lines lines;
    int failed_attempts;
    Call *deadline;
    cJSON *stop; /* what to ask of the guest, once someone wants it ended */
    Call *stopping;

    /* The last of the model's replies that was a failure. */
    int fault_status;
    int64_t fault_cleared_at;
    Call *fault_timer;
} Run;

/* All of them, oldest first. */
extern GQueue runs;
/* Of TaskExtension. */
extern GSList *task_extensions;

/* Takes `row`. */
Run *run_load(cJSON *row, GError **error);
Run *run_find(const char *task_id);
/* Stores an event and tells watchers. `guest_n` is -1 for one of our own. */
bool run_record(Run *run, int64_t guest_n, const char *type, const cJSON *data, GError **error);
/* Puts an event about it in the tenant's feed. Takes `details`, which may be NULL. */
void run_announce(const Run *run, const char *type, const char *severity, const char *message,
                  cJSON *details);
/* A call without a body whose answer does not matter. A sleeping guest is not told. */
void tell_guest(Sandbox *sandbox, const char *method, const char *path_format, ...) G_GNUC_PRINTF(3, 4);
/* These end the run and may free it. `outcome` is untrusted. */
void run_finish(Run *run, const cJSON *outcome);
void run_fail(Run *run, const char *reason, const char *cause, const char *message);

/* task_follow.c: wakes the sandbox and runs the task or, after a restart, finds it there again. */
void run_start(Run *run);
void run_reattach(Run *run);
/* Has the guest end a running task: as failed with that cause or, for NULL, as cancelled. */
void run_stop(Run *run, const char *cause);

/* task_queue.c: starts what can start, and tells the rest their places. */
void queue_advance(void);
/* The same on the loop's next turn. */
void queue_changed(void);
/* Counts a busy agent process for the run. */
void queue_claim(const Run *run);
/* The run's agent process is no longer busy; `lives` says whether it waits for the next task. */
void queue_release(const Run *run, bool lives);
/* Whether a run whose wake its tenant's quota has refused should try again. */
bool queue_awaits_quota(Run *run);
/* Notes that a thread's agent process or, for NULL, all of the sandbox's are gone. */
void queue_forget_agents(const Sandbox *sandbox, const char *thread_id);
bool queue_check(GError **error);

/* task_faults.c: takes the gateway's `model_status` messages. */
void faults_on_message(const char *type, const cJSON *message);
/* Names the cause in the result of a task whose agent failed over the model's reply. */
void faults_explain(const Run *run, cJSON *result);

/* task_result.c: a TaskResult from an untrusted outcome. */
cJSON *task_result_new(const Run *run, const cJSON *outcome);
/* The strings of an untrusted list of paths, up to a bound. */
cJSON *task_clean_paths(const cJSON *given);
