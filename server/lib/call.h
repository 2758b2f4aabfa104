/* The handle of an asynchronous operation.
 *
 * An operation calls back once, never before its start function returns and never after a cancel. The handle
 * is valid until then. Errors and results passed to a callback are borrowed for that call. */
#pragma once

#include "lib/error.h"

typedef void DoneFn(void *data, const GError *error);

/* An operation's struct starts with a Call. */
typedef struct Call Call;
struct Call {
    void (*cancel)(Call *call);
};

void call_cancel(Call *call);

/* Calls `done` with `error` (taken; NULL for success) on the next turn of the loop. `done` may be NULL. */
Call *call_later(GError *error, DoneFn *done, void *data);

/* Calls `done` after a delay. */
Call *call_after(double delay_s, DoneFn *done, void *data);

/* Callers waiting for one event. Zero-initialise it, and finish it before it goes away. */
typedef struct {
    GQueue queue;
} Waiters;

/* `done` may be NULL. */
Call *waiters_add(Waiters *waiters, DoneFn *done, void *data);
size_t waiters_count(const Waiters *waiters);
/* Calls those waiting now, in order. Callbacks may add waiters, cancel others, or free the list's owner. */
void waiters_finish(Waiters *waiters, const GError *error);
/* Moves all of `from` to the end of `to`. */
void waiters_move(Waiters *to, Waiters *from);

/* Waits for several operations, each started with (batch_done, batch_add(batch)) and never cancelled. */
typedef struct Batch Batch;
Batch *batch_new(void);
Batch *batch_add(Batch *batch);
void batch_done(void *data, const GError *error);
/* Takes the batch, and calls back with the first error once all are done. A cancel only drops the callback.
 */
Call *batch_wait(Batch *batch, DoneFn *done, void *data);
