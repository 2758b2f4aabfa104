/* The agents that can run, each a row of settings: agents.json, and the operator's SANDBOXD_AGENTS_FILE.
 * docs/agents.md describes a row. Rows last as long as the process, and a row's id is its `string`. */
#pragma once

#include "core/sandbox.h"

#define MAX_MODEL_BYTES 200
#define MAX_SESSION_ID_BYTES 512

extern const Module AGENTS_MODULE;

/* An object of all rows. */
const cJSON *agents_all(void);
const cJSON *agent_find(const char *id, GError **error);
/* The body's `agent`, else the default one. It can run. */
const cJSON *agent_read(const cJSON *body, GError **error);
bool agent_is_runnable(const cJSON *agent);
/* Whether the default image has it. */
bool agent_is_built_in(const cJSON *agent);
bool agent_speaks(const cJSON *agent, const char *api);
/* What one of its processes is expected to take. */
int64_t agent_memory_mb(const cJSON *agent);
/* How long a process waits for its thread's next task. */
int64_t agents_idle_s(void);

typedef struct {
    const Sandbox *sandbox;
    const cJSON *agent;
    const char *thread_id;
    const char *model; /* the task's or the thread's choice, or NULL */
    bool ask;          /* forward permission requests */
} AgentUse;

/* What the guest needs to start the agent: its row for the tenant's provider, with the variables filled in
 * and the `model` chosen. ERROR_CONFLICT says what the tenant must connect first. */
cJSON *agent_launch(const AgentUse *use, GError **error);

/* Lets a module add to every launch. Its `additions` are taken as they are, with no variable filled in, and a
 * list goes after the row's own. A thread whose launch has changed gets a new process. */
typedef bool LaunchExtension(const AgentUse *use, cJSON *additions, GString *instructions, GError **error);
void agents_extend_launch(LaunchExtension *extend);
