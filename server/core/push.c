#include "core/push.h"

#include "core/apps.h"
#include "core/events.h"
#include "core/webhooks.h"
#include "lib/web_push.h"
#include "store/webhooks.h"

#include <string.h>

#define MAX_SUBSCRIPTIONS_PER_OWNER 10
#define MAX_ENDPOINT_BYTES 2000
#define MAX_KEY_BYTES 200
/* Two such texts fit in a message even if JSON escapes every byte. */
#define MAX_TEXT_BYTES 256
#define QUEUE_ROOM 20
#define TTL_HEADER "TTL: 86400"

typedef struct {
    Call call;
    GList link;
    const Principal *caller;
} Viewer;

static GQueue viewers;

static const char *owner_of(const Principal *caller)
{
    return caller->user_id ?: caller->pass_id ?: "";
}

static Key vapid_key(void)
{
    return key_derive(&secrets_key, "vapid", "");
}

static void viewer_free(Call *call)
{
    g_queue_unlink(&viewers, &((Viewer *)call)->link);
    g_free(call);
}

Call *push_note_viewer(const Principal *caller)
{
    Viewer *viewer = g_new(Viewer, 1);

    *viewer = (Viewer){.call.cancel = viewer_free, .link.data = viewer, .caller = caller};
    g_queue_push_tail_link(&viewers, &viewer->link);
    return &viewer->call;
}

static bool has_tab_open(const char *tenant, const char *owner)
{
    for (GList *link = viewers.head; link; link = link->next) {
        const Principal *caller = ((Viewer *)link->data)->caller;

        if ((caller->kind == PASS_LOGIN || caller->kind == PASS_AUTH_OFF) &&
            str_equal(caller->tenant, tenant) && str_equal(owner_of(caller), owner))
            return true;
    }
    return false;
}

static cJSON *subscription_to_json(const cJSON *row)
{
    cJSON *json = cJSON_CreateObject();

    json_add_string(json, "id", json_string(row, "id"));
    json_add_string(json, "endpoint", json_string(row, "url"));
    json_add_string(json, "last_error", json_string(row, "last_error"));
    json_add_time(json, "created_at", json_int(row, "created_at"));
    return json;
}

cJSON *push_describe(const Principal *caller, GError **error)
{
    g_autoptr(cJSON) rows = store_list_subscriptions(caller->home_tenant, owner_of(caller), error);
    const cJSON *row = NULL;
    if (!rows)
        return NULL;

    Key key = vapid_key();
    g_autofree char *public_key = vapid_public_key(&key);
    cJSON *json = cJSON_CreateObject();
    cJSON *list = cJSON_AddArrayToObject(json, "subscriptions");
    json_add_string(json, "public_key", public_key);
    cJSON_ArrayForEach (row, rows)
        json_add(list, NULL, subscription_to_json(row));
    return json;
}

static bool read_keys(const cJSON *keys, PushReceiver *receiver, GError **error)
{
    const char *p256dh = NULL;
    const char *auth = NULL;

    return json_require_string(keys, "p256dh", MAX_KEY_BYTES, &p256dh, error) &&
           json_require_string(keys, "auth", MAX_KEY_BYTES, &auth, error) &&
           push_receiver_parse(p256dh, auth, receiver, error);
}

cJSON *push_subscribe(const Principal *caller, const cJSON *fields, GError **error)
{
    const char *endpoint = NULL;
    const cJSON *keys = NULL;
    PushReceiver receiver;

    if (!json_require_string(fields, "endpoint", MAX_ENDPOINT_BYTES, &endpoint, error) ||
        !webhook_check_url("endpoint", endpoint, error) || !json_read_object(fields, "keys", &keys, error) ||
        !read_keys(keys, &receiver, error))
        return NULL;

    Id id = id_new();
    g_autofree char *secret = json_print(keys);
    g_autofree char *sealed = key_seal(&secrets_key, id.text, secret);
    g_autoptr(cJSON) row = cJSON_CreateObject();
    json_add_string(row, "id", id.text);
    json_add_string(row, "tenant_id", caller->home_tenant);
    json_add_string(row, "push_owner", owner_of(caller));
    json_add_string(row, "pass_id", caller->kind < PASS_SETTING ? caller->pass_id : NULL);
    json_add_string(row, "url", endpoint);
    json_add_string(row, "sealed_secret", sealed);
    json_add_int(row, "created_at", now_ms());
    return store_add_subscription(row, MAX_SUBSCRIPTIONS_PER_OWNER, error) ? subscription_to_json(row) : NULL;
}

static cJSON *find_subscription(const Principal *caller, const char *id, GError **error)
{
    return store_find_subscription(caller->home_tenant, owner_of(caller), id, error);
}

bool push_unsubscribe(const Principal *caller, const char *id, GError **error)
{
    g_autoptr(cJSON) row = find_subscription(caller, id, error);

    return row && store_delete_webhook(caller->home_tenant, json_string(row, "id"), error);
}

static cJSON *notification_new(const char *type, const char *title, const char *body)
{
    cJSON *json = cJSON_CreateObject();

    json_add_string(json, "type", type);
    json_add_text(json, "title", title, strnlen(title, MAX_TEXT_BYTES));
    json_add_text(json, "body", body, strnlen(body, MAX_TEXT_BYTES));
    return json;
}

static bool queue_notification(const cJSON *subscription, const cJSON *notification, GError **error)
{
    g_autofree char *text = json_print(notification);

    webhook_sender_wake();
    return store_queue_delivery(json_string(subscription, "id"), id_new().text,
                                json_string(notification, "type"), text, QUEUE_ROOM, error);
}

bool push_test(const Principal *caller, const char *id, GError **error)
{
    g_autoptr(cJSON) row = find_subscription(caller, id, error);
    g_autoptr(cJSON) notification =
        notification_new("push.test", "sandboxd", "Notifications work on this device.");

    return row && queue_notification(row, notification, error);
}

/* NULL for an event that is no news: whoever cancels a task knows of it. */
static const char *news_in(const cJSON *event)
{
    const char *type = json_string(event, "type");

    if (str_equal(type, "decision.needed"))
        return "The agent needs your decision.";
    if (str_equal(type, "task.completed"))
        return "The agent has finished.";
    if (str_equal(type, "task.failed") &&
        !str_equal(json_string(json_item(event, "payload"), "status"), "cancelled"))
        return "The agent stopped with an error.";
    return NULL;
}

static cJSON *notification_for(const char *tenant, const cJSON *event)
{
    const char *id = json_string(event, "app_id");
    g_autoptr(cJSON) app = id ? store_find_app(tenant, id, NULL) : NULL;
    cJSON *json =
        notification_new(json_string(event, "type"), json_string(app, "name") ?: "sandboxd", news_in(event));

    json_add_string(json, "app_id", id);
    json_add_string(json, "sandbox_id", json_string(event, "sandbox_id"));
    json_add_string(json, "thread_id", json_string(json_item(event, "payload"), "thread_id"));
    return json;
}

static void on_event(const char *tenant, const cJSON *event)
{
    if (!news_in(event))
        return;

    g_autoptr(GError) error = NULL;
    g_autoptr(cJSON) subscriptions = store_list_subscriptions(tenant, NULL, &error);
    g_autoptr(cJSON) notification =
        cJSON_GetArraySize(subscriptions) ? notification_for(tenant, event) : NULL;
    const cJSON *subscription = NULL;

    cJSON_ArrayForEach (subscription, subscriptions)
        if (!has_tab_open(tenant, json_string(subscription, "push_owner")) &&
            !queue_notification(subscription, notification, &error))
            break;
    if (error)
        log_error("notification not queued", "tenant", tenant, "error", error->message);
}

static char *origin_of(const char *url)
{
    g_autoptr(GUri) uri = g_uri_parse(url, G_URI_FLAGS_ENCODED, NULL);

    return g_uri_join(G_URI_FLAGS_NONE, g_uri_get_scheme(uri), NULL, g_uri_get_host(uri), g_uri_get_port(uri),
                      "", NULL, NULL);
}

GBytes *push_prepare(const cJSON *delivery, const char *secret, GPtrArray *headers, GError **error)
{
    g_autoptr(cJSON) keys = json_parse(secret, strlen(secret), error);
    PushReceiver receiver;
    PushSender sender;
    if (!keys || !read_keys(keys, &receiver, error))
        return NULL;

    Key key = vapid_key();
    g_autofree char *audience = origin_of(json_string(delivery, "url"));
    g_autofree char *contact = g_strconcat("https://", config.hosts.console, NULL);
    g_autofree char *authorization = vapid_authorization(&key, audience, contact);
    g_ptr_array_add(headers, g_strconcat("Authorization: ", authorization, NULL));
    g_ptr_array_add(headers, g_strdup("Content-Type: application/octet-stream"));
    g_ptr_array_add(headers, g_strdup("Content-Encoding: aes128gcm"));
    g_ptr_array_add(headers, g_strdup("Urgency: high"));
    g_ptr_array_add(headers, g_strdup(TTL_HEADER));
    random_fill(&sender, sizeof sender);
    return push_encrypt(&receiver, &sender, json_string(delivery, "body"));
}

static bool push_check(GError **error)
{
    events_observe(on_event);
    return true;
}

const Module PUSH_MODULE = {.check = push_check};
