#pragma once

#include "core/sandbox.h"

/* The message of the ERROR_CONFLICT for an id whose kept workspace is another external user's. */
#define OWNER_MISMATCH "workspace_owner_mismatch"

typedef struct {
    const char *tenant;
    const cJSON *fields; /* the request's body */
    const char *idempotency_key;
    bool by_operator;
    bool default_port;    /* without `ports`, expose 3000 rather than nothing */
    bool one_per_project; /* a project that has a sandbox gets that one */
} CreateRequest;

typedef enum {
    CREATE_NEW,
    CREATE_REPEATED, /* the same request, by its idempotency key */
    CREATE_PROJECT_HAS_ONE,
} CreateOutcome;

/* Checks the request, stores the sandbox and begins to start it; sandbox_wake waits for that. If the start
 * fails, the sandbox is deleted. The result is borrowed. */
Sandbox *sandbox_create(const CreateRequest *request, CreateOutcome *outcome, GError **error);

/* The last two steps of that, for a record that is complete. Takes the record if it succeeds. */
Sandbox *sandbox_launch(SandboxRecord *record, GError **error);

/* Reads an external id or the like. It replaces *out, unless the field is absent or empty. */
bool create_read_label(const cJSON *object, const char *key, char **out, GError **error);
