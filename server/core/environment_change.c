#include "core/environment_change.h"

#include "core/environment.h"
#include "core/environment_plan.h"
#include "core/guest.h"
#include "core/layers.h"
#include "core/lifecycle.h"
#include "core/reconcile.h"
#include "core/spec.h"
#include "core/tenant.h"

#include <inttypes.h>

#define MAX_LOG_BYTES (256 * KIB)
#define MAX_CONTEXT_MB 128
#define MAX_BUILDS 4 /* each holds its context in memory */
#define CONTEXT_TIMEOUT_S 300
#define RESTART_POLL_S 1.0
#define SETUP_POLL_S 0.2
#define SETUP_CALL_TIMEOUT_S 60
#define SETUP_TIMEOUT_S 3600

typedef enum {
    STATUS_READY,
    STATUS_FAILED,
    STATUS_BUILDING,
    STATUS_SETTING_UP,
} Status;

typedef struct {
    Sandbox *sandbox; /* which outlives it */
    Status status;
    char *failure;
    GString *log;
    size_t log_start; /* how much has been dropped */
    Waiters readers;

    /* While one is under way. */
    Call *pending;
    Waiters caller;
    EnvironmentPlan plan;
    Hold *hold;
    GByteArray *context;
    GChecksum *digest; /* set for as long as it counts as a build */
    bool was_failed;
    int64_t setup_offset;
    double deadline;
} Change;

static GHashTable *changes; /* by sandbox */
static int builds;

static void say(void *data, const char *text)
{
    Change *change = data;

    g_string_append(change->log, text);
    if (change->log->len > MAX_LOG_BYTES) {
        size_t excess = change->log->len - MAX_LOG_BYTES / 2;

        g_string_erase(change->log, 0, (gssize)excess);
        change->log_start += excess;
    }
    waiters_finish(&change->readers, NULL);
}

static void end_build(Change *change)
{
    builds -= change->digest != NULL;
    g_clear_pointer(&change->digest, g_checksum_free);
    g_clear_pointer(&change->context, g_byte_array_unref);
    g_clear_pointer(&change->hold, hold_release);
}

static void release(Change *change)
{
    g_clear_pointer(&change->pending, call_cancel);
    end_build(change);
    environment_plan_clear(&change->plan);
}

static void on_ended(void *data, const GError *error)
{
    Change *change = data;
    /* The rest of the message is the end of this log. */
    g_autofree char *line =
        error ? g_strdup_printf("Failed: %.*s\n", (int)strcspn(error->message, "\n"), error->message) : NULL;

    change->pending = NULL;
    change->status = error ? STATUS_FAILED : STATUS_READY;
    str_set(&change->failure, error ? error->message : NULL);
    release(change);
    sandbox_announce(change->sandbox, error ? "sandbox.environment.failed" : "sandbox.environment.ready",
                     error ? "error" : NULL, change->failure ?: "the environment is ready");
    say(change, line ?: "Ready\n");
}

/* Ends the step in flight and, after an error, the change. */
static bool step_succeeded(Change *change, const GError *error)
{
    change->pending = NULL;
    if (error)
        on_ended(change, error);
    return !error;
}

static void fail_soon(Change *change, GError *error)
{
    g_clear_pointer(&change->pending, call_cancel);
    change->pending = call_later(error, on_ended, change);
}

static void poll_setup(void *data, const GError *error);

static void on_setup(void *data, const cJSON *reply, const GError *error)
{
    Change *change = data;
    const char *failure = json_string(reply, "error");

    if (!step_succeeded(change, error))
        return;
    change->setup_offset = json_int(reply, "offset");
    say(change, json_string(reply, "output") ?: "");
    if (failure) {
        g_autofree char *brief = g_utf8_substring(failure, 0, MIN(g_utf8_strlen(failure, -1), 500));

        fail_soon(change, error_new(ERROR_INVALID, "%s", brief));
    } else if (json_bool(reply, "done")) {
        on_ended(change, NULL);
    } else if (ev_now(EV_DEFAULT) > change->deadline) {
        fail_soon(change, error_new(ERROR_INVALID, "the lifecycle commands have not ended in an hour"));
    } else {
        change->pending = call_after(SETUP_POLL_S, poll_setup, change);
    }
}

static void poll_setup(void *data, const GError *error)
{
    Change *change = data;
    g_autofree char *path = g_strdup_printf("/setup?offset=%" PRId64, change->setup_offset);

    change->pending = guest_call(change->sandbox, "GET", path, NULL, SETUP_CALL_TIMEOUT_S, on_setup, change);
}

static void set_environment(SandboxRecord *record, const cJSON *environment)
{
    cJSON_Delete(record->environment);
    record->environment = cJSON_GetArraySize(environment) ? json_copy(environment) : NULL;
}

static bool store(Sandbox *sandbox, const EnvironmentPlan *plan, bool needs_restart, GError **error)
{
    g_auto(SandboxRecord) record = sandbox_record_copy(&sandbox->record);
    g_autoptr(cJSON) fields = cJSON_CreateObject();
    cJSON *ports = json_copy(record.ports);
    const cJSON *port = NULL;

    cJSON_ArrayForEach (port, plan->ports)
        json_add(ports, NULL, json_copy(port));
    json_add(fields, "ports", ports);
    if (!sandbox_exists(sandbox))
        return FAIL(error, ERROR_NOT_FOUND, "the sandbox was deleted");
    if (!spec_apply(&record, fields, error))
        return false;
    record.expose_web_port = sandbox->record.expose_web_port;
    if (needs_restart)
        record.former_environment = json_copy(record.environment) ?: cJSON_CreateObject();
    set_environment(&record, plan->environment);
    return sandbox_put(&record, error) != NULL;
}

static void on_restarted(void *data, const GError *error)
{
    Change *change = data;
    SandboxRecord *record = &change->sandbox->record;
    g_autoptr(cJSON) former = g_steal_pointer(&record->former_environment);

    if (error)
        set_environment(record, former);
    sandbox_save(change->sandbox);
    if (!step_succeeded(change, error))
        return;
    change->status = STATUS_SETTING_UP;
    change->hold = sandbox_hold(change->sandbox, HOLD_COMMAND);
    change->setup_offset = 0;
    change->deadline = ev_now(EV_DEFAULT) + SETUP_TIMEOUT_S;
    poll_setup(change, NULL);
}

static void stop(void *data, const GError *unused);

static void on_stopped(void *data, const GError *error)
{
    Change *change = data;

    if (error_is(error, ERROR_TASK_IN_PROGRESS))
        change->pending = call_after(RESTART_POLL_S, stop, change);
    else if (error)
        on_restarted(change, error);
    else
        change->pending = sandbox_wake(change->sandbox, on_restarted, change);
}

static void stop(void *data, const GError *unused)
{
    Change *change = data;

    if (engine_check(NULL))
        change->pending =
            sandbox_stop(change->sandbox, SLEEP_ON_REQUEST, "its environment changed", on_stopped, change);
    else
        change->pending = call_after(RESTART_POLL_S, stop, change);
}

static void restart(Change *change)
{
    say(change, change->sandbox->holds[HOLD_TASK] ? "Restarting the sandbox when its task has ended\n"
                                                  : "Restarting the sandbox\n");
    stop(change, NULL);
}

/* A digest of what the container and the guest depend on. */
static char *identity_of(const cJSON *environment)
{
    g_autoptr(cJSON) setup = json_copy(json_item(environment, "setup"));

    if (setup)
        json_set(setup, "id", NULL);

    g_autofree char *commands = setup ? json_print(setup) : NULL;
    g_autofree char *text = g_strdup_printf(
        "%d %d %s %s", json_bool(environment, "root"), json_bool(environment, "nix"),
        json_string(environment, "image_id") ?: json_string(environment, "image") ?: "", commands ?: "");
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
}

static void commit(void *data, const GError *error)
{
    Change *change = data;
    Sandbox *sandbox = change->sandbox;
    cJSON *environment = change->plan.environment;
    g_autoptr(GError) refusal = NULL;

    if (!step_succeeded(change, error))
        return;

    g_autofree char *before = identity_of(sandbox->record.environment);
    g_autofree char *after = identity_of(environment);

    end_build(change);
    if (json_item(environment, "setup"))
        json_set(json_item(environment, "setup"), "id", cJSON_CreateString(after));

    bool needs_restart = !str_equal(before, after) || change->was_failed;
    if (store(sandbox, &change->plan, needs_restart, &refusal) && needs_restart)
        restart(change);
    else
        on_ended(change, refusal);
}

static void on_image(void *data, const char *id, const GError *error)
{
    Change *change = data;

    if (!step_succeeded(change, error))
        return;
    if (change->plan.dockerfile)
        json_set(change->plan.environment, "image_id", cJSON_CreateString(id));
    if (json_bool(change->plan.environment, "nix"))
        change->pending = layer_ensure("nix", commit, change);
    else
        commit(change, NULL);
}

static void on_context_read(void *data, const HttpResponse *response, const GError *error)
{
    Change *change = data;
    const EnvironmentPlan *plan = &change->plan;

    if (!step_succeeded(change, error))
        return;

    g_autofree char *name =
        environment_built_name(change->sandbox->record.tenant, g_checksum_get_string(change->digest));
    g_autoptr(GBytes) context = g_byte_array_free_to_bytes(g_steal_pointer(&change->context));
    ImageSpec spec = {.name = name,
                      .dockerfile = plan->dockerfile,
                      .context = context,
                      .args = plan->args,
                      .target = plan->target,
                      .on_log = say};

    json_set(plan->environment, "image", cJSON_CreateString(name));
    change->pending = runtime->image_ensure(&spec, on_image, change);
}

static bool on_context_bytes(void *data, const char *bytes, size_t length)
{
    Change *change = data;

    if (change->context->len + length > MAX_CONTEXT_MB * MIB) {
        fail_soon(change, error_new(ERROR_TOO_LARGE,
                                    "the build context is over %d MiB; leave files out with a .dockerignore",
                                    MAX_CONTEXT_MB));
        return false;
    }
    g_byte_array_append(change->context, (const uint8_t *)bytes, (guint)length);
    g_checksum_update(change->digest, (const uint8_t *)bytes, (gssize)length);
    return true;
}

static void read_context(Change *change)
{
    const EnvironmentPlan *plan = &change->plan;
    g_autofree char *args = plan->args ? json_print(plan->args) : NULL;
    g_autofree char *url = environment_plan_url(plan, "/build-context", plan->context);
    const char *inputs[] = {plan->dockerfile, args ?: "", plan->target ?: ""};

    builds++;
    change->hold = sandbox_hold(change->sandbox, HOLD_COMMAND);
    change->context = g_byte_array_new();
    change->digest = g_checksum_new(G_CHECKSUM_SHA256);
    for (size_t i = 0; i < G_N_ELEMENTS(inputs); i++)
        g_checksum_update(change->digest, (const uint8_t *)inputs[i], (gssize)strlen(inputs[i]) + 1);
    change->pending =
        guest_request(change->sandbox,
                      &(HttpRequest){.url = url, .timeout_s = CONTEXT_TIMEOUT_S, .on_data = on_context_bytes},
                      on_context_read, change);
}

static void begin(Change *change)
{
    const cJSON *environment = change->plan.environment;
    const cJSON *ignored = NULL;
    ImageSpec named = {.name = json_string(environment, "image"), .may_pull = true, .on_log = say};

    change->was_failed = change->status == STATUS_FAILED || change->sandbox->image_lost;
    change->status = STATUS_BUILDING;
    change->log_start = 0;
    g_string_truncate(change->log, 0);
    cJSON_ArrayForEach (ignored, json_item(environment, "ignored")) {
        g_autofree char *line = g_strdup_printf("Ignoring '%s': %s\n", json_string(ignored, "key"),
                                                json_string(ignored, "reason"));

        say(change, line);
    }
    if (change->plan.dockerfile)
        read_context(change);
    else if (named.name && !json_item(environment, "dockerfile") && runtime->image_ensure)
        change->pending = runtime->image_ensure(&named, on_image, change);
    else
        on_image(change, NULL, NULL);
}

static void on_planned(void *data, const GError *error)
{
    Change *change = data;
    g_autoptr(GError) busy = NULL;

    change->pending = NULL;
    if (!error && change->plan.dockerfile && builds >= MAX_BUILDS)
        error = busy = error_new(ERROR_RATE_LIMITED, "%d builds are under way; try again later", builds);
    if (error)
        release(change);
    else
        begin(change);
    waiters_finish(&change->caller, error);
}

static bool check_changeable(const Sandbox *sandbox, const Change *change, GError **error)
{
    if (sandbox->record.is_release)
        return FAIL(error, ERROR_CONFLICT,
                    "a release has the environment of the sandbox that it was published from");
    if (sandbox->record.state == SANDBOX_CREATING)
        return FAIL(error, ERROR_CONFLICT, "the sandbox is still being created");
    if (sandbox->holds[HOLD_TASK])
        return FAIL(error, ERROR_TASK_IN_PROGRESS,
                    "a task is running in the sandbox; cancel it or wait for it");
    return !change || !change->pending ||
           FAIL(error, ERROR_CONFLICT,
                "the sandbox's environment is being changed; follow its log to the end");
}

static Change *change_new(Sandbox *sandbox)
{
    Change *change = g_new(Change, 1);

    *change = (Change){.sandbox = sandbox, .log = g_string_new(NULL)};
    g_hash_table_insert(changes, sandbox, change);
    return change;
}

Call *environment_change(Sandbox *sandbox, const cJSON *fields, DoneFn *done, void *data)
{
    Change *change = g_hash_table_lookup(changes, sandbox);
    GError *error = NULL;

    if (!check_changeable(sandbox, change, &error))
        return call_later(error, done, data);
    change = change ?: change_new(sandbox);
    change->pending = environment_plan(sandbox, fields, &change->plan, on_planned, change);
    return waiters_add(&change->caller, done, data);
}

cJSON *environment_describe(const Sandbox *sandbox)
{
    static const char *const NAMES[] = {"ready", "failed", "building", "setting_up"};
    const Change *change = g_hash_table_lookup(changes, sandbox);
    Status status = change ? change->status : STATUS_READY;
    const cJSON *environment =
        status >= STATUS_BUILDING ? change->plan.environment : sandbox->record.environment;
    const char *failure = status == STATUS_FAILED ? change->failure : NULL;
    cJSON *json = cJSON_CreateObject();

    if (status == STATUS_READY && sandbox->image_lost)
        failure = "the image that was built is no longer on this host, so the sandbox runs the default one; "
                  "build it again";
    json_add_string(json, "status", NAMES[failure ? STATUS_FAILED : status]);
    json_add_string(json, "error", failure);
    json_add_string(json, "profile", json_bool(environment, "root") ? "root" : "locked");
    json_add_bool(json, "nix", json_bool(environment, "nix"));
    if (!json_item(environment, "dockerfile"))
        json_add_string(json, "image", json_string(environment, "image") ?: config.image);
    json_add_string(json, "dockerfile", json_string(environment, "dockerfile"));
    json_add_string(json, "devcontainer", json_string(environment, "devcontainer"));
    json_add(json, "ignored", json_copy(json_item(environment, "ignored")) ?: cJSON_CreateArray());
    return json;
}

const char *environment_log(const Sandbox *sandbox, size_t *offset)
{
    const Change *change = g_hash_table_lookup(changes, sandbox);

    if (!change)
        return "";

    size_t from = MIN(MAX(*offset, change->log_start) - change->log_start, change->log->len);
    *offset = change->log_start + change->log->len;
    return change->log->str + from;
}

Call *environment_await_log(const Sandbox *sandbox, DoneFn *done, void *data)
{
    Change *change = g_hash_table_lookup(changes, sandbox);

    return change && change->status >= STATUS_BUILDING ? waiters_add(&change->readers, done, data) : NULL;
}

static void on_sandbox(Sandbox *sandbox, SandboxChange what, const char *reason)
{
    Change *change = sandbox_exists(sandbox) ? NULL : g_hash_table_lookup(changes, sandbox);

    if (!change)
        return;

    g_autoptr(GError) deleted = error_new(ERROR_NOT_FOUND, "the sandbox was deleted");
    g_hash_table_remove(changes, sandbox);
    release(change);
    waiters_finish(&change->caller, deleted);
    waiters_finish(&change->readers, deleted);
    g_string_free(change->log, true);
    g_free(change->failure);
    g_free(change);
}

/* Ends the pulls and builds that a tenant may no longer have. */
static void on_tenant(const char *id)
{
    GHashTableIter all;

    g_hash_table_iter_init(&all, changes);
    for (Change *change; g_hash_table_iter_next(&all, NULL, (void **)&change);) {
        const SandboxRecord *record = &change->sandbox->record;
        GError *error = NULL;

        if (change->status == STATUS_BUILDING && !record->former_environment &&
            str_equal(record->tenant, id) &&
            !(tenant_require_active(id, &error) &&
              environment_check(change->plan.environment, record, &error)))
            fail_soon(change, error);
    }
}

/* Takes up a change that the last process stored but did not apply. */
static void resume(Sandbox *sandbox)
{
    Change *change = change_new(sandbox);

    change->status = STATUS_BUILDING;
    change->plan.environment = json_copy(sandbox->record.environment);
    restart(change);
}

static bool environment_change_start(GError **error)
{
    g_autoptr(GPtrArray) all = sandbox_all();

    changes = g_hash_table_new(NULL, NULL);
    sandbox_observe(on_sandbox);
    tenant_observe(on_tenant);
    for (size_t i = 0; i < all->len; i++) {
        Sandbox *sandbox = all->pdata[i];

        if (sandbox_exists(sandbox) && sandbox->record.former_environment)
            resume(sandbox);
    }
    return true;
}

const Module ENVIRONMENT_CHANGE_MODULE = {.start = environment_change_start};
