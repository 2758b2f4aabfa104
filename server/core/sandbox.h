/* Every sandbox, in memory, written through to the store. core/lifecycle.h changes their state. */
#pragma once

#include "core/core.h"
#include "store/sandboxes.h"

typedef enum {
    HOLD_COMMAND, /* an API call under way in the guest */
    HOLD_TASK,
    HOLD_KINDS,
} HoldKind;

typedef struct {
    SandboxRecord record;

    /* The rest is not stored. */
    GQueue transitions; /* the first is under way */
    uint64_t transitions_begun;
    bool draining;            /* running, but about to sleep: the gateway holds new requests */
    bool waking;              /* a wake has its place in the tenant's quota */
    Id copy_of;               /* while it is created: the sandbox whose home it starts from, or empty */
    bool copy_is_of_snapshot; /* and `copy_of` is that snapshot */
    bool copy_has_history;    /* and it has yet to get that sandbox's tasks */
    bool fresh;               /* its create has not ended */
    int64_t wake_began_us;
    SandboxState woken_from;
    bool paged_out;
    char image_id[80];    /* of an image other than the default, as its last start found it */
    bool image_lost;      /* the one built for it is gone, so it runs the default */
    bool instance_absent; /* known to have no container */
    bool guest_current;   /* the guest has this sandbox's present configuration */
    Limits applied_limits;
    EgressMode applied_egress;
    int holds[HOLD_KINDS];
    cJSON *guest_status; /* the last that it sent; untrusted, and NULL while stopped */
    Call *guest_watch;
    Call *recheck;
    Waiters ending; /* told when its processes are gone */
    int64_t last_out_of_memory_at;
} Sandbox;

extern const Module SANDBOX_MODULE;

Sandbox *sandbox_ref(Sandbox *sandbox);
void sandbox_unref(Sandbox *sandbox);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sandbox, sandbox_unref)

/* Borrowed. Another tenant's sandbox, or a deleted one, is ERROR_NOT_FOUND like a missing one. */
Sandbox *sandbox_find(const char *tenant, const char *id, GError **error);
/* Any tenant's, in any state, or NULL: not for ids that a caller of the API gave. */
Sandbox *sandbox_lookup(const char *id);
/* References, newest first. */
GPtrArray *sandbox_search(const char *tenant, const SandboxFilter *filter, GError **error);
/* References to all, pool members and deleted ones too. */
GPtrArray *sandbox_all(void);

/* How many are running or paused. */
int sandbox_count_live(void);

/* Not deleted. */
bool sandbox_exists(const Sandbox *sandbox);
/* Its guest and app can be called now. */
bool sandbox_is_awake(const Sandbox *sandbox);

Limits sandbox_limits(const SandboxRecord *record);
/* The ports that previews may reach, as a new array. */
cJSON *sandbox_exposed_ports(const Sandbox *sandbox);
/* Of those, the web port or else the first; 0 if there is none. */
int sandbox_main_port(const Sandbox *sandbox);
char *sandbox_guest_token(const Sandbox *sandbox);
/* What stands in for a provider's key inside this sandbox. */
char *sandbox_placeholder(const Sandbox *sandbox);

/* Notes real use, which puts off sleep. */
void sandbox_touch(Sandbox *sandbox);

/* Keeps the reapers off a sandbox until released; it does not wake it. */
typedef struct Hold Hold;
Hold *sandbox_hold(Sandbox *sandbox, HoldKind kind);
void hold_release(Hold *hold);

typedef enum {
    SANDBOX_CHANGED, /* any stored field, or `draining` */
    SANDBOX_WOKE,    /* its guest answers: after a start or a resume, and when the control plane restarts */
    SANDBOX_ENDED,   /* its processes are gone: stopped, crashed or being deleted; `reason` says why */
    SANDBOX_GUEST_STATUS, /* guest_status is new */
    SANDBOX_FORGOTTEN,    /* its row is gone */
} SandboxChange;

/* Observers last as long as the process. */
typedef void SandboxObserver(Sandbox *sandbox, SandboxChange change, const char *reason);
void sandbox_observe(SandboxObserver *observer);
void sandbox_notify(Sandbox *sandbox, SandboxChange change, const char *reason);

/* Puts an event about the sandbox in its tenant's feed. `severity` may be NULL. */
void sandbox_announce(const Sandbox *sandbox, const char *type, const char *severity, const char *message);

/* Stores the record as a new sandbox, or in place of the one with its id, and takes it if that succeeds. */
Sandbox *sandbox_put(SandboxRecord *record, GError **error);
/* Stores changes made in place. These describe what already happened, so a failure is left to sandbox_sync.
 */
void sandbox_save(Sandbox *sandbox);
/* As store_sync, but first stores what sandbox_save could not, and fails if that is still so. */
Call *sandbox_sync(DoneFn *done, void *data);
bool sandbox_forget(Sandbox *sandbox, GError **error);
