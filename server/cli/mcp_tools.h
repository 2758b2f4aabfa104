#pragma once

#include "cli/ui.h"

/* The list for tools/list. */
const cJSON *mcp_tools(void);
bool mcp_has_tool(const char *name);
/* The result for tools/call. A failure dies. */
cJSON *mcp_call_tool(const char *name, const cJSON *arguments);
/* A result that is only this text. */
cJSON *mcp_text_result(const char *text, bool is_error);
