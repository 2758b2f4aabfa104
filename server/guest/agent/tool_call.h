/* What is known of one tool call, gathered from an agent's partial updates. */
#pragma once

#include "lib/json.h"

/* Adds an ACP ToolCall or ToolCallUpdate to `tool`, an object that starts empty and has the fields of a
 * `tool` event. Long text is cut. */
void tool_call_merge(cJSON *tool, const cJSON *update, const char *app_dir);
bool tool_call_is_finished(const cJSON *tool);

/* Sets a field to at most `max_bytes` of `text`, ending in "…" if it was cut. NULL or "" changes nothing. */
void set_clipped(cJSON *object, const char *key, const char *text, size_t max_bytes);
