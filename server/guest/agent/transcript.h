/* Turns an agent's `session/update` notifications into a task's events. */
#pragma once

#include "guest/agent/journal.h"

typedef struct Transcript Transcript;

/* Both arguments must outlive it. */
Transcript *transcript_new(Journal *journal, const char *app_dir);
void transcript_free(Transcript *transcript);

void transcript_update(Transcript *transcript, const cJSON *update);
/* Adds an ACP ToolCallUpdate to what is known of that call, and returns all of it. */
cJSON *transcript_describe_tool(Transcript *transcript, const cJSON *update);
/* Records the message under way, if there is one. */
void transcript_end_message(Transcript *transcript);
/* Ends a turn, with the ACP Usage of its result or NULL. Tool calls still open are marked as failed. */
void transcript_end_turn(Transcript *transcript, const cJSON *usage);

/* The last whole message, or NULL. */
const char *transcript_last_message(const Transcript *transcript);
/* The `tokens` of a task's result, but for the cost: the sum of its turns, by the agent's own count. */
cJSON *transcript_tokens(const Transcript *transcript);
