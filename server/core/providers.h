/* Each tenant's model providers. Their keys go to the gateway and nowhere else.
 *
 * A provider's details are {method, api, auth, base_url, compatible, checked, vendor?, model?,
 * default_model?, models?, check_error?}. `compatible` means that it is not the API's own maker. `model` is
 * the tenant's choice, `default_model` the vendor's, and `models` what it listed when it was checked. */
#pragma once

#include "core/core.h"

extern const Module PROVIDERS_MODULE;

/* The details of the provider that serves the agent, with `source`: the agent that it was connected for, or
 * "operator" or "free_tier". Without one, ERROR_CONFLICT says how to connect it. */
cJSON *provider_for(const char *tenant, const cJSON *agent, GError **error);

/* Checks `fields` and then, by a call to the provider, the key; stores it unless that is refused. */
Call *provider_connect(const char *tenant, const cJSON *agent, const cJSON *fields, DoneFn *done, void *data);
/* Stores a secret as it is. */
bool provider_save(const char *tenant, const char *agent_id, const char *secret, const cJSON *details,
                   GError **error);
bool provider_disconnect(const char *tenant, const cJSON *agent, GError **error);
