#include "api/routes.h"

#include "core/push.h"

static bool get_push(Request *req, GError **error)
{
    cJSON *json = push_describe(req->principal, error);

    return json && request_reply_json(req, 200, json);
}

static bool subscribe(Request *req, GError **error)
{
    const cJSON *body = request_json(req, error);
    cJSON *json = body ? push_subscribe(req->principal, body, error) : NULL;

    return json && request_reply_json(req, 201, json);
}

static bool unsubscribe(Request *req, GError **error)
{
    return push_unsubscribe(req->principal, request_param(req, "subscription"), error) &&
           request_reply_empty(req, 204);
}

static bool send_test(Request *req, GError **error)
{
    return push_test(req->principal, request_param(req, "subscription"), error) &&
           request_reply_empty(req, 202);
}

const Route PUSH_ROUTES[] = {
    {"GET", "/v1/push-subscriptions", ACCESS_WRITE, get_push, 0},
    {"POST", "/v1/push-subscriptions", ACCESS_WRITE, subscribe, 0},
    {"DELETE", "/v1/push-subscriptions/{subscription}", ACCESS_WRITE, unsubscribe, 0},
    {"POST", "/v1/push-subscriptions/{subscription}/test", ACCESS_WRITE, send_test, 0},
    {0},
};
