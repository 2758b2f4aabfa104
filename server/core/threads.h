/* Threads: conversations with an agent, side by side on one workspace. A `thread` is a row of
 * store/threads.h. */
#pragma once

#include "core/sandbox.h"

/* From the fields `agent`, `title`, `model` and `permissions`. */
cJSON *thread_create(const Sandbox *sandbox, const cJSON *fields, GError **error);
cJSON *thread_find(const Sandbox *sandbox, const char *id, GError **error);
/* Newest first. */
cJSON *thread_list(const Sandbox *sandbox, bool with_ended, GError **error);
/* Changes `title`, `model` and `permissions`, in `thread` too. */
bool thread_update(cJSON *thread, const cJSON *fields, GError **error);
/* Its history stays. */
bool thread_end(Sandbox *sandbox, const cJSON *thread, GError **error);
cJSON *thread_to_json(const Sandbox *sandbox, const cJSON *thread);

/* Makes the thread `id`, which goes on from where `parent` is now. `fields` are as for thread_update. The
 * sandbox must be awake. */
Call *thread_fork(Sandbox *sandbox, const cJSON *parent, const char *id, const cJSON *fields, DoneFn *done,
                  void *data);

/* The thread that a new task names or, if it names none, the implicit one that it continues or begins. */
cJSON *thread_for_task(const Sandbox *sandbox, const cJSON *fields, GError **error);
/* Sets `model` and `permissions` in `into` from those fields, where given. An empty model removes it. */
bool thread_read_choices(const cJSON *fields, cJSON *into, GError **error);
/* {thread_id, session_id?, launch}: what the guest needs to open the thread's session. `choices` has `model`
 * and `permissions`. */
cJSON *thread_session(const Sandbox *sandbox, const cJSON *thread, const cJSON *choices, GError **error);
