/* The sites whose pages may use a tenant's sandbox tokens: the policy field cors_origins. */
#pragma once

#include "core/core.h"

extern const Module ORIGINS_MODULE;

bool origins_allow(const char *tenant, const char *origin);
/* For a request that shows no credential, such as a preflight. */
bool origins_allow_for_some_tenant(const char *origin);
