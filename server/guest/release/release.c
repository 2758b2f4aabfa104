#include "guest/release/release.h"

#include "guest/config.h"
#include "guest/manifest_file.h"
#include "guest/release/plan.h"
#include "guest/routes.h"
#include "guest/services.h"
#include "guest/status.h"
#include "guest/supervisor.h"
#include "release.sh.h"

#include <errno.h>

#define LOG_BYTES (16 * KIB)
#define LOG_LINES 40
#define HEALTH_TIMEOUT_S 60
#define EXIT_BUILD 11
#define EXIT_NO_INDEX 12
#define EXIT_NOT_FIRST 13

EMBED(RELEASE_SCRIPT, "server/guest/release/release.sh");

static Manifest *planned;

static char *marker_path(void)
{
    return g_strdup_printf("%s/release-%s", config_state_dir(), json_string(config_json(), "id") ?: "");
}

static bool is_unbuilt(void)
{
    g_autofree char *marker = marker_path();

    return json_bool(config_json(), "release") && access(marker, F_OK) != 0;
}

bool release_must_wait(void)
{
    return is_unbuilt() || json_bool(config_json(), "standby");
}

static bool stands_by_with_services(void)
{
    g_autoptr(Manifest) manifest = json_bool(config_json(), "standby") ? manifest_file_load(NULL) : NULL;

    return manifest && manifest->has_services;
}

/* A NULL problem is success. */
static void answer(Request *req, const char *problem, const char *log)
{
    cJSON *reply = cJSON_CreateObject();

    json_add_string(reply, "problem", problem);
    json_add_text(reply, "log", log, strlen(log));
    json_add(reply, "status", status_to_json());
    request_reply_json(req, 200, reply);
}

static void add_command(cJSON *process, const char *command)
{
    g_autofree char *text = g_strdup_printf("export NODE_ENV=\"${NODE_ENV:-production}\" PORT=%d\n%s",
                                            planned->web->port, command);

    json_add_string(process, "command", text);
}

/* Writes the release's own sandbox.yaml, for the supervisor to run as it does any other. */
static bool run_manifest(bool services_only, GError **error)
{
    const ManifestRelease *release = &planned->release;
    g_autofree char *folder = g_shell_quote(release->folder ?: "");
    g_autofree char *serve = g_strconcat("exec node " RELEASE_FILE_SERVER " ", folder, NULL);
    g_autoptr(cJSON) json = cJSON_CreateObject();

    json_add_int(json, "version", 1);
    manifest_add_workers_and_services(planned, json);
    if (services_only) {
        json_set(json, "workers", cJSON_CreateArray());
    } else {
        cJSON *web = cJSON_AddObjectToObject(json, "web");

        add_command(web, release->command ?: serve);
        json_add_int(web, "port", planned->web->port);
        json_add_string(web, "health_path",
                        release->health_path ?: (release->folder ? "/" : planned->web->health_path));
    }

    g_autofree char *text = json_print(json);
    g_autofree char *path = g_build_filename(config_app_dir(), MANIFEST_FILE, NULL);
    g_autofree char *marker = marker_path();
    if (!g_file_set_contents(path, text, -1, error) ||
        (!services_only && !g_file_set_contents(marker, "", 0, error)))
        return false;
    supervisor_start();
    return true;
}

static char *describe_failure(const RunResult *result, const char *step)
{
    if (result->timed_out)
        return g_strdup_printf("%s took over %d s", step, planned->release.timeout_s);
    return g_strdup_printf("%s failed%s", step,
                           result->exit.oom_killed ? " at the sandbox's memory limit" : "");
}

static char *describe_build_failure(const RunResult *result)
{
    if (result->exit.code == EXIT_NO_INDEX)
        return g_strdup_printf("there is no %s/index.html to serve; set release.static or release.command in "
                               "sandbox.yaml",
                               planned->release.folder);
    if (result->exit.code == EXIT_NOT_FIRST)
        return g_strdup("'seed' is only for the first publish that has services");
    return describe_failure(
        result, result->exit.code == EXIT_BUILD || result->timed_out ? "the build" : "preparing the files");
}

static void run_step(Request *req, const char *const *argv, RunDoneFn *done)
{
    RunSpec spec = {.child = {.argv = argv, .io = CHILD_MERGED},
                    .timeout_s = planned->release.timeout_s,
                    .max_output_bytes = LOG_BYTES,
                    .keep_tail = true};

    request_hold(req, run_start(&spec, done, req));
}

static void on_built(void *req, const RunResult *result, const GError *error)
{
    g_autofree char *problem = !error && result->exit.code ? describe_build_failure(result) : NULL;

    answer(req, error ? error->message : problem, result ? result->out->str : "");
}

static char *make_plan(void)
{
    g_autoptr(Project) project = project_open(config_app_dir());
    g_autoptr(GError) error = NULL;

    g_clear_pointer(&planned, manifest_free);
    planned = manifest_file_load(NULL);
    if (!manifest_is_valid(planned))
        return g_strconcat(MANIFEST_FILE ": ", planned->errors->pdata[0], NULL);
    if (!planned->web)
        return g_strdup("the app has no web process");
    return release_plan(planned, project, &error) ? NULL : g_strdup(error->message);
}

static bool post_build(Request *req, GError **error)
{
    const cJSON *body = request_json(req, error);

    if (!body)
        return false;
    if (!is_unbuilt())
        return FAIL(error, ERROR_CONFLICT, "this is not a release that waits to be built");

    g_autofree char *problem = make_plan();
    if (problem) {
        answer(req, problem, "");
        return true;
    }

    const ManifestRelease *release = &planned->release;
    g_auto(GStrv) shell = config_shell(NULL);
    g_autofree char *services = planned->has_services ? services_folder() : g_strdup("");
    const char *argv[] = {"sh",
                          "-c",
                          RELEASE_SCRIPT,
                          "release",
                          shell[0],
                          release->build,
                          release->folder ?: "",
                          release->data ?: "",
                          services,
                          json_bool(body, "seed") ? "seed" : "",
                          NULL};

    run_step(req, argv, on_built);
    return true;
}

static void on_migrated(void *req, const RunResult *result, const GError *error)
{
    g_autofree char *problem = !error && result->exit.code ? describe_failure(result, "the migration") : NULL;
    g_autoptr(GError) failure = error ? g_error_copy(error) : NULL;

    if (!failure && !problem)
        run_manifest(false, &failure);
    answer(req, failure ? failure->message : problem, result ? result->out->str : "");
}

/* Migrates, if this release is new, and starts it. One with services does so only when told `alone`: that no
 * other release runs. */
static bool post_start(Request *req, GError **error)
{
    const cJSON *body = request_json(req, error);
    bool is_new = is_unbuilt();

    if (!body)
        return false;
    if (is_new && !planned)
        return FAIL(error, ERROR_CONFLICT, "the release was interrupted after its build");
    if (!json_bool(body, "alone") && (is_new ? planned->has_services : stands_by_with_services())) {
        request_reply_json(req, 200, cJSON_Parse("{\"needs_to_be_alone\":true}"));
    } else if (!is_new) {
        supervisor_start();
        answer(req, NULL, "");
    } else if (planned->has_services && !run_manifest(true, error)) {
        return false;
    } else {
        g_auto(GStrv) argv = services_client_argv(planned->release.migration ?: "true");

        run_step(req, (const char **)argv, on_migrated);
    }
    return true;
}

static const char *health_problem(void)
{
    g_autofree char *services = services_folder();
    g_autofree char *unserved = g_build_filename(services, "unserved", NULL);

    if (supervisor_preview_status() != PREVIEW_READY)
        return supervisor_preview_problem() ?: "the app did not pass its health check in time";
    if (supervisor_manifest()->has_services && unlink(unserved) != 0 && errno != ENOENT)
        return "the production data cannot be written";
    return NULL;
}

static void on_checked(void *req, const GError *unused)
{
    g_autofree char *log = supervisor_log_tail(MANIFEST_WEB_NAME, LOG_LINES);

    answer(req, health_problem(), log);
}

static bool post_check(Request *req, GError **error)
{
    request_hold(req, supervisor_await_preview(HEALTH_TIMEOUT_S, on_checked, req));
    return true;
}

const Route RELEASE_ROUTES[] = {
    {"POST", "/release/build", post_build, 0},
    {"POST", "/release/start", post_start, 0},
    {"POST", "/release/check", post_check, 0},
    {0},
};
