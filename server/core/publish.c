#include "core/publish.h"

#include "core/create.h"
#include "core/egress.h"
#include "core/guest.h"
#include "core/lifecycle.h"
#include "core/secrets.h"
#include "core/spec.h"
#include "lib/manifest.h"

#define BUILD_TIMEOUT_S (MANIFEST_MAX_RELEASE_TIMEOUT_S + 60)
#define CHECK_TIMEOUT_S 90
#define MAX_LOG_BYTES (16 * KIB)
#define MAX_PROBLEM_BYTES KIB
#define LOG_BYTES_IN_ERROR 1500

typedef struct {
    cJSON *app;
    Sandbox *sandbox;
    Hold *hold;
    bool is_new;
    bool seed;
    bool alone; /* the live release has been told to stop */
    GString *log;
    GError *failure;
    Waiters ended; /* the caller, and a live release that is kept stopped */
} Rollout;

static GSList *rollouts;

static Rollout *rollout_of(const char *app)
{
    for (const GSList *item = rollouts; item; item = item->next)
        if (str_equal(app_id(((const Rollout *)item->data)->app), app))
            return item->data;
    return NULL;
}

static bool require_no_rollout(const cJSON *app, GError **error)
{
    return !rollout_of(app_id(app)) ||
           FAIL(error, ERROR_CONFLICT, "the app is being published or rolled back");
}

static char *tail_of(const char *text, size_t bytes)
{
    return g_utf8_make_valid(text + strlen(text) - MIN(strlen(text), bytes), -1);
}

static bool go_live(const Rollout *rollout, const char *log, GError **error)
{
    Sandbox *sandbox = rollout->sandbox;
    g_autoptr(cJSON) app = store_find_app(app_tenant(rollout->app), app_id(rollout->app), error);

    if (app && (!sandbox_exists(sandbox) || !sandbox->record.web_port))
        return FAIL(error, ERROR_PUBLISH_FAILED, "the release has no web process any more");
    return app && (!rollout->is_new || store_finish_release(app, sandbox->record.id, NULL, log, error)) &&
           release_go_live(app, sandbox, error);
}

static void conclude(void *data, const GError *unused)
{
    Rollout *rollout = data;
    Sandbox *sandbox = rollout->sandbox;
    g_autoptr(GError) failure = g_steal_pointer(&rollout->failure);
    g_autofree char *log = tail_of(rollout->log->str, MAX_LOG_BYTES);
    cJSON *payload = cJSON_CreateObject();

    json_add_string(payload, "release_id", sandbox->record.id);
    if (failure)
        app_announce(rollout->app, "release.failed", "error", failure->message, payload);
    else
        app_announce(rollout->app, rollout->is_new ? "release.published" : "release.rolled_back", NULL,
                     "the release is live", payload);

    if (failure && rollout->is_new) {
        store_finish_release(rollout->app, sandbox->record.id, failure->message, log, NULL);
        if (sandbox_exists(sandbox))
            sandbox_delete(sandbox, false, NULL, NULL, NULL);
    } else if (failure) {
        release_retire(sandbox);
    }
    rollouts = g_slist_remove(rollouts, rollout);
    g_clear_pointer(&rollout->hold, hold_release);
    waiters_finish(&rollout->ended, failure);
    g_string_free(rollout->log, true);
    sandbox_unref(sandbox);
    cJSON_Delete(rollout->app);
    g_free(rollout);
}

static void finish(Rollout *rollout, const GError *error)
{
    g_autofree char *log = tail_of(rollout->log->str, MAX_LOG_BYTES);

    if (error)
        rollout->failure = g_error_copy(error);
    else
        go_live(rollout, log, &rollout->failure);
    /* The live release waits until the failed one has let go of the databases. Their lock would not do
     * where each sandbox has a kernel of its own. */
    if (rollout->failure && rollout->alone && sandbox_exists(rollout->sandbox)) {
        g_clear_pointer(&rollout->hold, hold_release);
        sandbox_stop(rollout->sandbox, SLEEP_BY_FORCE, "the release has failed", conclude, rollout);
    } else {
        conclude(rollout, NULL);
    }
}

/* False if the step has failed, which ends the rollout. */
static bool went_well(Rollout *rollout, const cJSON *reply, const GError *error)
{
    const char *problem = json_string(reply, "problem");
    g_autofree char *log = tail_of(json_string(reply, "log") ?: "", MAX_LOG_BYTES);

    g_string_append(rollout->log, log);
    if (!error && !problem)
        return true;

    g_autofree char *cause = tail_of(problem ?: "", MAX_PROBLEM_BYTES);
    g_autofree char *ending = g_strstrip(tail_of(log, LOG_BYTES_IN_ERROR));
    g_autoptr(GError) failure =
        error ? g_error_copy(error)
              : error_new(ERROR_PUBLISH_FAILED, "%s%s%s", cause, *ending ? ":\n" : "", ending);

    finish(rollout, failure);
    return false;
}

static void on_checked(void *data, const cJSON *reply, const GError *error)
{
    Rollout *rollout = data;

    if (!went_well(rollout, reply, error))
        return;
    if (cJSON_IsObject(json_item(reply, "status")))
        guest_accept_status(rollout->sandbox, json_item(reply, "status"));
    finish(rollout, NULL);
}

static void call_with_flag(Rollout *rollout, const char *path, const char *flag, bool value,
                           void (*done)(void *data, const cJSON *reply, const GError *error))
{
    g_autoptr(cJSON) body = cJSON_CreateObject();

    json_add_bool(body, flag, value);
    guest_call(rollout->sandbox, "POST", path, body, BUILD_TIMEOUT_S, done, rollout);
}

static Call *step_outwait_rollout(Transition *transition, GError **error)
{
    Rollout *rollout = rollout_of(transition->sandbox->record.app_id);

    return rollout ? waiters_add(&rollout->ended, transition_next, transition) : NULL;
}

static const Plan STAY_STOPPED = {.steps = (StepFn *const[]){step_outwait_rollout, NULL}};

static void start_release(void *data, const GError *error);

/* Databases take one server at a time. The gateway holds visitors meanwhile: their wakes queue behind these
 * two transitions. */
static void stop_live_release(Rollout *rollout)
{
    Sandbox *live = release_live(rollout->app);

    rollout->alone = true;
    if (!live || live == rollout->sandbox) {
        start_release(rollout, NULL);
        return;
    }
    sandbox_stop(live, SLEEP_ON_REQUEST, "another release needs its databases", start_release, rollout);
    transition_start(live, &STAY_STOPPED, NULL, NULL, NULL);
}

static void on_started(void *data, const cJSON *reply, const GError *error)
{
    Rollout *rollout = data;

    if (!went_well(rollout, reply, error))
        return;
    if (json_bool(reply, "needs_to_be_alone") && !rollout->alone)
        stop_live_release(rollout);
    else
        guest_call(rollout->sandbox, "POST", "/release/check", NULL, CHECK_TIMEOUT_S, on_checked, rollout);
}

static void start_release(void *data, const GError *error)
{
    Rollout *rollout = data;

    if (went_well(rollout, NULL, error))
        call_with_flag(rollout, "/release/start", "alone", rollout->alone, on_started);
}

static void on_built(void *data, const cJSON *reply, const GError *error)
{
    if (went_well(data, reply, error))
        start_release(data, NULL);
}

static void on_awake(void *data, const GError *error)
{
    Rollout *rollout = data;

    if (!error)
        rollout->hold = sandbox_hold(rollout->sandbox, HOLD_COMMAND);
    if (!error && rollout->is_new)
        call_with_flag(rollout, "/release/build", "seed", rollout->seed, on_built);
    else
        start_release(rollout, error);
}

static void wake_release(void *data, const GError *error)
{
    Rollout *rollout = data;

    if (went_well(rollout, NULL, error))
        sandbox_wake(rollout->sandbox, on_awake, rollout);
}

/* A rollback must not bring back a secret that was deleted, or hosts that were closed. `done` may be NULL. */
static void follow_live_release(const cJSON *app, Sandbox *release, DoneFn *done, void *data)
{
    const Sandbox *live = release_live(app);
    g_autoptr(cJSON) fields = cJSON_CreateObject();
    GError *error = NULL;

    if (!live || live == release || !secrets_copy(live, release, &error)) {
        call_later(error, done, data);
        return;
    }
    json_add(fields, "egress", egress_to_json(&live->record));
    sandbox_update(release, fields, done, data);
}

/* `plan` has the sandbox and the flags. */
static Call *roll_out(const cJSON *app, Rollout plan, Id *id, DoneFn *done, void *data)
{
    Rollout *rollout = g_memdup2(&plan, sizeof plan);

    rollout->app = json_copy(app);
    rollout->log = g_string_new(NULL);
    rollouts = g_slist_prepend(rollouts, rollout);
    g_strlcpy(id->text, plan.sandbox->record.id, sizeof id->text);
    sandbox_ref(plan.sandbox);
    if (plan.is_new)
        wake_release(rollout, NULL);
    else
        follow_live_release(app, plan.sandbox, wake_release, rollout);
    return waiters_add(&rollout->ended, done, data);
}

static SandboxRecord record_like(const SandboxRecord *model)
{
    SandboxRecord record = spec_defaults("");

    record.is_release = true;
    record.tenant = g_strdup(model->tenant);
    record.app_id = g_strdup(model->app_id);
    record.sealed_env = g_strdup(model->sealed_env);
    record.cpus = model->cpus;
    record.memory_mb = model->memory_mb;
    record.disk_mb = model->disk_mb;
    record.egress = model->egress;
    record.egress_allow = json_copy(model->egress_allow);
    return record;
}

Call *publish_start(const cJSON *app, const cJSON *fields, Id *id, DoneFn *done, void *data, GError **error)
{
    const Sandbox *source = app_require_sandbox(app, error);

    if (!source || !require_no_rollout(app, error))
        return NULL;
    if (source->record.state == SANDBOX_CREATING)
        return FAIL_NULL(error, ERROR_CONFLICT, "the app's sandbox is still being created");

    const Sandbox *model = release_live(app) ?: source;
    g_auto(SandboxRecord) record = record_like(&model->record);
    record.environment = json_copy(source->record.environment);
    str_set(&record.external_user_id, source->record.external_user_id);
    str_set(&record.external_project_id, source->record.external_project_id);
    int64_t data_mb = json_int(app, "data_mb") ?: record.disk_mb;
    bool seed = false;
    if (!json_check_keys(fields, (const char *[]){"env", "limits", "egress", "data_mb", "seed", NULL},
                         error) ||
        !json_read_bool(fields, "seed", &seed, error) || !spec_apply(&record, fields, error) ||
        !json_read_int(fields, "data_mb", MIN_DISK_MB, spec_host().disk_mb, &data_mb, error))
        return NULL;
    if (json_item(app, "data_mb") && data_mb != json_int(app, "data_mb"))
        return FAIL_NULL(error, ERROR_INVALID, "'data_mb' was fixed at %s by the first publish",
                         LOG_INT(json_int(app, "data_mb")));

    /* First, so that the quota counts the production data. */
    if (!store_add_release(app, record.id, data_mb, error))
        return NULL;

    Sandbox *sandbox = sandbox_launch(&record, error);
    if (!sandbox) {
        store_drop_release(app, record.id, NULL);
        return NULL;
    }
    g_strlcpy(sandbox->copy_of.text, source->record.id, sizeof sandbox->copy_of.text);
    if (!secrets_copy(model, sandbox, error)) {
        store_finish_release(app, sandbox->record.id, "its secrets could not be stored", NULL, NULL);
        sandbox_delete(sandbox, false, NULL, NULL, NULL);
        return NULL;
    }
    sandbox_announce(sandbox, "release.started", NULL, "the release is being built");
    return roll_out(app, (Rollout){.sandbox = sandbox, .is_new = true, .seed = seed}, id, done, data);
}

static Sandbox *release_before_live(const cJSON *app, GError **error)
{
    g_autoptr(cJSON) releases = releases_list(app, error);
    bool older = !release_live(app);
    const cJSON *release = NULL;

    cJSON_ArrayForEach (release, releases) {
        if (older && str_equal(json_string(release, "status"), "ready"))
            return release_find(app, json_string(release, "id"));
        older |= str_equal(json_string(release, "status"), "live");
    }
    return releases ? FAIL_NULL(error, ERROR_CONFLICT, "the app has no earlier release") : NULL;
}

Call *rollback_start(const cJSON *app, const cJSON *fields, Id *id, DoneFn *done, void *data, GError **error)
{
    const char *wanted = NULL;

    if (!json_read_string(fields, "release_id", MAX_LABEL_BYTES, &wanted, error) ||
        !require_no_rollout(app, error))
        return NULL;

    Sandbox *sandbox = wanted ? release_find(app, wanted) : release_before_live(app, error);
    if (!sandbox && wanted)
        error_set(error, ERROR_NOT_FOUND, "the app has no such release any more");
    return sandbox ? roll_out(app, (Rollout){.sandbox = sandbox}, id, done, data) : NULL;
}

bool publish_withdraw(const cJSON *app, GError **error)
{
    g_autoptr(GPtrArray) all =
        require_no_rollout(app, error)
            ? sandbox_search(app_tenant(app), &(SandboxFilter){.app_id = app_id(app)}, error)
            : NULL;

    for (size_t i = 0; all && i < all->len; i++)
        if (((const Sandbox *)all->pdata[i])->record.is_release)
            follow_live_release(app, all->pdata[i], NULL, NULL);
    if (!all || !release_go_live(app, NULL, error))
        return false;
    app_announce(app, "release.withdrawn", NULL, "the app is no longer served", NULL);
    return true;
}
