/* Tasks and their events. A row has the table's columns, and its thread's `agent` and `implicit`.
 * Functions that take a task's `number` are for a row that was found before. */
#pragma once

#include "store/store.h"

/* From a row's fields. `images` may be NULL. */
bool store_add_task(const cJSON *task, const cJSON *images, GError **error);
cJSON *store_find_task(const char *tenant, const char *sandbox_id, const char *id, GError **error);
/* Newest first. `thread_id` may be NULL, and `before`, a number, 0. */
cJSON *store_list_tasks(const char *tenant, const char *sandbox_id, const char *thread_id, int64_t before,
                        int limit, GError **error);
/* Every tenant's, oldest first, for start-up. */
cJSON *store_unfinished_tasks(GError **error);
/* {images?} */
cJSON *store_task_images(int64_t number, GError **error);

bool store_start_task(int64_t number, int64_t started_at, GError **error);
bool store_set_task_checkpoint(int64_t number, const char *checkpoint_id, GError **error);
bool store_finish_task(int64_t number, const cJSON *result, GError **error);

/* `guest_n` is -1 for an event of the control plane's own. */
bool store_add_task_event(int64_t number, int64_t n, int64_t guest_n, const char *type, const char *data,
                          GError **error);
/* Rows of {n, type, data}, with `data` as text. */
cJSON *store_task_events(int64_t number, int64_t from, int limit, GError **error);
/* {next_n, next_guest_n, bytes, changes}: the last is the `status` and decision events, as {type, data}. */
cJSON *store_task_progress(int64_t number, GError **error);

/* {own?, others?}, ids with spaces between. `own` is this task and the later ones of its thread, `others`
 * those of other threads that ran alongside; neither has reverted tasks. Implicit threads count as one. */
cJSON *store_revert_scope(int64_t number, GError **error);
/* Marks those `own` tasks, or with `undo` clears the mark again, and leaves the note on their threads. */
bool store_mark_reverted(const char *own, const char *revert_id, bool undo, const char *note, GError **error);
