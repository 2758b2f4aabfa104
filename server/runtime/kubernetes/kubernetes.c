/* KUBERNETES_RUNTIME: sandboxes as pods in the namespace that the control plane runs in. */
#include "runtime/kubernetes/claims.h"
#include "runtime/kubernetes/manifests.h"
#include "runtime/kubernetes/operation.h"
#include "runtime/kubernetes/pods.h"
#include "runtime/kubernetes/startup.h"
#include "runtime/kubernetes/watch.h"

#define STOP_GRACE_S 3
#define RESIZE_TIMEOUT_S 60

static bool kubernetes_open(const RuntimeConfig *config, const RuntimeHandler *handler, GError **error)
{
    cluster.config = config;
    cluster.handler = handler;
    startup_begin();
    return true;
}

static void add_capabilities(cJSON *capabilities)
{
    json_set(capabilities, "network_isolation", cJSON_CreateBool(!cluster.accept_unenforced));
}

static const Pod *pod_of(const char *id)
{
    g_autofree char *name = manifest_pod_name(id);

    return watch_find(name);
}

static Call *request_pod(Operation *operation, const char *method, const char *part, const cJSON *body,
                         const int *expected)
{
    g_autofree char *name = manifest_pod_name(operation->name);
    g_autofree char *pod = pods_path(name);
    g_autofree char *path = g_strconcat(pod, part, NULL);

    return operation_request(operation, method, path, body, expected);
}

static const char *address(const char *id)
{
    const Pod *pod = pod_of(id);

    return pod_is_up(pod) ? pod->address : NULL;
}

static const char *egress_address(void)
{
    return cluster.gateway_ip;
}

static Call *step_relabel(Operation *operation, GError **error)
{
    return request_pod(operation, "PATCH", "", json_item(operation->values, "patch"), MAY_BE_MISSING);
}

static Call *set_egress(const char *id, EgressMode egress, DoneFn *done, void *data)
{
    static Step *const STEPS[] = {step_relabel, NULL};
    Operation *operation = operation_start(STEPS, id, done, data);

    json_add(operation->values, "patch", manifest_egress_patch(egress));
    return &operation->call;
}

static Call *start(const InstanceSpec *spec, DoneFn *done, void *data)
{
    g_autoptr(cJSON) manifest = manifest_sandbox(spec);

    return pods_run(manifest, POD_RUNNING, done, data);
}

static Call *stop(const char *id, DoneFn *done, void *data)
{
    g_autofree char *name = manifest_pod_name(id);

    return pods_remove(name, STOP_GRACE_S, done, data);
}

static Call *remove_instance(const char *id, DoneFn *done, void *data)
{
    g_autofree char *name = manifest_pod_name(id);

    return pods_remove(name, 1, done, data);
}

static Call *step_resize_home(Operation *operation, GError **error)
{
    return claims_resize(operation->name, json_int(operation->values, "disk_mb"), operation_next, operation);
}

static bool needs_resize(const Operation *operation)
{
    const Pod *pod = pod_of(operation->name);

    return pod_is_up(pod) && (pod->memory_bytes != json_int(operation->values, "memory_bytes") ||
                              pod->millicores != json_int(operation->values, "millicores"));
}

static Call *step_resize_pod(Operation *operation, GError **error)
{
    static const int REFUSALS[] = {404, 422, 0};

    /* Even if the limits in force are these, since an earlier change may still be waiting. */
    operation->skip_rest = !pod_is_up(pod_of(operation->name));
    return operation->skip_rest
               ? NULL
               : request_pod(operation, "PATCH", "/resize", json_item(operation->values, "patch"), REFUSALS);
}

static Call *step_await_resize(Operation *operation, GError **error)
{
    const Pod *pod = pod_of(operation->name);

    if (!needs_resize(operation))
        return NULL;
    if (operation->status >= 400)
        return FAIL_NULL(
            error, ERROR_UNSUPPORTED,
            "the cluster cannot change a running pod's limits so; stop the sandbox first: %.300s",
            json_string(operation->reply, "message") ?: "");
    if (operation_age_s(operation) > RESIZE_TIMEOUT_S)
        return FAIL_NULL(error, ERROR_CONFLICT,
                         "its node has not applied the limits; stop the sandbox first: %.300s",
                         pod->resize_refusal ?: "it may be using more than that");
    operation_repeat_step(operation);
    return watch_await(pod->name, 1, operation_next, operation);
}

static Call *set_limits(const char *id, const Limits *limits, DoneFn *done, void *data)
{
    static Step *const STEPS[] = {step_resize_home, step_resize_pod, step_await_resize, NULL};
    Operation *operation = operation_start(STEPS, id, done, data);

    json_add(operation->values, "patch", manifest_limits_patch(limits));
    json_add_int(operation->values, "disk_mb", limits->disk_mb);
    json_add_int(operation->values, "memory_bytes", limits->memory_mb * (int64_t)MIB);
    json_add_int(operation->values, "millicores", manifest_millicores(limits->cpus));
    return &operation->call;
}

static void report_state(const Operation *operation, const GError *error)
{
    operation->on_state(operation->data, startup_state_of(pod_of(operation->name)), error);
}

static Call *state(const char *id, StateFn *done, void *data)
{
    static Step *const NO_STEPS[] = {NULL};
    Operation *operation = operation_start(NO_STEPS, id, NULL, data);

    operation->on_state = done;
    operation->report = report_state;
    return &operation->call;
}

static InstanceEnd explain_end(const char *id)
{
    const Pod *pod = pod_of(id);

    if (pod && pod->lost)
        return (InstanceEnd){.reason = POD_LOST_REASON};
    if (!pod || pod->displaced)
        return (InstanceEnd){.reason = "its pod was deleted or evicted", .displaced = true};
    return (InstanceEnd){0};
}

/* `Id` and `State` are where scripts for one host look. */
static void report_description(const Operation *operation, const GError *error)
{
    const Pod *pod = pod_of(operation->name);
    g_autoptr(cJSON) json = pod ? cJSON_CreateObject() : NULL;

    if (pod) {
        json_add_string(json, "Id", pod->uid);
        json_add_string(json, "Name", pod->name);
        json_add_string(json, "Node", pod->node);
        json_add_bool(manifest_at(json, "State", NULL), "Running", pod_is_up(pod));
        json_add_string(json_item(json, "State"), "Status",
                        pod_is_up(pod)              ? "running"
                        : pod->phase == POD_PENDING ? "created"
                                                    : "exited");
    }
    operation->on_description(operation->data, json, error);
}

static Call *describe(const char *id, DescribeFn *done, void *data)
{
    static Step *const NO_STEPS[] = {NULL};
    Operation *operation = operation_start(NO_STEPS, id, NULL, data);

    operation->on_description = done;
    operation->report = report_description;
    return &operation->call;
}

/* The chart's Ingress has a rule for any host. */
static bool route_domains(const char *const *names, GError **error)
{
    return true;
}

const Runtime KUBERNETES_RUNTIME = {
    .name = "kubernetes",
    .slow_copies = true,
    .stiff_limits = true,
    .check_settings = cluster_read_settings,
    .open = kubernetes_open,
    .add_capabilities = add_capabilities,
    .address = address,
    .egress_address = egress_address,
    .set_egress = set_egress,
    .start = start,
    .stop = stop,
    .remove = remove_instance,
    .set_limits = set_limits,
    .state = state,
    .explain_end = explain_end,
    .describe = describe,
    .volume_create = claims_create,
    .volume_delete = claims_delete,
    .volume_size = claims_measure,
    .volume_path = claims_display_path,
    .route_domains = route_domains,
};
