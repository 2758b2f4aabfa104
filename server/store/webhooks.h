/* Webhooks and their queues. A webhook's row has the table's columns and `pending`. */
#pragma once

#include "store/store.h"

/* Adds it, or changes `enabled`, `url` and `events`. */
bool store_save_webhook(const cJSON *webhook, GError **error);
bool store_delete_webhook(const char *tenant, const char *id, GError **error);
/* Oldest first. */
cJSON *store_list_webhooks(const char *tenant, GError **error);
/* Rows of {id, events, all_tenants} that are enabled and hear of the tenant. */
cJSON *store_listening_webhooks(const char *tenant, GError **error);

/* Push subscriptions are rows with a `push_owner`, which the two lists above leave out. Adding one drops the
 * owner's earlier one with that URL, and all but the latest `keep`. */
bool store_add_subscription(const cJSON *row, int keep, GError **error);
/* Rows of {id, url, push_owner, created_at, last_error}; everyone's if `owner` is NULL. */
cJSON *store_list_subscriptions(const char *tenant, const char *owner, GError **error);
cJSON *store_find_subscription(const char *tenant, const char *owner, const char *id, GError **error);

/* Drops what was queued more than `room` deliveries ago, and counts those that were still pending. */
bool store_queue_delivery(const char *webhook_id, const char *event_id, const char *type, const char *body,
                          int room, GError **error);
/* Newest first. */
cJSON *store_list_deliveries(const char *webhook_id, int limit, GError **error);
/* Rows of {id, tenant_id, due_at} for enabled webhooks with a pending delivery, the longest unserved first.
 */
cJSON *store_waiting_webhooks(GError **error);
/* The one that is due first: {n, event_id, attempts, body}, and its webhook's url, sealed_secret and
 * push_owner. */
cJSON *store_next_delivery(const char *webhook_id, GError **error);

typedef struct {
    const char *status;      /* pending, delivered or failed */
    int64_t next_attempt_at; /* if pending */
    const char *error;
    bool disable;
} AttemptOutcome;

/* Also drops finished deliveries that are not among the latest `keep`. */
bool store_note_attempt(const char *webhook_id, int64_t n, const AttemptOutcome *outcome, int keep,
                        GError **error);
