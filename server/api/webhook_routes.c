#include "api/routes.h"

#include "core/webhooks.h"

static cJSON *find_webhook(Request *req, GError **error)
{
    return webhook_find(req->principal, request_param(req, "webhook"), error);
}

static bool create_webhook(Request *req, GError **error)
{
    const cJSON *body = request_json(req, error);
    cJSON *json = body ? webhook_create(req->principal, body, error) : NULL;

    return json && request_reply_json(req, 201, json);
}

static bool list_webhooks(Request *req, GError **error)
{
    g_autoptr(cJSON) webhooks = webhook_list(req->principal, error);
    const cJSON *webhook = NULL;
    if (!webhooks)
        return false;

    cJSON *list = cJSON_CreateArray();
    cJSON_ArrayForEach (webhook, webhooks)
        json_add(list, NULL, webhook_to_json(webhook));
    return request_reply_wrapped(req, 200, "webhooks", list);
}

static bool update_webhook(Request *req, GError **error)
{
    g_autoptr(cJSON) webhook = find_webhook(req, error);
    const cJSON *body = webhook ? request_json(req, error) : NULL;

    return body && webhook_update(webhook, body, error) &&
           request_reply_json(req, 200, webhook_to_json(webhook));
}

static bool delete_webhook(Request *req, GError **error)
{
    g_autoptr(cJSON) webhook = find_webhook(req, error);

    return webhook && webhook_delete(webhook, error) && request_reply_empty(req, 204);
}

static bool test_webhook(Request *req, GError **error)
{
    g_autoptr(cJSON) webhook = find_webhook(req, error);

    return webhook && webhook_test(webhook, error) && request_reply_empty(req, 202);
}

static bool list_deliveries(Request *req, GError **error)
{
    g_autoptr(cJSON) webhook = find_webhook(req, error);
    cJSON *deliveries = webhook ? webhook_deliveries(webhook, error) : NULL;

    return deliveries && request_reply_wrapped(req, 200, "deliveries", deliveries);
}

const Route WEBHOOK_ROUTES[] = {
    {"POST", "/v1/webhooks", ACCESS_ADMIN, create_webhook, 0},
    {"GET", "/v1/webhooks", ACCESS_ADMIN, list_webhooks, 0},
    {"PATCH", "/v1/webhooks/{webhook}", ACCESS_ADMIN, update_webhook, 0},
    {"DELETE", "/v1/webhooks/{webhook}", ACCESS_ADMIN, delete_webhook, 0},
    {"POST", "/v1/webhooks/{webhook}/test", ACCESS_ADMIN, test_webhook, 0},
    {"GET", "/v1/webhooks/{webhook}/deliveries", ACCESS_ADMIN, list_deliveries, 0},
    {0},
};
