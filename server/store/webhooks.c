#include "store/webhooks.h"

#include "store/sql.h"

bool store_save_webhook(const cJSON *webhook, GError **error)
{
    return sql_run(
        error,
        "INSERT INTO webhooks (id, tenant_id, all_tenants, enabled, url, events_json, sealed_secret,"
        " created_at) VALUES (?1 ->> 'id', ?1 ->> 'tenant_id', ?1 ->> 'all_tenants',"
        " ?1 ->> 'enabled', ?1 ->> 'url', ?1 -> 'events', ?1 ->> 'sealed_secret', ?1 ->> 'created_at')"
        " ON CONFLICT DO UPDATE SET enabled = excluded.enabled, url = excluded.url,"
        " events_json = excluded.events_json",
        SQL_JSON(webhook));
}

bool store_delete_webhook(const char *tenant, const char *id, GError **error)
{
    return sql_run(error, "DELETE FROM webhooks WHERE tenant_id = ? AND id = ?", SQL_TEXT(tenant),
                   SQL_TEXT(id));
}

cJSON *store_list_webhooks(const char *tenant, GError **error)
{
    return sql_all(
        error,
        "SELECT id, tenant_id, all_tenants AS all_tenants_bool, enabled AS enabled_bool, url,"
        " events_json, sealed_secret, created_at, dropped, (SELECT count(*) FROM webhook_deliveries"
        " WHERE webhook_id = id AND next_attempt_at IS NOT NULL) AS pending"
        " FROM webhooks WHERE tenant_id = ? AND push_owner IS NULL ORDER BY rowid",
        SQL_TEXT(tenant));
}

cJSON *store_listening_webhooks(const char *tenant, GError **error)
{
    return sql_all(error,
                   "SELECT id, events_json, all_tenants AS all_tenants_bool FROM webhooks"
                   " WHERE (tenant_id = ? OR all_tenants = 1) AND enabled AND push_owner IS NULL",
                   SQL_TEXT(tenant));
}

bool store_add_subscription(const cJSON *row, int keep, GError **error)
{
    g_autoptr(Txn) txn = txn_begin(error);

    return txn &&
           sql_run(error,
                   "DELETE FROM webhooks WHERE tenant_id = ?1 ->> 'tenant_id' AND url = ?1 ->> 'url'"
                   " AND push_owner = ?1 ->> 'push_owner'",
                   SQL_JSON(row)) &&
           sql_run(error,
                   "INSERT INTO webhooks (id, tenant_id, push_owner, pass_id, url, sealed_secret, created_at,"
                   " all_tenants, enabled, events_json) VALUES (?1 ->> 'id', ?1 ->> 'tenant_id',"
                   " ?1 ->> 'push_owner', ?1 ->> 'pass_id', ?1 ->> 'url', ?1 ->> 'sealed_secret',"
                   " ?1 ->> 'created_at', 0, 1, '[]')",
                   SQL_JSON(row)) &&
           sql_run(error,
                   "DELETE FROM webhooks WHERE id IN (SELECT id FROM webhooks"
                   " WHERE tenant_id = ?1 ->> 'tenant_id' AND push_owner = ?1 ->> 'push_owner'"
                   " ORDER BY rowid DESC LIMIT -1 OFFSET ?2)",
                   SQL_JSON(row), SQL_INT(keep)) &&
           txn_commit(txn, error);
}

cJSON *store_list_subscriptions(const char *tenant, const char *owner, GError **error)
{
    return sql_all(error,
                   "SELECT id, url, push_owner, created_at, (SELECT last_error FROM webhook_deliveries"
                   " WHERE webhook_id = id AND attempts > 0 ORDER BY n DESC LIMIT 1) AS last_error"
                   " FROM webhooks WHERE tenant_id = ?1 AND push_owner = coalesce(?2, push_owner)"
                   " AND NOT EXISTS (SELECT 1 FROM passes WHERE passes.id = pass_id AND expires_at <= ?3)"
                   " ORDER BY rowid",
                   SQL_TEXT(tenant), SQL_TEXT(owner), SQL_INT(now_ms()));
}

cJSON *store_find_subscription(const char *tenant, const char *owner, const char *id, GError **error)
{
    return sql_one(error, "subscription",
                   "SELECT id FROM webhooks WHERE tenant_id = ? AND push_owner = ? AND id = upper(?)",
                   SQL_TEXT(tenant), SQL_TEXT(owner), SQL_TEXT(id));
}

bool store_queue_delivery(const char *webhook_id, const char *event_id, const char *type, const char *body,
                          int room, GError **error)
{
    g_autoptr(Txn) txn = txn_begin(error);

    return txn &&
           sql_run(error,
                   "UPDATE webhooks SET queued = queued + 1, dropped = dropped + (SELECT count(*)"
                   " FROM webhook_deliveries WHERE webhook_id = ?1 AND n <= queued + 1 - ?2"
                   " AND status = 'pending') WHERE id = ?1",
                   SQL_TEXT(webhook_id), SQL_INT(room)) &&
           sql_run(error,
                   "DELETE FROM webhook_deliveries"
                   " WHERE webhook_id = ?1 AND n <= (SELECT queued FROM webhooks WHERE id = ?1) - ?2",
                   SQL_TEXT(webhook_id), SQL_INT(room)) &&
           sql_run(
               error,
               "INSERT INTO webhook_deliveries (webhook_id, n, event_id, type, created_at, next_attempt_at,"
               " body) SELECT id, queued, ?2, ?3, ?4, ?4, ?5 FROM webhooks WHERE id = ?1",
               SQL_TEXT(webhook_id), SQL_TEXT(event_id), SQL_TEXT(type), SQL_INT(now_ms()), SQL_TEXT(body)) &&
           txn_commit(txn, error);
}

cJSON *store_list_deliveries(const char *webhook_id, int limit, GError **error)
{
    return sql_all(error,
                   "SELECT event_id, type, status, attempts, last_error, next_attempt_at, created_at"
                   " FROM webhook_deliveries WHERE webhook_id = ? ORDER BY n DESC LIMIT ?",
                   SQL_TEXT(webhook_id), SQL_INT(limit));
}

cJSON *store_waiting_webhooks(GError **error)
{
    return sql_all(error, "SELECT id, tenant_id, (SELECT min(next_attempt_at) FROM webhook_deliveries"
                          " WHERE webhook_id = id) AS due_at FROM webhooks"
                          " WHERE enabled AND due_at IS NOT NULL ORDER BY last_attempt_at");
}

cJSON *store_next_delivery(const char *webhook_id, GError **error)
{
    return sql_one(
        error, "delivery",
        "SELECT n, event_id, attempts, body, url, sealed_secret, push_owner FROM webhook_deliveries"
        " JOIN webhooks ON id = webhook_id WHERE webhook_id = ? AND next_attempt_at IS NOT NULL"
        " ORDER BY next_attempt_at, n LIMIT 1",
        SQL_TEXT(webhook_id));
}

bool store_note_attempt(const char *webhook_id, int64_t n, const AttemptOutcome *outcome, int keep,
                        GError **error)
{
    g_autoptr(Txn) txn = txn_begin(error);

    return txn &&
           sql_run(error,
                   "UPDATE webhook_deliveries SET attempts = attempts + 1, status = ?,"
                   " next_attempt_at = nullif(?, 0), last_error = ? WHERE webhook_id = ? AND n = ?",
                   SQL_TEXT(outcome->status), SQL_INT(outcome->next_attempt_at), SQL_TEXT(outcome->error),
                   SQL_TEXT(webhook_id), SQL_INT(n)) &&
           sql_run(error, "UPDATE webhooks SET last_attempt_at = ?, enabled = enabled AND NOT ? WHERE id = ?",
                   SQL_INT(now_ms()), SQL_INT(outcome->disable), SQL_TEXT(webhook_id)) &&
           sql_run(error,
                   "DELETE FROM webhook_deliveries WHERE webhook_id = ?1 AND next_attempt_at IS NULL"
                   " AND n <= (SELECT queued FROM webhooks WHERE id = ?1) - ?2",
                   SQL_TEXT(webhook_id), SQL_INT(keep)) &&
           txn_commit(txn, error);
}
