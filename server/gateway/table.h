/* The gateway's copy of the control plane's routing and policy table. */
#pragma once

#include "lib/authority.h"
#include "lib/hosts.h"
#include "lib/reach.h"
#include "lib/relay.h"

/* A port that has been visited. It lives as long as its sandbox. */
typedef struct {
    int number;
    char host[sizeof "localhost:65535"];
    bool loopback; /* dial through the guest, which knows when the app is up, until it says otherwise */
    RelayPool pool;
} Port;

typedef struct {
    Id id;
    bool known;   /* false while the control plane is asked about it */
    bool removed; /* it is out of the table and lives until its visits have ended */
    unsigned copy;

    const char *tenant; /* interned */
    char *address;
    char *guest_token;
    char *placeholder;
    GArray *exposed; /* of int */
    bool awake;
    bool is_private;
    cJSON *access; /* the lock of lib/preview_token.h, or NULL */

    GHashTable *ports; /* Port by number */
    GQueue visits;

    cJSON *message;  /* its last `sandbox` message */
    GQueue passages; /* its exchanges in the egress proxy */

    /* These belong to activity.c. */
    bool waking;
    bool touched;
    bool listed;
    bool drained;
    unsigned waiting;
    unsigned in_flight;
    Waiters quiet;
    double unreachable_at;
} Sandbox;

typedef struct {
    bool configured;
    bool synced;
    unsigned copy; /* counts full copies */
    Hosts hosts;
    char *console_url;
    bool console;
    cJSON *access; /* the settings of lib/preview_token.h */
    Address api_address;
    char *egress_address;
    Reach reach;
    GStrv trusted_proxies;
    Authority *authority;
    cJSON *prices;
    double wake_timeout_s;
    GHashTable *sandboxes; /* by id */
    GHashTable *addresses; /* sandboxes by IP address */
    GHashTable *tenants;   /* `tenant` messages by id */
} Table;

extern Table table;

void table_init(void);
bool table_configure(const cJSON *message);

Sandbox *table_find(const char *id);
Sandbox *table_find_by_address(const char *ip);
/* A new entry, not yet known. */
Sandbox *table_add(const Id *id);
void table_update(Sandbox *sandbox, const cJSON *message);
/* It then counts as asleep. */
void table_drop_address(Sandbox *sandbox);
/* Drops the table's reference. */
void table_remove(Sandbox *sandbox);

void table_set_tenant(const cJSON *message);
void table_drop_old_tenants(void);
/* Its last `tenant` message, or NULL. Valid until the next message. */
cJSON *table_tenant(const char *id);
/* The provider that the sandbox's tenant has for an agent, or NULL. Valid until the next message. */
const cJSON *table_provider(const Sandbox *sandbox, const char *agent);
/* Whether a tenant may have us connect there. */
bool table_allows_address(const Address *address);

Sandbox *sandbox_entry_ref(Sandbox *sandbox);
void sandbox_entry_unref(Sandbox *sandbox);
bool sandbox_entry_exposes(const Sandbox *sandbox, int port);
/* What its guest answers a tunnel's request with, if its address may have changed hands; else NULL. */
const char *sandbox_entry_proof(const Sandbox *sandbox);
/* A RelayTarget's `tunnel_request` for its guest. `to` follows "/tunnel/". */
char *sandbox_entry_tunnel_request(const Sandbox *sandbox, const char *to);
Port *sandbox_entry_port(Sandbox *sandbox, int number);
void sandbox_entry_close_idle(Sandbox *sandbox);
