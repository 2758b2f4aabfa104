/* One process of the app, started again when it exits. */
#pragma once

#include "guest/child.h"
#include "guest/process_log.h"
#include "lib/manifest.h"

typedef enum {
    PROCESS_IDLE,       /* there is no app for it to run */
    PROCESS_RESTARTING, /* on request; its last run is being ended */
    PROCESS_RUNNING,
    PROCESS_BACKOFF, /* it has exited, and will be started again */
    PROCESS_FAILED,  /* it kept exiting */
} ProcessState;

/* Others only read it. */
typedef struct Process Process;
struct Process {
    char *name;
    char *command;
    int port;
    bool is_service;
    ProcessState state;
    int restarts;
    ProcessLog *log;

    char *problem; /* how its last run ended by itself, or NULL */
    ChildExit last_exit;
    int64_t last_exit_at_ms;

    Child *child;
    Stream *output;
    Call *clearing; /* the end of the last run's tree */
    Call *backoff;
    int64_t started_at_ms;
    int quick_exits;
    bool retired;
    Waiters starting;
    void (*on_change)(Process *process);
};

/* It is idle until process_restart. `on_change` runs on each change of state. */
Process *process_new(const ManifestProcess *spec, void (*on_change)(Process *process));
/* Ends it, too. */
void process_free(Process *process);

/* Ends the current run, if any, and starts one as `spec` says. */
void process_restart(Process *process, const ManifestProcess *spec);
/* It is left alone from now on, and not started again. */
void process_retire(Process *process);
/* Calls back once it is no longer PROCESS_RESTARTING. */
Call *process_await_start(Process *process, DoneFn *done, void *data);

cJSON *process_to_json(const Process *process);
