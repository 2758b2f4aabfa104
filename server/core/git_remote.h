/* Git runs in the sandbox and never sees a token. While an operation lasts, the gateway holds a *pass* for
 * that sandbox: a URL of its own that leads to one repository, and allows fetching and at most one push. */
#pragma once

#include "core/guest.h"

extern const Module GIT_REMOTE_MODULE;

/* Everything in it is copied. */
typedef struct {
    const char *operation; /* of guest/git/git.sh */
    const cJSON *repository;
    const char *const *arguments;
    bool connect;      /* with a pass, whose URL becomes the first argument */
    const cJSON *push; /* what the pass allows, as gateway/git_push.h has it; or NULL */
} GitRun;

/* The reply has `ok`, or else `reason` and perhaps `message`. The sandbox's guest must be running. */
Call *git_remote_run(Sandbox *sandbox, const GitRun *run, GuestReplyFn *done, void *data);

/* The cause in a reply that is not `ok`. */
char *git_remote_explain(const cJSON *reply);
