/* An app's own domains. One is served once a TXT record has shown that the app's owner controls it. Results
 * are in the API's form. */
#pragma once

#include "core/releases.h"

extern const Module DOMAINS_MODULE;

cJSON *domains_list(const cJSON *app, GError **error);
cJSON *domain_find(const cJSON *app, const char *name, GError **error);
cJSON *domain_add(const cJSON *app, const cJSON *fields, GError **error);
bool domain_delete(const cJSON *app, const char *name, GError **error);

/* Asks DNS for the record of one that domain_find gave. ERROR_CONFLICT if that is not there. */
Call *domain_look_up(const char *tenant, const cJSON *domain, DoneFn *done, void *data);
/* After that has succeeded. ERROR_CONFLICT if another app has the name. */
bool domain_accept(const cJSON *app, const cJSON *domain, GError **error);
