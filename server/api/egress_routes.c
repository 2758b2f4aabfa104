/* Refused hosts, and secrets bound to hosts. The handlers for secrets serve a tenant's and a sandbox's. */
#include "api/routes.h"

#include "core/egress.h"
#include "core/secrets.h"
#include "core/spec.h"

static bool get_egress(Request *req, GError **error)
{
    const SandboxRecord *record = &req->sandbox->record;
    cJSON *refusals = egress_refusals(req->sandbox, error);

    if (!refusals)
        return false;

    cJSON *json = egress_to_json(record);
    json_add_string(json, "max_mode", EGRESS_MODES[egress_cap(req->tenant)]);
    json_add(json, "refusals", refusals);
    return request_reply_json(req, 200, json);
}

static bool clear_refusals(Request *req, GError **error)
{
    return egress_clear_refusals(req->sandbox, error) && request_reply_empty(req, 204);
}

static bool list_secrets(Request *req, GError **error)
{
    cJSON *list = secrets_list(req->tenant, req->sandbox, error);

    return list && request_reply_wrapped(req, 200, "secrets", list);
}

static void on_published(void *data, const GError *error)
{
    Request *req = data;

    if (!request_resume(req, error))
        return;
    if (req->state)
        request_reply_json(req, 200, json_copy(req->state));
    else
        request_reply_empty(req, 204);
}

static bool publish(Request *req)
{
    return request_await(req, req->sandbox ? secrets_publish(req->sandbox, on_published, req)
                                           : secrets_publish_tenant(req->tenant, on_published, req));
}

static bool put_secret(Request *req, GError **error)
{
    const cJSON *body = request_json(req, error);
    cJSON *secret =
        body ? secret_save(req->tenant, req->sandbox, request_param(req, "name"), body, error) : NULL;

    if (!secret)
        return false;
    req->state = request_own(req, secret, (GDestroyNotify)cJSON_Delete);
    return publish(req);
}

static bool delete_secret(Request *req, GError **error)
{
    return secret_delete(req->tenant, req->sandbox, request_param(req, "name"), error) && publish(req);
}

const Route EGRESS_ROUTES[] = {
    {"GET", "/v1/sandboxes/{id}/egress", ACCESS_READ, get_egress, 0},
    {"DELETE", "/v1/sandboxes/{id}/egress/refusals", ACCESS_WRITE, clear_refusals, 0},
    {"GET", "/v1/sandboxes/{id}/secrets", ACCESS_READ, list_secrets, 0},
    {"PUT", "/v1/sandboxes/{id}/secrets/{name}", ACCESS_WRITE, put_secret, 0},
    {"DELETE", "/v1/sandboxes/{id}/secrets/{name}", ACCESS_WRITE, delete_secret, 0},
    {"GET", "/v1/secrets", ACCESS_READ, list_secrets, 0},
    {"PUT", "/v1/secrets/{name}", ACCESS_ADMIN, put_secret, 0},
    {"DELETE", "/v1/secrets/{name}", ACCESS_ADMIN, delete_secret, 0},
    {0},
};
