/* Agents and the providers connected for them. */
#include "core/agents.h"

#include "api/routes.h"
#include "core/logins.h"
#include "core/providers.h"

static cJSON *agent_to_json(const char *tenant, const cJSON *agent)
{
    static const char *const SHOWN[] = {"api",     "base_url",    "model", "models",
                                        "checked", "check_error", "source"};
    g_autoptr(cJSON) provider = provider_for(tenant, agent, NULL);
    bool connected = str_equal(json_string(provider, "source"), agent->string);
    bool runnable = agent_is_runnable(agent);
    cJSON *json = cJSON_CreateObject();

    json_add_string(json, "id", agent->string);
    json_add_string(json, "label", json_string(agent, "label") ?: agent->string);
    json_add_string(json, "installed_state",
                    !runnable                  ? "not_installed"
                    : agent_is_built_in(agent) ? "installed"
                                               : "unknown");
    json_add_string(json, "status", connected && !login_has_ended(provider) ? "connected" : "needs_login");
    json_add_string(json, "method", connected ? json_string(provider, "method") : "");
    json_add_bool(json, "supports_oauth", login_is_supported(agent));
    json_add_bool(json, "supports_api_key", true);
    json_add_bool(json, "runnable", runnable);
    json_add_bool(json, "usable", runnable && provider);
    for (size_t i = 0; i < G_N_ELEMENTS(SHOWN) && (connected || runnable); i++)
        json_add(json, SHOWN[i], json_copy(json_item(provider, SHOWN[i])));
    /* It may name the operator's account or network. */
    if (str_equal(json_string(provider, "source"), "operator")) {
        json_set(json, "base_url", NULL);
        json_set(json, "check_error", NULL);
    }
    return json;
}

static bool list_agents(Request *req, GError **error)
{
    cJSON *list = cJSON_CreateArray();
    const cJSON *agent = NULL;

    cJSON_ArrayForEach (agent, agents_all())
        json_add(list, NULL, agent_to_json(req->tenant, agent));
    return request_reply_wrapped(req, 200, "providers", list);
}

static void on_connected(void *data, const GError *error)
{
    Request *req = data;
    if (!request_resume(req, error))
        return;

    const cJSON *agent = req->state;
    cJSON *json = agent_to_json(req->tenant, agent);
    json_add_string(json, "provider", agent->string);
    request_reply_json(req, 200, json);
}

typedef Call *ConnectFn(const char *tenant, const cJSON *agent, const cJSON *fields, DoneFn *done,
                        void *data);

static bool connect_with(Request *req, ConnectFn *start, GError **error)
{
    const cJSON *agent = agent_find(request_param(req, "agent"), error);
    const cJSON *body = agent ? request_json(req, error) : NULL;

    req->state = (void *)agent;
    return body && request_await(req, start(req->tenant, agent, body, on_connected, req));
}

static bool connect_key(Request *req, GError **error)
{
    return connect_with(req, provider_connect, error);
}

static bool import_login(Request *req, GError **error)
{
    return connect_with(req, login_import, error);
}

static bool disconnect(Request *req, GError **error)
{
    const cJSON *agent = agent_find(request_param(req, "agent"), error);

    return agent && provider_disconnect(req->tenant, agent, error) && request_reply_empty(req, 204);
}

const Route AGENT_ROUTES[] = {
    {"GET", "/v1/agents", ACCESS_READ, list_agents, 0},
    {"POST", "/v1/agents/{agent}/api-key", ACCESS_ADMIN, connect_key, 0},
    {"POST", "/v1/agents/{agent}/import", ACCESS_ADMIN, import_login, 0},
    {"POST", "/v1/agents/{agent}/disconnect", ACCESS_ADMIN, disconnect, 0},
    {0},
};
