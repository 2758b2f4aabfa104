/* Snapshots: a home as it was, in a volume of its own, with its sandbox's settings. A `snapshot` below is a
 * row of store/snapshots.h. For every call here, a cancel only drops the callback, which may be NULL. */
#pragma once

#include "core/transition.h"
#include "store/snapshots.h"

extern const Module SNAPSHOTS_MODULE;

char *snapshot_volume(const char *id);
/* ERROR_CONFLICT while it is being made. */
cJSON *snapshot_find_ready(const char *tenant, const char *id, GError **error);
cJSON *snapshot_to_json(const cJSON *snapshot);
/* Reads the field `name`. */
char *snapshot_read_name(const cJSON *fields, GError **error);

/* Makes the snapshot `id`. An `undo` one is refused by no quota, and goes with its sandbox. */
Call *snapshot_capture(Sandbox *source, const char *id, const char *name, bool undo, DoneFn *done,
                       void *data);

/* A new row with these settings, not yet stored. */
cJSON *snapshot_new(const char *id, const char *name, const SandboxRecord *settings);
/* For a stored snapshot whose volume was just made, or failed to be: measures it and makes it ready,
 * announced as `event`, or else erases it. Takes the row. */
Call *snapshot_complete(cJSON *snapshot, const char *event, const GError *error, DoneFn *done, void *data);

/* Once begun, it is finished even across a restart. `freed_bytes` is as for sandbox_delete. */
Call *snapshots_delete(const SnapshotFilter *filter, int64_t *freed_bytes, DoneFn *done, void *data);
/* For the plan that deletes a sandbox, whose context is `freed_bytes`. */
StepFn step_delete_undo_snapshots;

/* A record for a new sandbox like the snapshot's source. */
SandboxRecord snapshot_record(const cJSON *snapshot);
/* As sandbox_launch, with a copy of the snapshot as its home. */
Sandbox *snapshot_launch(const cJSON *snapshot, SandboxRecord *record, GError **error);
