/* The firewall's rule set, as nftables text. docs/isolation.md explains it. */
#pragma once

#include "runtime/runtime.h"
#include "runtime/subnet.h"

#define RULES_TABLE "sandboxd"
#define RULES_MAX_CONNECTIONS 2048

/* What an address may do. */
typedef enum {
    ACCESS_CLOSED,
    ACCESS_GATEWAY,
    ACCESS_PUBLIC,
} Access;

typedef struct {
    Subnet subnet;
    int egress_port;
    const char *const *resolvers;
    const char *const *private_allow; /* may be NULL; IPv6 ranges are left out */
    bool owned_copy;                  /* repeat each table with `flags owner`, which a flush spares */
    bool bridge_table;                /* part neighbours on the bridge itself */
    const char *marker;               /* becomes a rule's comment */
} Rules;

/* One transaction that replaces the tables. `access` maps addresses to Access, both GUINT_TO_POINTER. */
char *rules_install(const Rules *rules, GHashTable *access);
/* One that gives installed tables the entries of `changes`, whatever they held before. */
char *rules_update(const Rules *rules, GHashTable *changes);
