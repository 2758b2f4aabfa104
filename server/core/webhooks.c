#include "core/webhooks.h"

#include "core/events.h"
#include "lib/id.h"
#include "store/webhooks.h"

#include <string.h>

#define MAX_WEBHOOKS 10
#define MAX_URL_BYTES 2000
#define MAX_PATTERNS 50
#define MAX_MESSAGE_BYTES 2000
#define QUEUE_ROOM 1000
#define QUEUE_ROOM_FOR_ALL 10000

bool webhook_check_url(const char *field, const char *url, GError **error)
{
    g_autoptr(GUri) uri = g_uri_parse(url, G_URI_FLAGS_ENCODED, NULL);
    Address address;

    if (!uri || !g_regex_match_simple("^https?://[!-~]+\\z", url, G_REGEX_CASELESS, 0) ||
        str_empty(g_uri_get_host(uri)) || g_uri_get_userinfo(uri))
        return FAIL(error, ERROR_INVALID, "'%s' must be an http:// or https:// URL with no user name", field);
    if (address_from_ip(g_uri_get_host(uri), 0, &address) && !config_allows_address(&address))
        return FAIL(error, ERROR_INVALID,
                    "%s is not a public address; the operator can allow it with SANDBOXD_PRIVATE_ALLOW",
                    g_uri_get_host(uri));
    return true;
}

static bool check_patterns(const cJSON *patterns, GError **error)
{
    const cJSON *pattern = NULL;

    cJSON_ArrayForEach (pattern, patterns)
        if (!g_regex_match_simple("^(\\*|([a-z_]{1,32}\\.){1,4}([a-z_]{1,32}|\\*))\\z", pattern->valuestring,
                                  0, 0))
            return FAIL(error, ERROR_INVALID, "'events' takes types such as task.completed, task.* or *");
    return patterns->child || FAIL(error, ERROR_INVALID, "'events' is empty; \"*\" stands for all");
}

static bool apply_and_save(cJSON *webhook, const cJSON *fields, GError **error)
{
    const char *url = json_string(webhook, "url") ?: "";
    const cJSON *patterns = json_item(webhook, "events");
    bool enabled = json_bool(webhook, "enabled");

    if (!json_read_string(fields, "url", MAX_URL_BYTES, &url, error) ||
        !json_read_strings(fields, "events", MAX_PATTERNS, &patterns, error) ||
        !json_read_bool(fields, "enabled", &enabled, error) || !check_patterns(patterns, error))
        return false;

    g_autofree char *trimmed = g_strstrip(g_strdup(url));
    if (!str_equal(trimmed, json_string(webhook, "url")) && !webhook_check_url("url", trimmed, error))
        return false;
    json_set(webhook, "url", cJSON_CreateString(trimmed));
    json_set(webhook, "events", json_copy(patterns));
    json_set(webhook, "enabled", cJSON_CreateBool(enabled));
    webhook_sender_wake();
    return store_save_webhook(webhook, error);
}

bool webhook_update(cJSON *webhook, const cJSON *fields, GError **error)
{
    return json_check_keys(fields, (const char *[]){"url", "events", "enabled", NULL}, error) &&
           apply_and_save(webhook, fields, error);
}

static char *secret_new(void)
{
    uint8_t bytes[32];

    random_fill(bytes, sizeof bytes);
    g_autofree char *base64 = g_base64_encode(bytes, sizeof bytes);
    return g_strconcat(WEBHOOK_SECRET_PREFIX, base64, NULL);
}

cJSON *webhook_create(const Principal *caller, const cJSON *fields, GError **error)
{
    g_autoptr(cJSON) present = store_list_webhooks(caller->tenant, error);
    bool all_tenants = false;

    if (!present ||
        !json_check_keys(fields, (const char *[]){"url", "events", "enabled", "all_tenants", NULL}, error) ||
        !json_read_bool(fields, "all_tenants", &all_tenants, error))
        return NULL;
    if (all_tenants && (caller->role != ROLE_OPERATOR || principal_acts_for_another(caller)))
        return FAIL_NULL(error, ERROR_FORBIDDEN,
                         "only the operator, in its own tenant, may set 'all_tenants'");
    if (cJSON_GetArraySize(present) >= MAX_WEBHOOKS)
        return FAIL_NULL(error, ERROR_QUOTA, "a tenant may have %d webhooks", MAX_WEBHOOKS);

    Id id = id_new();
    g_autofree char *secret = secret_new();
    g_autofree char *sealed = key_seal(&secrets_key, id.text, secret);
    g_autoptr(cJSON) webhook = cJSON_Parse("{\"events\":[\"*\"],\"enabled\":true}");
    json_add_string(webhook, "id", id.text);
    json_add_string(webhook, "tenant_id", caller->tenant);
    json_add_bool(webhook, "all_tenants", all_tenants);
    json_add_string(webhook, "sealed_secret", sealed);
    json_add_int(webhook, "created_at", now_ms());
    if (!apply_and_save(webhook, fields, error))
        return NULL;

    cJSON *json = webhook_to_json(webhook);
    json_add_string(json, "secret", secret);
    return json;
}

cJSON *webhook_list(const Principal *caller, GError **error)
{
    cJSON *webhooks = store_list_webhooks(caller->tenant, error);

    for (int i = cJSON_GetArraySize(webhooks) - 1; i >= 0; i--)
        if (caller->role != ROLE_OPERATOR && json_bool(cJSON_GetArrayItem(webhooks, i), "all_tenants"))
            cJSON_DeleteItemFromArray(webhooks, i);
    return webhooks;
}

cJSON *webhook_find(const Principal *caller, const char *id, GError **error)
{
    g_autoptr(cJSON) webhooks = webhook_list(caller, error);
    const cJSON *webhook = NULL;

    cJSON_ArrayForEach (webhook, webhooks)
        if (g_ascii_strcasecmp(json_string(webhook, "id"), id) == 0)
            return json_copy(webhook);
    return webhooks ? FAIL_NULL(error, ERROR_NOT_FOUND, "webhook not found") : NULL;
}

bool webhook_delete(const cJSON *webhook, GError **error)
{
    return store_delete_webhook(json_string(webhook, "tenant_id"), json_string(webhook, "id"), error);
}

cJSON *webhook_to_json(const cJSON *webhook)
{
    static const char *const SHOWN[] = {"id", "url", "events", "enabled", "all_tenants"};
    cJSON *json = cJSON_CreateObject();

    for (size_t i = 0; i < G_N_ELEMENTS(SHOWN); i++)
        json_add(json, SHOWN[i], json_copy(json_item(webhook, SHOWN[i])));
    json_add_int(json, "pending", json_int(webhook, "pending"));
    json_add_int(json, "dropped", json_int(webhook, "dropped"));
    json_add_time(json, "created_at", json_int(webhook, "created_at"));
    return json;
}

static void format_time(cJSON *row, const char *key)
{
    int64_t time = json_int(row, key);

    json_set(row, key, NULL);
    json_add_time(row, key, time);
}

cJSON *webhook_deliveries(const cJSON *webhook, GError **error)
{
    cJSON *deliveries = store_list_deliveries(json_string(webhook, "id"), WEBHOOK_DELIVERIES_KEPT, error);
    cJSON *delivery = NULL;

    cJSON_ArrayForEach (delivery, deliveries) {
        format_time(delivery, "created_at");
        format_time(delivery, "next_attempt_at");
    }
    return deliveries;
}

static bool queue_event(const cJSON *webhook, const char *tenant, const cJSON *event, GError **error)
{
    const char *message = json_string(event, "message");
    g_autoptr(cJSON) body = cJSON_CreateObject();
    cJSON *data = json_copy(event);

    json_set(data, "message", NULL);
    json_add_text(data, "message", message, strnlen(message, MAX_MESSAGE_BYTES));
    json_add_string(data, "tenant", tenant);
    json_add_string(body, "type", json_string(event, "type"));
    json_add_string(body, "timestamp", json_string(event, "created_at"));
    json_add(body, "data", data);

    g_autofree char *text = json_print(body);
    webhook_sender_wake();
    return store_queue_delivery(json_string(webhook, "id"), json_string(event, "id"),
                                json_string(event, "type"), text,
                                json_bool(webhook, "all_tenants") ? QUEUE_ROOM_FOR_ALL : QUEUE_ROOM, error);
}

bool webhook_test(const cJSON *webhook, GError **error)
{
    g_autoptr(cJSON) event = cJSON_CreateObject();

    json_add_string(event, "id", id_new().text);
    json_add_string(event, "type", "webhook.test");
    json_add_string(event, "severity", "info");
    json_add_string(event, "message", "a test of this webhook");
    json_add_time(event, "created_at", now_ms());
    return queue_event(webhook, json_string(webhook, "tenant_id"), event, error);
}

static bool wants(const cJSON *webhook, const char *type)
{
    const cJSON *pattern = NULL;

    cJSON_ArrayForEach (pattern, json_item(webhook, "events"))
        if (g_pattern_match_simple(pattern->valuestring, type))
            return true;
    return false;
}

static void on_event(const char *tenant, const cJSON *event)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(cJSON) webhooks = store_listening_webhooks(tenant, &error);
    const cJSON *webhook = NULL;

    cJSON_ArrayForEach (webhook, webhooks)
        if (wants(webhook, json_string(event, "type")) && !queue_event(webhook, tenant, event, &error))
            break;
    if (error)
        log_error("webhook not queued", "tenant", tenant, "error", error->message);
}

/* Observes from before any module starts, since some announce what they find then. */
static bool webhooks_check(GError **error)
{
    events_observe(on_event);
    return true;
}

static bool webhooks_start(GError **error)
{
    webhook_sender_wake();
    return true;
}

const Module WEBHOOKS_MODULE = {.check = webhooks_check, .start = webhooks_start};
