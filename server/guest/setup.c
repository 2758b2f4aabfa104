/* PUT /config: the first one seeds the home and starts the app. */
#include "guest/config.h"
#include "guest/hooks.h"
#include "guest/release/release.h"
#include "guest/routes.h"
#include "guest/seed.h"
#include "guest/status.h"
#include "guest/supervisor.h"

static bool started;
static Call *seeding;
static Waiters callers;

static void start_app(void)
{
    if (!release_must_wait())
        supervisor_start();
}

static void on_seeded(void *data, const GError *error)
{
    seeding = NULL;
    started = !error;
    if (started)
        hooks_start(start_app);
    waiters_finish(&callers, error);
}

static void answer(void *data, const GError *error)
{
    if (error)
        request_fail(data, error);
    else
        request_reply_json(data, 200, status_to_json());
}

static bool same_env(const cJSON *a, const cJSON *b)
{
    return (!cJSON_GetArraySize(a) && !cJSON_GetArraySize(b)) || cJSON_Compare(a, b, true);
}

static bool put_config(Request *req, GError **error)
{
    const cJSON *body = request_json(req, error);
    const cJSON *env = NULL;
    const char *template = "";

    if (!body || !json_read_env(body, "env", &env, error) ||
        !json_read_string(body, "template", KIB, &template, error))
        return false;
    if (*template && !manifest_is_name(template))
        return FAIL(error, ERROR_INVALID, "'template' may hold only letters, digits, '_' and '-'");

    bool env_changed = !same_env(env, json_item(config_json(), "env")) ||
                       !same_env(json_item(body, "runtime_env"), json_item(config_json(), "runtime_env"));
    config_replace(json_copy(body));
    if (started) {
        if (env_changed)
            supervisor_restart();
        answer(req, NULL);
        return true;
    }
    if (!seeding)
        seeding = seed_start(template, on_seeded, NULL);
    request_hold(req, waiters_add(&callers, answer, req));
    return true;
}

const Route SETUP_ROUTES[] = {
    {"PUT", "/config", put_config, HTTP_MAX_BODY_BYTES},
    {"GET", "/setup", hooks_report, 0},
    {0},
};
