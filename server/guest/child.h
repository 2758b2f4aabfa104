/* Child processes. Each runs in its own session below its own subreaper, so all that it starts can be found
 * and ended, daemons too. The kernel's out-of-memory killer takes children before the guest. */
#pragma once

#include "lib/call.h"
#include "lib/json.h"
#include "lib/stream.h"

typedef struct Child Child;

typedef enum {
    CHILD_PIPES,  /* stdin, stdout and stderr, a pipe each */
    CHILD_MERGED, /* as above, with stderr sent to stdout */
    CHILD_SOCKET, /* one socket for stdin and stdout, and a pipe for stderr */
    CHILD_PTY,    /* one terminal for all three */
} ChildIo;

typedef struct {
    const char *const *argv; /* argv[0] is looked up in the child's PATH */
    const char *cwd;         /* NULL for the app directory */
    char *const *env;        /* the whole environment; NULL for config_environment(NULL) */
    ChildIo io;
    int cols; /* of a terminal */
    int rows;
} ChildSpec;

/* The guest's ends, for the caller to close; -1 where there is none. A socket or terminal is `out`. */
typedef struct {
    int in;
    int out;
    int err;
} ChildFds;

typedef struct {
    int code;   /* 128 + the signal, if one ended it */
    int signal; /* or 0 */
    bool oom_killed;
} ChildExit;

/* The process itself has ended. What it started may live on, and its pipes may still hold output: see
 * child_drain. The Child stays valid. */
typedef void ChildExitFn(void *data, const ChildExit *exit);

/* Fails with ERROR_NOT_FOUND (no such program), ERROR_FORBIDDEN (not executable), ERROR_INVALID (a bad cwd,
 * arguments too long) or ERROR_UNAVAILABLE (out of processes, memory or descriptors). */
Child *child_spawn(const ChildSpec *spec, ChildFds *fds, ChildExitFn *on_exit, void *data, GError **error);
int child_pid(const Child *child);
/* The ancestor of the process and of all that it has started. */
int child_root_pid(const Child *child);
/* Signals the process and all its descendants. */
void child_signal(Child *child, int signal);

/* Ends the whole tree: SIGTERM, then SIGKILL after `grace_s` (at once for 0). on_exit, if it is still due,
 * runs only when all are gone. */
void child_stop(Child *child, double grace_s);

/* Two ways to give up a Child; on_exit runs after neither. child_release lets its processes run on.
 * child_end ends them as child_stop does and then calls `done`, which may be NULL; a cancel only drops that
 * callback. */
void child_release(Child *child);
Call *child_end(Child *child, double grace_s, DoneFn *done, void *data);

/* Passes on what a pipe or terminal holds right now, without waiting for its end. */
void child_drain(int fd, void (*on_read)(void *data, const char *bytes, size_t length), void *data);
/* Takes the stream and throws away what comes, so that a process left behind is neither blocked nor killed.
 */
void child_discard(Stream *stream);

/* Adds exit_code and, where they apply, signal and oom_killed. */
void child_exit_to_json(const ChildExit *exit, cJSON *object);
/* "exited with code 1", "was killed because the sandbox ran out of memory" */
char *child_exit_describe(const ChildExit *exit);
