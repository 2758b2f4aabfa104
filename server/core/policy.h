/* What the operator lets each tenant do: named values that any module can define. A tenant has a field's
 * default until the operator sets its own, with PATCH /v1/tenants/{tenant}. tenant_observe tells of changes.
 * Each field is also listed in the TenantPolicy schema of openapi.yaml. */
#pragma once

#include "core/settings.h"
#include "core/tenant.h"

/* By convention, a numeric cap that does not apply. */
#define POLICY_UNLIMITED (-1)

extern const Module POLICY_MODULE;

/* Call it from a module's `check`. The field's `path` is a bare name, and its type is not a map. Takes both
 * defaults: that of the operator's own tenant, and that of the others, which becomes the editable setting
 * tenant_defaults.<name>. */
void policy_define(Setting field, cJSON *for_operator, cJSON *for_others);

/* Borrowed until the loop runs again. A tenant that is gone has the defaults. */
const cJSON *policy_get(const char *tenant, const char *name);
double policy_number(const char *tenant, const char *name);

/* Every field, with the value in force. */
cJSON *policy_describe(const char *tenant);

/* Checks `edits`, which may be NULL, and merges them into `own`; a null goes back to the default. */
bool policy_edit(cJSON *own, const cJSON *edits, GError **error);
