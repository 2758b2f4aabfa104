/* An app's config and secrets. Every value is encrypted at rest, and reaches the app's sandboxes as an
 * environment variable if its access policy says so. Results are in the API's form. */
#pragma once

#include "core/apps.h"

extern const Module APP_CONFIG_MODULE;

cJSON *app_config_list(const cJSON *app, GError **error);
cJSON *app_config_create(const cJSON *app, const cJSON *fields, GError **error);
cJSON *app_config_update(const cJSON *app, const char *key, const cJSON *fields, GError **error);
bool app_config_delete(const cJSON *app, const char *key, GError **error);

/* After a change. Done when the app's running sandboxes have it; a cancel only drops the callback. */
Call *app_config_deliver(const cJSON *app, DoneFn *done, void *data);
