/* Forks: new sandboxes that start from another's home and settings. */
#pragma once

#include "core/sandbox.h"

/* A record with a new identity and the model's settings, but for `always_on`, which a quota caps. */
SandboxRecord fork_record(const SandboxRecord *model);

/* Gives a sandbox what its source has outside its record: its own secrets and its agent set. */
bool fork_inherit(const Sandbox *source, const Sandbox *heir, GError **error);

typedef enum {
    FORK_FILES,
    FORK_THREADS, /* also the open threads, whose agents go on from where they are */
    FORK_HISTORY, /* and their tasks */
} ForkDepth;

/* As sandbox_launch. `fields`, which may be NULL, are those of core/spec.h. With `app`, the fork becomes that
 * app's current sandbox; otherwise it is one more sandbox of its source's app. */
Sandbox *sandbox_fork(const Sandbox *source, const cJSON *fields, ForkDepth depth, const cJSON *app,
                      GError **error);

/* A new app like this one, without its config, from the field `name`. */
cJSON *fork_app(const cJSON *app, const cJSON *fields, GError **error);
