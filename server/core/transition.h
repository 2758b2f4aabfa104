/* One transition at a time per sandbox. A transition is a plan's steps, run in order until one fails. */
#pragma once

#include "core/sandbox.h"

typedef struct Transition Transition;

/* Returns the call that it started with (transition_next, transition) as callback, or NULL if it is already
 * done. To fail at once it sets `error` and returns NULL. */
typedef Call *StepFn(Transition *transition, GError **error);

typedef struct {
    StepFn *const *steps; /* NULL-terminated */
    /* Runs however a transition that has begun ends, before its callers are told. May be NULL. */
    void (*finish)(Transition *transition, const GError *error);
    /* Frees the context. May be NULL. */
    GDestroyNotify free_context;
    /* A request for this plan, right behind another, joins that one. */
    bool joinable;
} Plan;

struct Transition {
    Sandbox *sandbox;
    const Plan *plan;
    void *context;
    bool skip_rest; /* set by a step: the transition has succeeded */

    /* Private. */
    size_t step;
    bool begun;
    Call *pending;
    Waiters waiters;
};

/* Takes `context`. A cancel only drops the callback, which may be NULL. A sandbox with 64 transitions waiting
 * refuses more. */
Call *transition_start(Sandbox *sandbox, const Plan *plan, void *context, DoneFn *done, void *data);

/* A DoneFn whose data is the transition. */
void transition_next(void *data, const GError *error);

/* For a step: run this step again when its call is done. */
void transition_repeat_step(Transition *transition);

/* Ends the transition under way and those waiting, with this error. */
void transition_abort_all(Sandbox *sandbox, const GError *error);

bool transition_busy(const Sandbox *sandbox);
