#include "runtime/containers.h"

#include "lib/work.h"
#include "runtime/blueprint.h"
#include "runtime/bundle.h"
#include "runtime/cgroup.h"
#include "runtime/cpu_watch.h"
#include "runtime/engine.h"
#include "runtime/firewall.h"
#include "runtime/instances.h"
#include "runtime/setup.h"
#include "runtime/system_folder.h"
#include "runtime/volumes.h"

#include <string.h>

#define STOP_GRACE_S 3
/* The engine may still be at work on a create or a removal whose caller has gone. */
#define BUSY_DELAY_S 0.1
#define MAX_BUSY_RETRIES 200
#define MAX_FREEZER_RETRIES 3

typedef struct Operation Operation;
typedef void StepFn(Operation *operation);

struct Operation {
    Call call;
    Call *pending;
    Id id;
    char *name;
    Limits limits;
    cJSON *blueprint;
    SystemFolder *system; /* if the instance has one */
    char *image_id;       /* of the container that exists */
    InstanceState state;  /* the one found, or the one aimed at */
    GError *refusal;      /* of a pause or resume, while we look whether it matters */
    StepFn *after_delay;
    int busy_retries;
    union {
        DoneFn *done;
        StateFn *on_state;
        DescribeFn *on_description;
    };
    void *data;
};

static void operation_free(Operation *operation)
{
    g_clear_pointer(&operation->pending, call_cancel);
    g_clear_error(&operation->refusal);
    cJSON_Delete(operation->blueprint);
    system_folder_free(operation->system);
    g_free(operation->image_id);
    g_free(operation->name);
    g_free(operation);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Operation, operation_free)

static void operation_cancel(Call *call)
{
    operation_free((Operation *)call);
}

static Operation *operation_new(const char *id, DoneFn *done, void *data)
{
    Operation *operation = g_new(Operation, 1);

    *operation =
        (Operation){.call.cancel = operation_cancel, .name = blueprint_name(id), .done = done, .data = data};
    g_strlcpy(operation->id.text, id, sizeof operation->id.text);
    return operation;
}

/* Each callback begins with this. */
static Operation *step_ended(void *data)
{
    Operation *operation = data;

    operation->pending = NULL;
    return operation;
}

static void on_finished(void *data, const GError *error)
{
    g_autoptr(Operation) operation = step_ended(data);

    if (operation->done)
        operation->done(operation->data, error);
}

static void on_delay_over(void *data, const GError *error)
{
    Operation *operation = step_ended(data);

    operation->after_delay(operation);
}

static void retry_when_idle(Operation *operation, StepFn *step, const GError *error)
{
    if (++operation->busy_retries > MAX_BUSY_RETRIES) {
        on_finished(operation, error);
        return;
    }
    operation->after_delay = step;
    operation->pending = call_after(BUSY_DELAY_S, on_delay_over, operation);
}

static void post(Operation *operation, EngineLane lane, const char *action, const cJSON *body, EngineFn *next)
{
    operation->pending =
        engine_call(lane, "POST", body, next, operation, "/containers/%s/%s", operation->name, action);
}

static void inspect(Operation *operation, EngineFn *next)
{
    operation->pending =
        engine_call(LANE_QUICK, "GET", NULL, next, operation, "/containers/%s/json", operation->name);
}

static const char *status_of(const cJSON *container)
{
    return json_string(json_item(container, "State"), "Status");
}

static InstanceState state_of(const cJSON *container)
{
    return container ? instance_state_parse(status_of(container)) : INSTANCE_ABSENT;
}

static void update_limits(Operation *operation, EngineFn *next)
{
    g_autoptr(cJSON) resources =
        docker.is_podman ? blueprint_oci_limits(&operation->limits) : cJSON_CreateObject();

    if (!docker.is_podman)
        blueprint_add_limits(resources, &operation->limits);
    cpu_watch_exempt(operation->id.text);
    operation->pending =
        engine_call(LANE_QUICK, "POST", resources, next, operation, "%s/containers/%s/update",
                    docker.is_podman ? "/libpod" : "", operation->name);
}

/* Pausing and resuming. Engines differ in how they refuse a repeat, so after a refusal we look.
 * Docker also refuses while it believes a late event of the pause or resume before, so then we ask again. */

static void post_freezer(Operation *operation);

static void on_refusal_inspected(void *data, const cJSON *container, const GError *error)
{
    Operation *operation = step_ended(data);
    InstanceState found = state_of(container);
    g_autoptr(GError) not_running = error_new(ERROR_CONFLICT, "the sandbox's container is not running");

    if (error && !error_is(error, ERROR_NOT_FOUND))
        on_finished(operation, error);
    else if (found == operation->state)
        on_finished(operation, NULL);
    else if (found >= INSTANCE_PAUSED && operation->busy_retries < MAX_FREEZER_RETRIES)
        retry_when_idle(operation, post_freezer, operation->refusal);
    else
        on_finished(operation, found < INSTANCE_PAUSED ? not_running : operation->refusal);
}

static void on_freezer_reply(void *data, const cJSON *reply, const GError *error)
{
    Operation *operation = step_ended(data);

    if (!error || error_is(error, ERROR_UNAVAILABLE)) {
        on_finished(operation, error);
        return;
    }
    g_clear_error(&operation->refusal);
    operation->refusal = g_error_copy(error);
    inspect(operation, on_refusal_inspected);
}

static void post_freezer(Operation *operation)
{
    post(operation, LANE_QUICK, operation->state == INSTANCE_PAUSED ? "pause" : "unpause", NULL,
         on_freezer_reply);
}

static Call *set_freezer(Operation *operation, InstanceState state)
{
    operation->state = state;
    post_freezer(operation);
    return &operation->call;
}

Call *container_pause(const char *id, DoneFn *done, void *data)
{
    return set_freezer(operation_new(id, done, data), INSTANCE_PAUSED);
}

Call *container_resume(const char *id, DoneFn *done, void *data)
{
    return set_freezer(operation_new(id, done, data), INSTANCE_RUNNING);
}

/* Stopping, and removing, which is also part of a start. */

static void create(Operation *operation);
static void delete_container(Operation *operation);

static void on_deleted(void *data, const cJSON *reply, const GError *error)
{
    Operation *operation = step_ended(data);

    if (error_is(error, ERROR_CONFLICT)) {
        retry_when_idle(operation, delete_container, error);
    } else if (error && !error_is(error, ERROR_NOT_FOUND)) {
        on_finished(operation, error);
    } else {
        instance_forget_container(operation->id.text);
        if (operation->blueprint)
            create(operation);
        else
            on_finished(operation, NULL);
    }
}

static void delete_container(Operation *operation)
{
    operation->pending = engine_call(LANE_STOP, "DELETE", NULL, on_deleted, operation,
                                     "/containers/%s?force=1&v=1", operation->name);
}

Call *container_remove(const char *id, DoneFn *done, void *data)
{
    Operation *operation = operation_new(id, done, data);

    delete_container(operation);
    return &operation->call;
}

static void on_stopped(void *data, const cJSON *reply, const GError *error)
{
    on_finished(data, error_is(error, ERROR_NOT_FOUND) ? NULL : error);
}

static void on_thawed(void *data, const cJSON *reply, const GError *error)
{
    post(data, LANE_STOP, "stop?t=" G_STRINGIFY(STOP_GRACE_S), NULL, on_stopped);
}

Call *container_stop(const char *id, DoneFn *done, void *data)
{
    Operation *operation = operation_new(id, done, data);

    /* Docker thaws a paused container so that it gets the signal; Podman refuses to stop it. */
    if (docker.is_podman)
        post(operation, LANE_QUICK, "unpause", NULL, on_thawed);
    else
        on_thawed(operation, NULL, NULL);
    return &operation->call;
}

/* Starting. A new instance takes two calls, create and start. */

static void on_started(void *data, const cJSON *reply, const GError *error)
{
    /* What is missing here is not the sandbox. */
    g_autoptr(GError) lost =
        error_is(error, ERROR_NOT_FOUND) ? error_new(ERROR_UNAVAILABLE, "%s", error->message) : NULL;

    on_finished(data, lost ? lost : error);
}

static void on_firewall_ready(void *data, const GError *error)
{
    Operation *operation = step_ended(data);

    if (error || operation->state == INSTANCE_RUNNING)
        on_finished(operation, error);
    else if (operation->state == INSTANCE_PAUSED)
        set_freezer(operation, INSTANCE_RUNNING);
    else
        post(operation, LANE_START, "start", NULL, on_started);
}

static void launch(Operation *operation)
{
    operation->pending = firewall_wait(on_firewall_ready, operation);
}

static const char *image_of(const Operation *operation)
{
    return json_string(operation->blueprint, "Image");
}

static void on_image_inspected(void *data, const cJSON *image, const GError *error)
{
    Operation *operation = step_ended(data);

    /* If the name is gone, the container has the only image there is. */
    if (error && !error_is(error, ERROR_NOT_FOUND))
        on_finished(operation, error);
    else if (image && !str_equal(json_string(image, "Id"), operation->image_id))
        delete_container(operation);
    else
        launch(operation);
}

static void on_limits_current(void *data, const cJSON *reply, const GError *error)
{
    Operation *operation = step_ended(data);
    g_autofree char *image = g_uri_escape_string(image_of(operation), "/:@", false);

    if (error)
        on_finished(operation, error);
    else if (operation->state != INSTANCE_STOPPED)
        launch(operation);
    else
        operation->pending =
            engine_call(LANE_QUICK, "GET", NULL, on_image_inspected, operation, "/images/%s/json", image);
}

static bool is_outdated(const Operation *operation, const cJSON *container)
{
    const cJSON *labels = json_item(json_item(container, "Config"), "Labels");
    const cJSON *wanted = json_item(operation->blueprint, "Labels");

    /* Podman changes the limits of a container only until it stops. */
    if (docker.is_podman && !blueprint_has_limits(json_item(container, "HostConfig"), &operation->limits))
        return true;
    /* A system folder is known to be sound only for the container that is made right after it. */
    return operation->system || str_equal(status_of(container), "dead") ||
           str_equal(status_of(container), "removing") ||
           !str_equal(json_string(labels, LABEL_CONFIGURATION), json_string(wanted, LABEL_CONFIGURATION));
}

static void on_existing_inspected(void *data, const cJSON *container, const GError *error)
{
    Operation *operation = step_ended(data);

    if (error_is(error, ERROR_NOT_FOUND)) {
        if (operation->system && !operation->busy_retries++)
            create(operation);
        else
            retry_when_idle(operation, create, error);
        return;
    }
    if (error) {
        on_finished(operation, error);
        return;
    }
    instance_set_container(operation->id.text, json_string(container, "Id"), NULL);
    str_set(&operation->image_id, json_string(container, "Image"));
    operation->state = state_of(container);
    if (operation->state == INSTANCE_STOPPED && is_outdated(operation, container))
        delete_container(operation);
    else if (!blueprint_has_limits(json_item(container, "HostConfig"), &operation->limits))
        update_limits(operation, on_limits_current);
    else
        on_limits_current(operation, NULL, NULL);
}

static void on_system_linked(void *data, const GError *error)
{
    if (error)
        on_finished(data, error);
    else
        launch(step_ended(data));
}

static void on_new_inspected(void *data, const cJSON *container, const GError *error)
{
    Operation *operation = step_ended(data);

    if (error)
        on_started(operation, NULL, error);
    else
        operation->pending = system_folder_link(operation->system, container, on_system_linked, operation);
}

static void on_created(void *data, const cJSON *reply, const GError *error)
{
    Operation *operation = step_ended(data);

    if (error_is(error, ERROR_CONFLICT)) {
        inspect(operation, on_existing_inspected);
    } else if (error_is(error, ERROR_NOT_FOUND) && strcasestr(error->message, "image")) {
        g_autoptr(GError) missing = error_new(
            ERROR_INVALID, "the image '%s' is not on this host; build or pull it first", image_of(operation));

        on_finished(operation, missing);
    } else if (error) {
        on_started(operation, NULL, error);
    } else {
        instance_set_container(operation->id.text, json_string(reply, "Id"), NULL);
        operation->state = INSTANCE_STOPPED;
        if (operation->system)
            inspect(operation, on_new_inspected);
        else
            launch(operation);
    }
}

static void create_from(void *data, const cJSON *blueprint, const GError *error)
{
    Operation *operation = step_ended(data);

    if (error)
        on_started(operation, NULL, error);
    else
        operation->pending = engine_call(LANE_START, "POST", blueprint, on_created, operation,
                                         "/containers/create?name=%s", operation->name);
}

static void create(Operation *operation)
{
    if (operation->system)
        operation->pending =
            system_folder_prepare(operation->system, operation->blueprint, create_from, operation);
    else
        create_from(operation, operation->blueprint, NULL);
}

static void on_home_ready(void *data, const GError *error)
{
    Operation *operation = step_ended(data);
    const Instance *instance = instance_find(operation->id.text);

    if (error)
        on_finished(operation, error);
    else if (operation->system || (instance && instance->container_id))
        inspect(operation, on_existing_inspected);
    else
        create(operation);
}

Call *container_start(const InstanceSpec *spec, DoneFn *done, void *data)
{
    GError *error = NULL;

    if (!instance_set_egress(spec->id, spec->egress, &error) ||
        (spec->mounts && !bundle_write_passwd(spec->mount_user, &error)))
        return call_later(error, done, data);

    Operation *operation = operation_new(spec->id, done, data);
    operation->limits = spec->limits;
    operation->system = system_folder_new(spec);
    operation->blueprint = blueprint_new(spec, instance_find(spec->id)->ip);
    operation->pending =
        spec->mounts
            ? volume_prepare_for(spec->id, spec->limits.disk_mb, spec->mount_user, on_home_ready, operation)
            : volume_prepare(spec->id, spec->limits.disk_mb, on_home_ready, operation);
    return &operation->call;
}

/* Limits. Memory goes first, since only that may be refused: a running sandbox can hold too much. */

static void on_limits_updated(void *data, const cJSON *reply, const GError *error)
{
    Operation *operation = step_ended(data);

    if (error && !error_is(error, ERROR_NOT_FOUND))
        on_finished(operation, error);
    else
        operation->pending =
            volume_limit(operation->id.text, operation->limits.disk_mb, on_finished, operation);
}

static void on_inspected_for_limits(void *data, const cJSON *container, const GError *error)
{
    if (state_of(container) >= INSTANCE_PAUSED)
        update_limits(step_ended(data), on_limits_updated);
    else
        on_limits_updated(data, NULL, error);
}

static void on_memory_checked(void *data, const GError *error)
{
    Operation *operation = step_ended(data);

    if (error)
        on_finished(operation, error);
    else if (docker.is_podman)
        inspect(operation, on_inspected_for_limits);
    else
        update_limits(operation, on_limits_updated);
}

typedef struct {
    char container_id[128];
    int64_t limit_mb;
} MemoryCheck;

static bool check_memory(void *job, GError **error)
{
    const MemoryCheck *check = job;

    return cgroup_check_memory_limit(cgroup_root(), check->container_id, check->limit_mb, error);
}

Call *container_set_limits(const char *id, const Limits *limits, DoneFn *done, void *data)
{
    Operation *operation = operation_new(id, done, data);
    const Instance *instance = instance_find(id);

    operation->limits = *limits;
    if (instance && instance->container_id) {
        MemoryCheck *check = g_new(MemoryCheck, 1);

        check->limit_mb = limits->memory_mb;
        g_strlcpy(check->container_id, instance->container_id, sizeof check->container_id);
        operation->pending =
            work_start(WORK_QUICK, check_memory, check, g_free, on_memory_checked, operation);
    } else {
        on_memory_checked(operation, NULL);
    }
    return &operation->call;
}

/* Reads. */

static void on_state_inspected(void *data, const cJSON *container, const GError *error)
{
    g_autoptr(Operation) operation = step_ended(data);

    if (operation->on_state)
        operation->on_state(operation->data, state_of(container),
                            error_is(error, ERROR_NOT_FOUND) ? NULL : error);
}

Call *container_state(const char *id, StateFn *done, void *data)
{
    Operation *operation = operation_new(id, NULL, data);

    operation->on_state = done;
    inspect(operation, on_state_inspected);
    return &operation->call;
}

static cJSON *pick(const cJSON *object, const char *const *keys)
{
    cJSON *part = cJSON_CreateObject();

    for (; *keys; keys++)
        json_add(part, *keys, json_copy(json_item(object, *keys)));
    return part;
}

static void on_description_inspected(void *data, const cJSON *container, const GError *error)
{
    g_autoptr(Operation) operation = step_ended(data);
    g_autoptr(cJSON) description = NULL;

    if (container) {
        description = pick(container, (const char *[]){"Id", "Name", "Created", "Image", "State", NULL});
        json_add(description, "Config",
                 pick(json_item(container, "Config"), (const char *[]){"Hostname", "Image", "Labels", NULL}));
        json_add(
            description, "NetworkSettings",
            pick(json_item(container, "NetworkSettings"), (const char *[]){"IPAddress", "Networks", NULL}));

        /* With these, a tenant's build could pass for a sandbox. */
        cJSON *labels = json_item(json_item(description, "Config"), "Labels");
        cJSON_DeleteItemFromObjectCaseSensitive(labels, LABEL_ROUTE_KEY);
        cJSON_DeleteItemFromObjectCaseSensitive(labels, LABEL_INSTALLATION);
    }
    if (operation->on_description)
        operation->on_description(operation->data, description,
                                  error_is(error, ERROR_NOT_FOUND) ? NULL : error);
}

Call *container_describe(const char *id, DescribeFn *done, void *data)
{
    Operation *operation = operation_new(id, NULL, data);

    operation->on_description = done;
    inspect(operation, on_description_inspected);
    return &operation->call;
}
