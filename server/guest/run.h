/* Runs a command to its end and collects its output. */
#pragma once

#include "guest/child.h"

typedef struct {
    ChildSpec child;         /* with CHILD_PIPES or CHILD_MERGED */
    GBytes *input;           /* may be NULL */
    bool keep_input_open;    /* for run_write_input */
    double timeout_s;        /* 0 for none; it ends the whole tree */
    size_t max_output_bytes; /* of each stream; 0 for 1 MiB */
    bool keep_tail;          /* past the limit, keep the end of the output and not its start */

    /* Optional: takes the output as it comes, in place of the result. False asks for no more until
     * run_resume. It gets the call's `data` and must not cancel the call. */
    bool (*on_output)(void *data, bool is_stderr, const char *bytes, size_t length);
} RunSpec;

typedef struct {
    ChildExit exit;
    GString *out;
    GString *err;
    bool timed_out;
    bool truncated;
} RunResult;

/* Any exit code is a result. An error is child_spawn's, and then the result is NULL. */
typedef void RunDoneFn(void *data, const RunResult *result, const GError *error);

/* Calls back when the command ends; what it left running lives on. A cancel kills the whole tree. */
Call *run_start(const RunSpec *spec, RunDoneFn *done, void *data);
void run_resume(Call *call);

/* As run_start, but a failure to start is returned at once. The functions below need such a call. */
Call *run_try_start(const RunSpec *spec, RunDoneFn *done, void *data, GError **error);
Child *run_child(Call *call);
/* Queues bytes for stdin. ERROR_CONFLICT if that is closed, ERROR_RATE_LIMITED if too much is unread. */
bool run_write_input(Call *call, GBytes *bytes, bool then_close, GError **error);

/* Takes what a RunDoneFn got. NULL if the command succeeded; else "<what> timed out" or the like, and on the
 * next lines the end of `out`. */
char *run_describe_failure(const char *what, const RunResult *result, const GError *error);
