/* A tenant's share of the host, by its policy. Memory and disk count as the sum of sandboxes' limits, so a
 * tenant within its quota cannot outgrow it. Refusals are ERROR_QUOTA. Pool members belong to no quota. */
#pragma once

#include "core/sandbox.h"

extern const Module QUOTA_MODULE;

/* In the API's form. */
cJSON *quota_usage(const char *tenant, GError **error);

/* Lowers a new sandbox's default limits to what its tenant may have. */
void quota_fit_defaults(SandboxRecord *record);

/* Whether the record may be stored, as a new sandbox or in place of the one with its id. Only what grows is
 * checked, so a tenant above a lowered quota can still work and shrink. */
bool quota_check_record(const SandboxRecord *record, GError **error);

/* Whether the tenant may have that many more named snapshots, and that many more bytes in snapshots. Each
 * counts in full, since its source can come to share nothing with it. */
bool quota_check_snapshots(const char *tenant, int count, int64_t bytes, GError **error);

/* Whether the tenant's tasks may take that many more bytes in the database. */
bool quota_check_history(const char *tenant, int64_t bytes, GError **error);

/* Whether the sandbox may wake now. If not, *idle is one of the tenant's whose sleep would help, or NULL. */
bool quota_check_wake(const Sandbox *sandbox, Sandbox **idle, GError **error);

/* The value, or the tenant's cap of that name if it is lower. */
double quota_clamp(const char *tenant, const char *cap, double value);
