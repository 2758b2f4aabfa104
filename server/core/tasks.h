/* Tasks: one prompt each, run by an agent in a sandbox's guest. A `task` here is a row of store/tasks.h. */
#pragma once

#include "core/sandbox.h"

#define TASK_MAX_PROMPT_BYTES (128 * KIB)

extern const Module TASKS_MODULE;

/* Checks the fields of POST .../tasks, stores the task, and starts or queues it. */
cJSON *task_submit(Sandbox *sandbox, const cJSON *fields, GError **error);
/* Only checks them. */
bool task_check(Sandbox *sandbox, const cJSON *fields, GError **error);
cJSON *task_find(const Sandbox *sandbox, const char *id, GError **error);
/* Newest first. `thread_id` and `before`, a task's id, may be NULL. */
cJSON *task_list(const Sandbox *sandbox, const char *thread_id, const char *before, int limit,
                 GError **error);

/* Its progress, or its TaskResult once it has one. */
cJSON *task_to_json(const cJSON *task);
cJSON *task_to_summary(const cJSON *task);
/* {id, status, phase} of the oldest unfinished task of a thread or, for NULL, of the sandbox; else NULL. */
cJSON *task_active(const Sandbox *sandbox, const char *thread_id);

/* Whether any of its tasks waits for a permission. */
bool tasks_need_decision(const Sandbox *sandbox);

bool task_is_finished(const char *id);
/* Whether it has left the queue and waits for its sandbox to wake. */
bool task_is_waking(const char *id);
/* Calls back at its next event or change of state, or at once if it is finished. */
Call *task_watch(const char *id, DoneFn *done, void *data);
/* Rows of {n, type, data}, with `data` as JSON text. */
cJSON *task_events(const cJSON *task, int64_t from, int limit, GError **error);

/* Does nothing to a finished task. */
void task_cancel(const char *id);
/* Cancels a thread's tasks, and ends its agent with all that it started. */
void tasks_end_thread(Sandbox *sandbox, const char *thread_id);

/* Lets a module take part in every task. Any function may be NULL. */
typedef struct {
    /* Checks its own fields of a new task and adds them to `options`, which are stored and reach the guest.
     * False refuses the task. */
    bool (*submit)(const Sandbox *sandbox, const cJSON *fields, cJSON *options, GError **error);
    /* Changes the result before it is stored. `outcome` is what the guest sent, and untrusted. */
    void (*result)(const cJSON *task, const cJSON *outcome, cJSON *result);
} TaskExtension;

/* `extension` lasts as long as the process. */
void tasks_extend(const TaskExtension *extension);
