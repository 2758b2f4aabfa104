/* Agent sets: named instructions, skills and MCP servers. Every agent gets the built-in skills, then its
 * tenant's global set, then its sandbox's. Results are in the API's form, which has no secret. */
#pragma once

#include "core/sandbox.h"

extern const Module AGENT_SETS_MODULE;

/* Makes or replaces it. */
bool agent_set_put(const char *tenant, const char *name, const cJSON *fields, GError **error);
cJSON *agent_set_get(const char *tenant, const char *name, GError **error);
/* Without their content. */
cJSON *agent_set_list(const char *tenant, GError **error);
bool agent_set_delete(const char *tenant, const char *name, GError **error);

/* `fields` is {name}, with null for none. */
bool agent_set_choose(const Sandbox *sandbox, const cJSON *fields, GError **error);
/* {name?, global?, skills, mcp_servers}: the names of what its agents get. */
cJSON *agent_sets_in_force(const Sandbox *sandbox, GError **error);
