/* The well-known model providers, and what a request to connect a key means. */
#pragma once

#include "core/core.h"

extern const Module VENDORS_MODULE;

/* A provider's details (see core/providers.h) from the fields `base_url`, `api` and `model`. With no URL,
 * the vendor follows from `api`, the key's prefix or the agent. */
cJSON *vendor_details(const cJSON *agent, const char *key, const cJSON *fields, GError **error);
/* The details of OpenCode Zen, with its free model. */
cJSON *vendor_zen_details(void);
/* The path whose GET tells a good key from a bad one, or NULL if there is none. */
const char *vendor_check_path(const cJSON *details);
