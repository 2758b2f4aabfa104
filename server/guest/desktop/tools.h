/* The desktop's actions as an MCP server, on a loopback port with a token of its own. The guest serves it, so
 * that it costs no process. */
#pragma once

#include "lib/json.h"

/* ACP's McpServer for it; NULL if the desktop is not installed. */
cJSON *tools_server_to_acp(void);
/* 0 until that is first called. */
int tools_port(void);
