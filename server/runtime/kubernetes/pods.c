#include "runtime/kubernetes/pods.h"

#include "lib/relay_dial.h"
#include "lib/wire.h"
#include "runtime/kubernetes/operation.h"
#include "runtime/kubernetes/watch.h"

#define LOOK_AGAIN_S 1.0
#define KNOCK_TIMEOUT_S 0.2
#define KNOCK_AGAIN_S 0.01
#define REMOVE_TIMEOUT_S 90
#define STRANDED_S 15
#define HELPER_TIMEOUT_S 3600

char *pods_path(const char *name)
{
    return g_strconcat("/pods/", name, NULL);
}

static Call *await_change(Operation *operation)
{
    operation_repeat_step(operation);
    return watch_await(operation->name, LOOK_AGAIN_S, operation_next, operation);
}

static Call *step_delete(Operation *operation, GError **error)
{
    g_autofree char *pod = pods_path(operation->name);
    g_autofree char *path =
        g_strdup_printf("%s?gracePeriodSeconds=%d", pod, (int)json_int(operation->values, "grace_s"));

    return operation_request(operation, "DELETE", path, NULL, MAY_BE_MISSING);
}

static Call *step_await_end(Operation *operation, GError **error)
{
    const Pod *pod = watch_find(operation->name);

    if (!pod || (pod->deleting && (pod->lost || pod->phase > POD_RUNNING)))
        return NULL;
    if (operation_age_s(operation) > REMOVE_TIMEOUT_S)
        return FAIL_NULL(error, ERROR_UNAVAILABLE, "pod %s has not ended after %d seconds", pod->name,
                         REMOVE_TIMEOUT_S);
    return await_change(operation);
}

Call *pods_remove(const char *name, int grace_s, DoneFn *done, void *data)
{
    static Step *const STEPS[] = {step_delete, step_await_end, NULL};
    Operation *operation = operation_start(STEPS, name, done, data);

    json_add_int(operation->values, "grace_s", MAX(grace_s, 1)); /* 0 would force it */
    return &operation->call;
}

static bool is_overdue(const Operation *operation)
{
    return operation_age_s(operation) > cluster.start_timeout_s;
}

static Call *step_remove_old(Operation *operation, GError **error)
{
    const Pod *old = watch_find(operation->name);

    return old && !old->deleting ? pods_remove(operation->name, 1, operation_next, operation) : NULL;
}

/* The name is taken until the old pod is gone, which the watch may not have told us of yet. */
static Call *step_create(Operation *operation, GError **error)
{
    static const int NAME_TAKEN[] = {409, 0};
    const Pod *old = watch_find(operation->name);

    if (operation->status && operation->status < 300) {
        json_add_string(operation->values, "uid",
                        json_string(json_item(operation->reply, "metadata"), "uid"));
        return NULL;
    }
    if (old && old->lost)
        return FAIL_NULL(error, ERROR_SANDBOX_UNAVAILABLE,
                         POD_LOST_REASON "; it can start when that node is back or is marked out of service");
    if (is_overdue(operation))
        return FAIL_NULL(error, ERROR_SANDBOX_UNAVAILABLE, "the earlier pod %s has not gone",
                         operation->name);
    if (old || operation->status) {
        operation->status = 0;
        if (!old || old->deleting)
            return await_change(operation);
        operation_repeat_step(operation);
        return step_remove_old(operation, error);
    }
    operation_repeat_step(operation);
    return operation_request(operation, "POST", "/pods", json_item(operation->values, "manifest"),
                             NAME_TAKEN);
}

static GError *explain_failure(const Operation *operation, const Pod *pod)
{
    const char *message = pod && pod->message ? pod->message : "no reason was given";

    if (!pod || pod->deleting)
        return error_new(ERROR_SANDBOX_UNAVAILABLE, "its pod was deleted while it started");
    if (pod->lost)
        return error_new(ERROR_SANDBOX_UNAVAILABLE, POD_LOST_REASON);
    if (pod->unschedulable && strstr(message, "Insufficient"))
        return error_new(ERROR_CAPACITY, "cluster_full: %s", message);
    if (pod->unschedulable)
        return error_new(ERROR_SANDBOX_UNAVAILABLE, "no node can run its pod: %s", message);
    if (pod->hopeless || pod->phase > POD_RUNNING)
        return error_new(ERROR_SANDBOX_UNAVAILABLE, "its pod failed: %s", message);
    return error_new(ERROR_SANDBOX_UNAVAILABLE, "its pod is not done after %.0f seconds: %s",
                     operation_age_s(operation), message);
}

/* Its volume is where no pod can go, as on a lost node, and no autoscaler will mend that. */
static bool is_stranded(const Pod *pod)
{
    return pod->unschedulable && pod->message && strstr(pod->message, "taint") &&
           strstr(pod->message, "olume") && strstr(pod->message, "node affinity") &&
           !strstr(pod->message, "Insufficient");
}

static bool may_yet_arrive(const Operation *operation, const Pod *pod)
{
    if (!pod)
        return !json_item(operation->values, "seen") && !is_overdue(operation);
    if (is_stranded(pod) && operation_age_s(operation) > STRANDED_S)
        return false;
    if (pod->deleting || pod->lost || pod->hopeless || pod->phase > POD_RUNNING)
        return false;
    return pod->phase == POD_RUNNING && pod->address ? operation_age_s(operation) < HELPER_TIMEOUT_S
                                                     : !is_overdue(operation);
}

static void on_knocked(void *data, const Dialled *result, const GError *error)
{
    Operation *operation = data;
    const cJSON *values = operation->values;

    if (error) {
        /* Less and less often, as the node may be pulling the image. */
        double waited_s = operation_age_s(operation) - json_number(values, "initialized_s");

        operation->pending = watch_await(operation->name, CLAMP(waited_s / 20, KNOCK_AGAIN_S, LOOK_AGAIN_S),
                                         operation_next, operation);
        return;
    }
    relay_socket_free(result->socket);
    json_set(operation->values, "listens", cJSON_CreateTrue());
    operation_next(operation, NULL);
}

/* A kubelet looks at its containers once a second. It tells of the pod's address just before it starts the
 * guest, and of that start only at its next look. */
static Call *knock(Operation *operation, const Pod *pod)
{
    RelayTarget target = {.timeout_s = KNOCK_TIMEOUT_S};

    if (!json_item(operation->values, "initialized_s"))
        json_add_number(operation->values, "initialized_s", operation_age_s(operation));
    address_from_ip(pod->address, GUEST_PORT, &target.address);
    operation_repeat_step(operation);
    return relay_dial(&target, on_knocked, operation);
}

static Call *step_await_goal(Operation *operation, GError **error)
{
    const Pod *found = watch_find(operation->name);
    const Pod *pod = found && str_equal(found->uid, json_string(operation->values, "uid")) ? found : NULL;
    PodPhase goal = (PodPhase)json_int(operation->values, "goal");
    bool is_up = goal == POD_RUNNING && pod_is_up(pod);

    if (is_up ? pod->phase == POD_RUNNING || json_item(operation->values, "listens")
              : goal == POD_SUCCEEDED && pod && pod->phase == POD_SUCCEEDED)
        return NULL;
    if (!may_yet_arrive(operation, pod)) {
        g_propagate_error(error, explain_failure(operation, pod));
        pods_remove(operation->name, 1, NULL, NULL);
        return NULL;
    }
    if (pod)
        json_set(operation->values, "seen", cJSON_CreateTrue());
    return is_up ? knock(operation, pod) : await_change(operation);
}

Call *pods_run(const cJSON *manifest, PodPhase goal, DoneFn *done, void *data)
{
    static Step *const STEPS[] = {step_remove_old, step_create, step_await_goal, NULL};
    Operation *operation =
        operation_start(STEPS, json_string(json_item(manifest, "metadata"), "name"), done, data);

    json_add(operation->values, "manifest", json_copy(manifest));
    json_add_int(operation->values, "goal", goal);
    return &operation->call;
}
