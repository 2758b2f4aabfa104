/* Reverting a task's changes to the files, and undoing that. */
#pragma once

#include "core/guest.h"

/* Reverts the task and the later ones of its thread or, with `undo`, brings back what that revert took. The
 * sandbox must be awake. The reply is {files_changed}, or {conflicts} if that would destroy other work and
 * `force` is not set. A cancel only drops the callback. */
Call *task_revert(Sandbox *sandbox, const cJSON *task, bool undo, bool force, GuestReplyFn *done, void *data);
