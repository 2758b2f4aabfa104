/* What a sandbox may reach: its mode and allow-list, the operator's cap on them, and what was refused. */
#pragma once

#include "core/sandbox.h"

extern const Module EGRESS_MODULE;

/* The most open mode that the tenant may use. */
EgressMode egress_cap(const char *tenant);

/* Checks and applies a sandbox's `egress` field, which may be NULL. A mode that was not asked for is lowered
 * to the cap. */
bool egress_apply(SandboxRecord *record, const cJSON *egress, GError **error);

/* {mode, allow}, as egress_apply reads it. */
cJSON *egress_to_json(const SandboxRecord *record);

/* Adds the variables that send programs through the proxy, unless `env` has them. */
void egress_add_proxy_env(cJSON *env);

/* Latest first, without the hosts that have been allowed since. */
cJSON *egress_refusals(const Sandbox *sandbox, GError **error);
bool egress_clear_refusals(const Sandbox *sandbox, GError **error);
