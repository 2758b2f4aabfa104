/* Runs one task: checkpoint and agent start side by side, the prompt, the checks, the result. It needs no
 * client, so it goes on while the control plane is away. */
#pragma once

#include "guest/agent/journal.h"

typedef struct Turn Turn;

/* `request` is {thread_id, launch, session_id?, prompt, note?, images?, options}, with the options
 * {permissions, checks, timeout_s}. */
bool turn_start(const char *id, const cJSON *request, GError **error);
/* A task stays until turn_forget, finished or not. */
Turn *turn_find(const char *id, GError **error);
bool turn_forget(Turn *turn, GError **error);
/* Whether a task runs on that thread or, for NULL, on any. */
bool turn_is_running_on(const char *thread_id);

Journal *turn_journal(const Turn *turn);
/* Ends the agent and all that it started. With a cause the task fails; without, it is cancelled. */
void turn_stop(Turn *turn, const char *cause);
bool turn_decide(Turn *turn, const char *decision_id, const cJSON *answer, GError **error);
