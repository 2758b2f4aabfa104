/* The fields of a sandbox that both create and PATCH take: ports, visibility, idle_policy, env, limits,
 * egress. */
#pragma once

#include "core/sandbox.h"

#define MIN_CPUS 0.05
#define MIN_MEMORY_MB 32
#define MIN_DISK_MB 16
#define MAX_TEMPLATE_BYTES 64

extern const Module SPEC_MODULE;

/* The most that a sandbox's limits can be. */
Limits spec_host(void);

extern const char *const SPEC_FIELDS[];
/* In the order of EgressMode. */
extern const char *const EGRESS_MODES[];

bool spec_check_template(const char *template, GError **error);

/* A new sandbox with a new id, no tenant and every default. */
SandboxRecord spec_defaults(const char *template);

/* Checks and applies those present. `env`, `limits` and `egress` are merged in, and a null in `env` removes
 * that variable. After a failure the record is partly changed. */
bool spec_apply(SandboxRecord *record, const cJSON *fields, GError **error);

/* The record's environment, decrypted. */
cJSON *spec_env(const SandboxRecord *record, GError **error);
