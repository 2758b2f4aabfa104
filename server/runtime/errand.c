#include "runtime/errand.h"

#include "runtime/blueprint.h"
#include "runtime/engine.h"
#include "runtime/setup.h"

#define TIMEOUT_S 900

typedef struct {
    Call call;
    Call *pending;
    char *name;
    char *id;
    cJSON *body;
    int64_t exit_status;
    ErrandFn *done;
    void *data;
} Run;

static void on_removed(void *data, const cJSON *reply, const GError *error)
{
}

static void run_free(Call *call)
{
    Run *run = (Run *)call;

    g_clear_pointer(&run->pending, call_cancel);
    if (run->id)
        engine_call(LANE_STOP, "DELETE", NULL, on_removed, NULL, "/containers/%s?force=1&v=1", run->id);
    cJSON_Delete(run->body);
    g_free(run->name);
    g_free(run->id);
    g_free(run);
}

/* Ends the step in flight and, after an error, the errand. */
static bool step_succeeded(Run *run, const GError *error)
{
    run->pending = NULL;
    if (error) {
        run->done(run->data, NULL, error);
        run_free(&run->call);
    }
    return !error;
}

static void on_output(void *data, const HttpResponse *response, const GError *error)
{
    Run *run = data;

    if (!step_succeeded(run, error))
        return;

    g_autofree char *output = g_utf8_make_valid(response->body->str, (gssize)response->body->len);
    g_autoptr(GError) failure = NULL;

    if (run->exit_status || response->status != 200)
        failure = error_new(ERROR_INTERNAL, "a helper container failed: %.1000s", output);
    run->done(run->data, failure ? NULL : output, failure);
    run_free(&run->call);
}

static void ask(Run *run, const char *method, const char *action, HttpDoneFn *next)
{
    g_autofree char *path = g_strconcat("/containers/", run->id, "/", action, NULL);

    run->pending = engine_stream(path, (HttpRequest){.method = method, .timeout_s = TIMEOUT_S}, next, run);
}

static void on_ended(void *data, const HttpResponse *response, const GError *error)
{
    Run *run = data;

    if (!step_succeeded(run, error))
        return;

    g_autoptr(cJSON) reply = http_json(response);
    run->exit_status = json_item(reply, "StatusCode") ? json_int(reply, "StatusCode") : -1;
    ask(run, "GET", "logs?stdout=1&stderr=1", on_output);
}

static void on_started(void *data, const cJSON *reply, const GError *error)
{
    if (step_succeeded(data, error))
        ask(data, "POST", "wait", on_ended);
}

static void on_created(void *data, const cJSON *reply, const GError *error)
{
    Run *run = data;

    if (!step_succeeded(run, error))
        return;
    run->id = g_strdup(json_string(reply, "Id"));
    run->pending = engine_call(LANE_START, "POST", NULL, on_started, run, "/containers/%s/start", run->id);
}

static void on_name_free(void *data, const cJSON *reply, const GError *error)
{
    Run *run = data;

    run->pending =
        engine_call(LANE_START, "POST", run->body, on_created, run, "/containers/create?name=%s", run->name);
}

static cJSON *body_for(const Errand *errand)
{
    cJSON *body = cJSON_Parse("{\"User\":\"0:0\",\"WorkingDir\":\"/\",\"Healthcheck\":{\"Test\":[\"NONE\"]},"
                              "\"HostConfig\":{\"NetworkMode\":\"none\",\"ReadonlyRootfs\":true,"
                              "\"CapDrop\":[\"ALL\"],\"LogConfig\":{\"Type\":\"json-file\"},"
                              "\"SecurityOpt\":[\"no-new-privileges:true\",\"label=disable\"]}}");
    cJSON *host = json_item(body, "HostConfig");

    json_add_string(body, "Image", errand->image);
    json_add(body, "Entrypoint",
             cJSON_CreateStringArray(errand->command, (int)g_strv_length((char **)errand->command)));
    json_add_bool(body, "Tty", true); /* so that the log comes unframed */
    json_add_string(cJSON_AddObjectToObject(body, "Labels"), LABEL_MANAGED, "true");
    json_add_string(host, "UsernsMode", errand->writes || docker.host_userns ? "host" : NULL);
    blueprint_add_bind(cJSON_AddArrayToObject(host, "Mounts"), errand->folder, errand->mount,
                       !errand->writes);
    return body;
}

Call *errand_run(const Errand *errand, ErrandFn *done, void *data)
{
    g_autofree char *subject = g_strconcat("errand/", errand->key, NULL);
    Run *run = g_new(Run, 1);

    *run = (Run){.call.cancel = run_free,
                 .name = blueprint_name(subject),
                 .body = body_for(errand),
                 .done = done,
                 .data = data};
    run->pending =
        engine_call(LANE_STOP, "DELETE", NULL, on_name_free, run, "/containers/%s?force=1&v=1", run->name);
    return &run->call;
}
