#include "core/environment_plan.h"

#include "core/devcontainer.h"
#include "core/dockerfile.h"
#include "core/environment.h"
#include "core/guest.h"
#include "core/lifecycle.h"
#include "lib/wire.h"

#include <limits.h>

#define MAX_FILE_BYTES (256 * KIB)
#define READ_TIMEOUT_S 30
#define USUAL_PATH ".devcontainer/devcontainer.json"
#define OTHER_USUAL_PATH ".devcontainer.json"

typedef struct {
    Call call;
    Call *pending;
    Sandbox *sandbox;
    EnvironmentPlan *plan;
    char *path; /* of the file being read */
    bool may_look_further;
    DoneFn *done;
    void *data;
} Planning;

void environment_plan_clear(EnvironmentPlan *plan)
{
    cJSON_Delete(plan->environment);
    cJSON_Delete(plan->ports);
    cJSON_Delete(plan->args);
    g_free(plan->dockerfile);
    g_free(plan->folder);
    g_free(plan->context);
    g_free(plan->target);
    *plan = (EnvironmentPlan){0};
}

char *environment_plan_url(const EnvironmentPlan *plan, const char *route, const char *path)
{
    g_autofree char *root = g_uri_escape_string(plan->folder, NULL, false);
    g_autofree char *escaped = g_uri_escape_string(path, NULL, false);

    return g_strconcat(route, "?root=", root, "&path=", escaped, NULL);
}

static void planning_free(Call *call)
{
    Planning *planning = (Planning *)call;

    g_clear_pointer(&planning->pending, call_cancel);
    sandbox_unref(planning->sandbox);
    g_free(planning->path);
    g_free(planning);
}

static void on_finished(void *data, const GError *error)
{
    Planning *planning = data;
    g_autoptr(GError) named = error && planning->path
                                  ? error_new(error_code(error), "%s: %s", planning->path, error->message)
                                  : NULL;

    planning->pending = NULL;
    planning->done(planning->data, named ?: error);
    planning_free(&planning->call);
}

static void read_file(Planning *planning, const char *path, HttpDoneFn *next)
{
    g_autofree char *url = environment_plan_url(planning->plan, "/files/download", path);

    str_set(&planning->path, path);
    planning->pending = guest_request(
        planning->sandbox,
        &(HttpRequest){.url = url, .timeout_s = READ_TIMEOUT_S, .max_body_bytes = MAX_FILE_BYTES}, next,
        planning);
}

static void on_dockerfile(void *data, const HttpResponse *response, const GError *error)
{
    const Planning *planning = data;
    g_autoptr(GError) fault = NULL;

    if (!error && dockerfile_check(response->body->str, planning->plan->args, &fault))
        planning->plan->dockerfile = g_strdup(response->body->str);
    on_finished(data, error ?: fault);
}

static void read_dockerfile_if_any(Planning *planning)
{
    const char *path = json_string(planning->plan->environment, "dockerfile");

    if (path)
        read_file(planning, path, on_dockerfile);
    else
        on_finished(planning, NULL);
}

/* From a request, or from what devcontainer_read gave. */
static bool take_build(EnvironmentPlan *plan, const cJSON *fields, GError **error)
{
    const char *dockerfile = NULL;
    const char *context = ".";
    const char *target = NULL;
    const cJSON *args = NULL;

    if (!json_require_string(fields, "dockerfile", PATH_MAX, &dockerfile, error) ||
        !json_read_string(fields, "context", PATH_MAX, &context, error) ||
        !json_read_string(fields, "target", KIB, &target, error) ||
        !json_read_env(fields, "args", &args, error))
        return false;

    g_autofree char *path = project_path_resolve(plan->folder, "", dockerfile, error);
    plan->context = path ? project_path_resolve(plan->folder, "", context, error) : NULL;
    plan->args = json_copy(args);
    plan->target = g_strdup(target);
    json_add_string(plan->environment, "dockerfile", path);
    return plan->context != NULL;
}

/* An image that the tenant may not have is named like any other key that has no effect. */
static bool take_image(EnvironmentPlan *plan, const char *tenant, cJSON *file, GError **error)
{
    const char *image = json_string(file, "image");
    g_autoptr(GError) refusal = NULL;

    if (json_item(file, "dockerfile") && environment_may_build(tenant, &refusal))
        return take_build(plan, file, error);
    if (image && environment_may_name(tenant, image, &refusal))
        json_add_string(plan->environment, "image", image);
    if (error_is(refusal, ERROR_INVALID))
        return FAIL(error, ERROR_INVALID, "%s", refusal->message);
    if (refusal)
        devcontainer_ignore(file, image ? "image" : "build", refusal->message);
    return true;
}

static bool take_devcontainer(Planning *planning, const GString *text, GError **error)
{
    EnvironmentPlan *plan = planning->plan;
    g_autoptr(cJSON) file = devcontainer_read(text->str, text->len, plan->folder, planning->path, error);
    cJSON *setup = json_item(file, "setup");

    if (!file || !take_image(plan, planning->sandbox->record.tenant, file, error))
        return false;
    if (str_equal(json_string(setup, "user"), "root") && !json_bool(plan->environment, "root")) {
        devcontainer_ignore(file, "remoteUser",
                            "only a sandbox with the 'root' profile can run commands as root");
        json_set(setup, "user", NULL);
    }
    plan->ports = json_copy(json_item(file, "ports"));
    json_add_string(plan->environment, "devcontainer", planning->path);
    json_add(plan->environment, "setup", json_copy(setup));
    json_add(plan->environment, "ignored", json_copy(json_item(file, "ignored")));
    return true;
}

static void on_devcontainer(void *data, const HttpResponse *response, const GError *error)
{
    Planning *planning = data;
    g_autoptr(GError) fault = NULL;

    planning->pending = NULL;
    if (error_is(error, ERROR_NOT_FOUND) && planning->may_look_further) {
        if (str_equal(planning->path, USUAL_PATH)) {
            read_file(planning, OTHER_USUAL_PATH, on_devcontainer);
            return;
        }
        g_clear_pointer(&planning->path, g_free);
        fault = error_new(ERROR_NOT_FOUND, "the project has neither " USUAL_PATH " nor " OTHER_USUAL_PATH);
    }
    if (error || !take_devcontainer(planning, response->body, &fault))
        on_finished(planning, fault ?: error);
    else
        read_dockerfile_if_any(planning);
}

static void on_awake(void *data, const GError *error)
{
    Planning *planning = data;

    planning->pending = NULL;
    if (error) {
        g_clear_pointer(&planning->path, g_free);
        on_finished(planning, error);
    } else if (planning->path) {
        g_autofree char *path = g_steal_pointer(&planning->path);

        read_file(planning, path, on_devcontainer);
    } else {
        read_dockerfile_if_any(planning);
    }
}

static bool check_fields(const cJSON *fields, GError **error)
{
    static const char *const KNOWN[] = {"folder",     "profile", "nix",  "image",  "devcontainer",
                                        "dockerfile", "context", "args", "target", NULL};

    if (!json_check_keys(fields, KNOWN, error))
        return false;
    if (!!json_item(fields, "image") + !!json_item(fields, "dockerfile") +
            !!json_item(fields, "devcontainer") >
        1)
        return FAIL(error, ERROR_INVALID, "give only one of 'image', 'dockerfile' and 'devcontainer'");
    if (!json_item(fields, "dockerfile") &&
        (json_item(fields, "context") || json_item(fields, "args") || json_item(fields, "target")))
        return FAIL(error, ERROR_INVALID, "'context', 'args' and 'target' need a 'dockerfile'");
    return true;
}

static bool read_request(Planning *planning, const cJSON *fields, GError **error)
{
    const SandboxRecord *record = &planning->sandbox->record;
    const cJSON *devcontainer = json_item(fields, "devcontainer");
    EnvironmentPlan *plan = planning->plan;
    g_autoptr(cJSON) edits = json_copy(fields);
    const char *folder = ".";

    if (!json_read_string(fields, "folder", PATH_MAX, &folder, error))
        return false;
    plan->folder = g_canonicalize_filename(folder, SANDBOX_HOME "/workspace/app");
    if (devcontainer || json_item(fields, "dockerfile"))
        json_set(edits, "image", cJSON_CreateNull());
    plan->environment = json_copy(record->environment);
    if (!check_fields(fields, error) || !environment_apply(&plan->environment, record, edits, error))
        return false;
    plan->environment = plan->environment ?: cJSON_CreateObject();
    if (json_item(fields, "dockerfile"))
        return environment_may_build(record->tenant, error) && take_build(plan, fields, error);
    if (!devcontainer)
        return true;
    if (!cJSON_IsTrue(devcontainer) && str_empty(cJSON_GetStringValue(devcontainer)))
        return FAIL(error, ERROR_INVALID, "'devcontainer' must be true, or the path of a devcontainer.json");
    planning->may_look_further = cJSON_IsTrue(devcontainer);
    planning->path =
        project_path_resolve(plan->folder, "", cJSON_GetStringValue(devcontainer) ?: USUAL_PATH, error);
    return planning->path != NULL;
}

Call *environment_plan(Sandbox *sandbox, const cJSON *fields, EnvironmentPlan *out, DoneFn *done, void *data)
{
    Planning *planning = g_new(Planning, 1);
    GError *error = NULL;

    *planning = (Planning){.call.cancel = planning_free,
                           .sandbox = sandbox_ref(sandbox),
                           .plan = out,
                           .done = done,
                           .data = data};
    if (read_request(planning, fields, &error) && (planning->path || out->context))
        planning->pending = sandbox_wake(sandbox, on_awake, planning);
    else
        planning->pending = call_later(error, on_finished, planning);
    return &planning->call;
}
