/* Webhooks: a tenant's events, sent to its URLs. A `webhook` is a row of store/webhooks.h. Those that hear of
 * all tenants exist only for the operator. */
#pragma once

#include "core/auth.h"

#define WEBHOOK_DELIVERIES_KEPT 100

extern const Module WEBHOOKS_MODULE;

/* In the API's form, with the `secret`, which is never shown again. */
cJSON *webhook_create(const Principal *caller, const cJSON *fields, GError **error);
cJSON *webhook_list(const Principal *caller, GError **error);
cJSON *webhook_find(const Principal *caller, const char *id, GError **error);
/* Changes `url`, `events` and `enabled`, in `webhook` too. */
bool webhook_update(cJSON *webhook, const cJSON *fields, GError **error);
bool webhook_delete(const cJSON *webhook, GError **error);
/* Queues an event of the type webhook.test. */
bool webhook_test(const cJSON *webhook, GError **error);
cJSON *webhook_to_json(const cJSON *webhook);
/* The latest, in the API's form. */
cJSON *webhook_deliveries(const cJSON *webhook, GError **error);

/* Errors name the `field`. A host name is checked at each delivery, when it is resolved. */
bool webhook_check_url(const char *field, const char *url, GError **error);

/* For webhook_sender.c. */
#define WEBHOOK_SECRET_PREFIX "whsec_"
/* Looks at the queues on the loop's next turn. */
void webhook_sender_wake(void);
