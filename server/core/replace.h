/* One sandbox takes another's place, with its settings, its history and its app. The old one is erased only
 * once the new one runs and an `undo` snapshot of it is made; until then, a failure or a crash leaves it as
 * it was.
 *
 * Both calls fill in `out` at once. A cancel only drops the callback. */
#pragma once

#include "core/sandbox.h"

extern const Module REPLACE_MODULE;

typedef struct {
    Id sandbox;
    Id undo_snapshot;
} Replaced;

Call *replace_with_snapshot(Sandbox *old, const cJSON *snapshot, Replaced *out, DoneFn *done, void *data,
                            GError **error);

/* `rivals`, an array of references that it keeps and adds to, are erased together with the old one. */
Call *replace_with_attempt(Sandbox *old, Sandbox *attempt, GPtrArray *rivals, Replaced *out, DoneFn *done,
                           void *data, GError **error);
