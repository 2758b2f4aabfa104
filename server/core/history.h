/* Copies and erases a sandbox's finished tasks, a little in each turn of the loop. Each is a transition of
 * the sandbox that has the tasks, so they take turns. */
#pragma once

#include "core/transition.h"

/* In the create of a fork that has `copy_has_history`: gives it the tasks that had ended when it was asked
 * for. */
StepFn step_copy_history;
/* In a delete, unless the workspace is kept. */
StepFn step_erase_history;

/* Erases the tasks older than `before`, a task's row, or all for NULL. A cancel only drops the callback. */
Call *history_erase(Sandbox *sandbox, const cJSON *before, DoneFn *done, void *data);
/* After a task's end: brings the sandbox back within the bounds of store/history.h. */
void history_trim(Sandbox *sandbox);
