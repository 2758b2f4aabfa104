/* Subscription logins, imported from an agent's own login file. The access token is its provider's secret;
 * the refresh token stays in the control plane, sealed among the provider's details. */
#pragma once

#include "core/core.h"

extern const Module LOGINS_MODULE;

bool login_is_supported(const cJSON *agent);
/* Whether a provider's details are of a login that can no longer be refreshed. */
bool login_has_ended(const cJSON *provider);
/* `fields` has `credentials`, the file's text, and may have `model`. A login that has run out is refreshed
 * first, and nothing changes if that fails. A cancel only drops the callback. */
Call *login_import(const char *tenant, const cJSON *agent, const cJSON *fields, DoneFn *done, void *data);
