#include "api/routes.h"
#include "core/domains.h"
#include "core/publish.h"

static bool reply_release(Request *req, GError **error)
{
    g_autoptr(cJSON) app = store_find_app(req->tenant, app_id(req->app), error);
    g_autoptr(cJSON) releases = app ? releases_list(app, error) : NULL;
    const cJSON *release = NULL;

    cJSON_ArrayForEach (release, releases)
        if (str_equal(json_string(release, "id"), ((const Id *)req->state)->text))
            return request_reply_json(req, g_str_has_suffix(req->route->path, "/publish") ? 201 : 200,
                                      json_copy(release));
    return releases && FAIL(error, ERROR_NOT_FOUND, "release not found");
}

static void on_live(void *data, const GError *error)
{
    g_autoptr(GError) failure = NULL;

    if (request_resume(data, error) && !reply_release(data, &failure))
        request_fail(data, failure);
}

static bool roll_out(Request *req, RolloutFn *start, GError **error)
{
    const cJSON *body = request_json(req, error);
    Id *id = req->state = request_own(req, g_new0(Id, 1), g_free);
    Call *call = body ? start(req->app, body, id, on_live, req, error) : NULL;

    return call && request_await(req, call);
}

static bool publish(Request *req, GError **error)
{
    return roll_out(req, publish_start, error);
}

static bool roll_back(Request *req, GError **error)
{
    return roll_out(req, rollback_start, error);
}

static bool withdraw(Request *req, GError **error)
{
    return publish_withdraw(req->app, error) && request_reply_empty(req, 204);
}

static bool list_releases(Request *req, GError **error)
{
    cJSON *list = releases_list(req->app, error);

    return list && request_reply_wrapped(req, 200, "releases", list);
}

static bool list_domains(Request *req, GError **error)
{
    cJSON *list = domains_list(req->app, error);

    return list && request_reply_wrapped(req, 200, "domains", list);
}

static bool add_domain(Request *req, GError **error)
{
    const cJSON *body = request_json(req, error);
    cJSON *domain = body ? domain_add(req->app, body, error) : NULL;

    return domain && request_reply_json(req, 201, domain);
}

static void on_looked_up(void *data, const GError *error)
{
    Request *req = data;
    g_autoptr(GError) failure = NULL;

    if (!request_resume(req, error))
        return;

    cJSON *domain = domain_accept(req->app, req->state, &failure)
                        ? domain_find(req->app, request_param(req, "domain"), &failure)
                        : NULL;
    if (domain)
        request_reply_json(req, 200, domain);
    else
        request_fail(req, failure);
}

static bool verify_domain(Request *req, GError **error)
{
    cJSON *domain = domain_find(req->app, request_param(req, "domain"), error);

    if (!domain)
        return false;
    req->state = request_own(req, domain, (GDestroyNotify)cJSON_Delete);
    return request_await(req, domain_look_up(req->tenant, domain, on_looked_up, req));
}

static bool delete_domain(Request *req, GError **error)
{
    return domain_delete(req->app, request_param(req, "domain"), error) && request_reply_empty(req, 204);
}

const Route PUBLISH_ROUTES[] = {
    {"POST", "/v1/apps/{id}/publish", ACCESS_WRITE, publish, 0},
    {"DELETE", "/v1/apps/{id}/publish", ACCESS_WRITE, withdraw, 0},
    {"POST", "/v1/apps/{id}/rollback", ACCESS_WRITE, roll_back, 0},
    {"GET", "/v1/apps/{id}/releases", ACCESS_READ, list_releases, 0},
    {"GET", "/v1/apps/{id}/domains", ACCESS_READ, list_domains, 0},
    {"POST", "/v1/apps/{id}/domains", ACCESS_WRITE, add_domain, 0},
    {"POST", "/v1/apps/{id}/domains/{domain}/verify", ACCESS_WRITE, verify_domain, 0},
    {"DELETE", "/v1/apps/{id}/domains/{domain}", ACCESS_WRITE, delete_domain, 0},
    {0},
};
