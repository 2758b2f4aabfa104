/* Checkpoints of the app directory, kept apart from any repository that the user has there.
 * Operations run one at a time, in order; each waiting one belongs to a task or an open request. A cancel
 * drops the callback, but a begun operation runs on. */
#pragma once

#include "guest/files/edits.h"
#include "lib/call.h"
#include "lib/json.h"

/* The result is borrowed. With no such checkpoint, the error is ERROR_NOT_FOUND. */
typedef void CheckpointFn(void *data, const cJSON *result, const GError *error);

/* Records the files before a task: {id}. */
Call *checkpoint_begin(const char *task_id, CheckpointFn *done, void *data);
/* What the file API changes while this is open is a conflict for the task's revert. */
EditLog *checkpoint_log_edits(const char *task_id);
/* Records the files after it: {files_changed}. Then drops old checkpoints. */
Call *checkpoint_end(const char *task_id, CheckpointFn *done, void *data);
/* What that recorded, as a name that differs if any file does. NULL if nothing was recorded. */
char *checkpoint_end_id(const char *task_id);
/* {files:[{path,status,additions,deletions}],diff,truncated}, of all files or those below `path`. */
Call *checkpoint_diff(const char *task_id, const char *path, CheckpointFn *done, void *data);

/* Undoes the changes named in `own` (ids, oldest first, with spaces between) and records that as a change
 * named `id`: {files_changed}. Unless `force` is set, a file that anything else has changed since, or that
 * one of `others` changed, makes it {conflicts} and leaves all as it is. */
Call *checkpoint_revert(const char *id, const char *own, const char *others, bool force, CheckpointFn *done,
                        void *data);
