#include "api/routes.h"

#include "core/agent_sets.h"

static bool list_sets(Request *req, GError **error)
{
    cJSON *sets = agent_set_list(req->tenant, error);

    return sets && request_reply_wrapped(req, 200, "agent_sets", sets);
}

static bool get_set(Request *req, GError **error)
{
    cJSON *set = agent_set_get(req->tenant, request_param(req, "name"), error);

    return set && request_reply_json(req, 200, set);
}

static bool put_set(Request *req, GError **error)
{
    const cJSON *body = request_json(req, error);

    return body && agent_set_put(req->tenant, request_param(req, "name"), body, error) && get_set(req, error);
}

static bool delete_set(Request *req, GError **error)
{
    return agent_set_delete(req->tenant, request_param(req, "name"), error) && request_reply_empty(req, 204);
}

static bool get_choice(Request *req, GError **error)
{
    cJSON *in_force = agent_sets_in_force(req->sandbox, error);

    return in_force && request_reply_json(req, 200, in_force);
}

static bool put_choice(Request *req, GError **error)
{
    const cJSON *body = request_json(req, error);

    return body && agent_set_choose(req->sandbox, body, error) && get_choice(req, error);
}

const Route AGENT_SET_ROUTES[] = {
    {"GET", "/v1/agent-sets", ACCESS_READ, list_sets, 0},
    {"GET", "/v1/agent-sets/{name}", ACCESS_READ, get_set, 0},
    {"PUT", "/v1/agent-sets/{name}", ACCESS_ADMIN, put_set, 0},
    {"DELETE", "/v1/agent-sets/{name}", ACCESS_ADMIN, delete_set, 0},
    {"GET", "/v1/sandboxes/{id}/agent-set", ACCESS_READ, get_choice, 0},
    {"PUT", "/v1/sandboxes/{id}/agent-set", ACCESS_WRITE, put_choice, 0},
    {0},
};
