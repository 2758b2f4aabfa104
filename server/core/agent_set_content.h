/* What an agent set holds: {instructions, skills, mcp_servers}, in the form that docs/agent-sets.md gives. */
#pragma once

#include "lib/json.h"

bool agent_set_check_name(const char *name, GError **error);
/* Checked and tidied. A secret that is null takes its value from `previous`, which may be NULL. */
cJSON *agent_set_content_read(const cJSON *fields, const cJSON *previous, GError **error);
/* Makes every secret null. */
void agent_set_content_hide_secrets(cJSON *content);
/* One of `mcp_servers` as ACP's McpServer. */
cJSON *mcp_server_to_acp(const cJSON *server);
