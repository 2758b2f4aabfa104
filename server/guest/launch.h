/* The fields by which a client says what to run: cmd, cwd, env, stdin and timeout_s. */
#pragma once

#include "guest/run.h"

typedef struct {
    GStrv argv;
    char *cwd;
    GStrv env;
    GBytes *input;
    double timeout_s;
} Launch;

void launch_clear(Launch *launch);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Launch, launch_clear)

/* `cmd` is a list of arguments, or a line for a login shell; argv is NULL if it is absent. `cwd` defaults to
 * `base_dir` and is relative to it. */
bool launch_read(const cJSON *body, const char *base_dir, Launch *out, GError **error);
/* The same, for a command that must be given and starts in the workspace. */
bool launch_read_command(const cJSON *body, Launch *out, GError **error);
/* Borrows from `launch`. */
RunSpec launch_to_spec(const Launch *launch);

/* A program that cannot be run is the client's mistake: makes such an error of child_spawn a 400. */
void launch_blame_client(GError **error);
/* Adds cmd (cut short if it is very long), cwd, pid and started_at. */
void launch_describe(const Launch *launch, const Child *child, cJSON *object);

/* The body's `signal`: a name, with or without "SIG" and in any letter case, or a number. */
bool launch_read_signal(const cJSON *body, int *out, GError **error);

/* "text" and "base64", NULL-terminated. */
extern const char *const LAUNCH_ENCODINGS[];

/* Output, as text or else as base64. */
void launch_add_output(cJSON *object, const char *key, const char *bytes, size_t length, bool as_base64);
/* Adds what child_exit_to_json does, and timed_out. */
void launch_add_result(cJSON *object, const RunResult *result);
