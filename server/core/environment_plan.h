/* Works out the environment that a request asks for, reading its files from the sandbox. */
#pragma once

#include "core/sandbox.h"

typedef struct {
    cJSON *environment; /* never NULL; for a build, `image` and `image_id` are still missing */
    cJSON *ports;       /* to expose as well, or NULL */
    char *folder;       /* the project's, from which paths are taken */
    /* For a build. */
    char *dockerfile; /* its text, checked */
    char *context;
    cJSON *args;
    char *target;
} EnvironmentPlan;

void environment_plan_clear(EnvironmentPlan *plan);

/* The guest's URL for a path in the project. */
char *environment_plan_url(const EnvironmentPlan *plan, const char *route, const char *path);

/* Fills `out`, which the caller clears whatever comes of it. It wakes the sandbox if there are files to read.
 */
Call *environment_plan(Sandbox *sandbox, const cJSON *fields, EnvironmentPlan *out, DoneFn *done, void *data);
