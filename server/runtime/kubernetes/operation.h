/* An operation is a list of steps, run in order until one fails. */
#pragma once

#include "runtime/kubernetes/cluster.h"

typedef struct Operation Operation;

/* Returns the call that it started with (operation_next, operation) as callback, or NULL if it is already
 * done. To fail at once it sets `error` and returns NULL. */
typedef Call *Step(Operation *operation, GError **error);

struct Operation {
    Call call;
    char *name;    /* of the pod or volume that it is about */
    cJSON *values; /* its arguments, and what a step leaves for the next */
    cJSON *reply;  /* to its last request */
    int status;
    double began;
    bool skip_rest; /* set by a step: the operation has succeeded */

    /* Tells the caller in place of `done`, where there is a result. */
    void (*report)(const Operation *operation, const GError *error);
    union {
        DoneFn *done;
        SizeFn *on_size;
        StateFn *on_state;
        DescribeFn *on_description;
    };
    void *data;

    /* Private. */
    Step *const *steps;
    size_t step;
    Call *pending;
    const int *expected;
};

/* The first of the NULL-terminated steps runs on the next turn of the loop. */
Operation *operation_start(Step *const *steps, const char *name, DoneFn *done, void *data);

/* A DoneFn whose data is the operation. */
void operation_next(void *data, const GError *error);
/* The same, but a failure is kept as the value `failure` and the operation goes on. */
void operation_next_anyway(void *data, const GError *error);

/* For a step: run this step again when its call is done. */
void operation_repeat_step(Operation *operation);
double operation_age_s(const Operation *operation);

/* For a step: sets `reply` and `status`. A status of 400 or more fails the operation unless it is in
 * `expected`, a static list that ends with 0, or NULL. */
Call *operation_request(Operation *operation, const char *method, const char *path, const cJSON *body,
                        const int *expected);

extern const int MAY_BE_MISSING[];
