#pragma once

#include "lib/id.h"
#include "store/store.h"

typedef enum {
    SANDBOX_CREATING,
    SANDBOX_RUNNING,
    SANDBOX_PAUSED,
    SANDBOX_STOPPED,
    SANDBOX_DELETING,
    SANDBOX_RETAINED, /* deleted, but its workspace waits for a create with the same id */
} SandboxState;

extern const char *const SANDBOX_STATES[];

/* What is stored of a sandbox; the migration explains the columns. It owns its strings and JSON. Times are
 * Unix milliseconds, 0 for none. A new field needs only a column and a row in sandboxes.c. */
typedef struct {
    char *id;
    char *tenant;
    SandboxState state;
    bool keep_workspace;
    char *nonce;
    char *address;
    char *image;
    cJSON *environment;        /* see core/environment.h */
    cJSON *former_environment; /* the one that it runs in, until a change has restarted it; else NULL */
    char *template;
    cJSON *ports;
    int64_t web_port;     /* the manifest's, as the guest last told it; 0 for none */
    bool expose_web_port; /* it counts as one of `ports` */
    bool private;
    bool always_on;
    char *sealed_env;
    double cpus;
    int64_t memory_mb;
    int64_t disk_mb;
    int64_t egress; /* an EgressMode */
    cJSON *egress_allow;
    char *memory_high;
    char *external_user_id;
    char *external_project_id;
    char *external_workspace_id;
    char *app_id;
    bool is_release;     /* see core/releases.h */
    cJSON *repositories; /* see core/repositories.h */
    char *forked_from;
    char *replaces; /* see core/replace.h */
    cJSON *mounts;  /* see core/mounts.h */
    char *idempotency_key;
    char *request_hash;
    char *error_message;
    int64_t created_at;
    int64_t updated_at;
    int64_t last_active_at;
    int64_t stopped_at;
    int64_t keepalive_until;
} SandboxRecord;

void sandbox_record_clear(SandboxRecord *record);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SandboxRecord, sandbox_record_clear)
SandboxRecord sandbox_record_copy(const SandboxRecord *record);
/* Returns the record and leaves it empty. */
SandboxRecord sandbox_record_steal(SandboxRecord *record);
/* As a row, and back. */
cJSON *sandbox_record_to_json(const SandboxRecord *record);
SandboxRecord sandbox_record_from_json(const cJSON *row);

bool store_save_sandbox(const SandboxRecord *record, GError **error);
bool store_delete_sandbox(const char *id, GError **error);
/* ERROR_CONFLICT if a sandbox of another tenant once had this id. */
bool store_check_id_unused(const char *tenant, const char *id, GError **error);
/* Every tenant's, for start-up. The callback may steal the record. */
bool store_load_sandboxes(void (*on_record)(SandboxRecord *record), GError **error);

typedef struct {
    const char *external_user_id;
    const char *external_project_id;
    const char *idempotency_key;
    const char *app_id; /* not together with idempotency_key */
    bool without_app;
    bool with_deleted;
    int64_t before_created_at; /* with before_id, where the page starts; 0 for the newest */
    const char *before_id;
    int limit; /* 0 for all */
} SandboxFilter;

/* Rows of {id}, newest first. */
cJSON *store_find_sandboxes(const char *tenant, const SandboxFilter *filter, GError **error);
