#include "runtime/kubernetes/claims.h"

#include "lib/id.h"
#include "lib/log.h"
#include "runtime/kubernetes/manifests.h"
#include "runtime/kubernetes/operation.h"
#include "runtime/kubernetes/pods.h"
#include "runtime/kubernetes/watch.h"

#include <errno.h>
#include <math.h>

#define CLAIMS "/persistentvolumeclaims"
/* An annotation, from the claim's creation until its files are all there. */
#define INCOMPLETE "sandboxd.incomplete"
#define POLL_S 0.25
#define GONE_TIMEOUT_S 120

/* Sources are mounted writable, as reading a file of mode 000 takes a change of mode; see runtime/unlock.h.
 */
#define COPY_SCRIPT "sandboxd-volume copy /from /to"
/* A provisioner that knows nothing of clones makes an empty volume. */
#define CLONE_SCRIPT "[ -d /to/" VOLUME_FOLDER " ] || { echo the clone is empty; exit 1; }"
#define MEASURE_SCRIPT "sandboxd-volume measure /from /dev/termination-log"

static char *claim_path(const char *volume)
{
    g_autofree char *claim = manifest_claim_name(volume);

    return g_strconcat(CLAIMS "/", claim, NULL);
}

char *claims_display_path(const char *name)
{
    g_autofree char *claim = manifest_claim_name(name);

    return g_strconcat("pvc/", claim, NULL);
}

static int64_t requested_mb(const cJSON *claim)
{
    const cJSON *requests = json_item(json_item(json_item(claim, "spec"), "resources"), "requests");

    return llround(quantity_parse(json_string(requests, "storage")) / MIB);
}

static Call *request_own(Operation *operation, const char *method, const cJSON *body, const int *expected)
{
    g_autofree char *path = claim_path(operation->name);

    return operation_request(operation, method, path, body, expected);
}

static Call *step_get(Operation *operation, GError **error)
{
    return request_own(operation, "GET", NULL, MAY_BE_MISSING);
}

static char *filler_name(const char *volume)
{
    g_autofree char *claim = manifest_claim_name(volume);

    return g_strconcat(claim, "-fill", NULL);
}

/* A claim outlasts its deletion for as long as a pod names it. */
static Call *step_remove_filler(Operation *operation, GError **error)
{
    g_autofree char *name = filler_name(operation->name);

    return watch_find(name) ? pods_remove(name, 1, operation_next, operation) : NULL;
}

static Call *step_delete(Operation *operation, GError **error)
{
    return request_own(operation, "DELETE", NULL, MAY_BE_MISSING);
}

static void report_size(const Operation *operation, const GError *error)
{
    operation->on_size(operation->data, json_int(operation->values, "bytes"), error);
}

static Operation *start_sized(Step *const *steps, const char *name, SizeFn *done, void *data)
{
    Operation *operation = operation_start(steps, name, NULL, data);

    operation->on_size = done;
    operation->report = report_size;
    return operation;
}

Call *claims_delete(const char *name, SizeFn *done, void *data)
{
    static Step *const STEPS[] = {step_delete, step_remove_filler, NULL};

    return &start_sized(STEPS, name, done, data)->call;
}

/* Ends the operation if the volume is there and whole. Else it leaves the name free. */
static Call *step_keep_or_clear(Operation *operation, GError **error)
{
    const cJSON *metadata = json_item(operation->reply, "metadata");
    bool deleting = json_item(metadata, "deletionTimestamp");

    if (operation->status == 404)
        return NULL;
    if (operation->status && !deleting && !json_item(json_item(metadata, "annotations"), INCOMPLETE)) {
        operation->skip_rest = true;
        return NULL;
    }
    if (operation_age_s(operation) > GONE_TIMEOUT_S)
        return FAIL_NULL(error, ERROR_UNAVAILABLE, "an earlier volume named %s is still being deleted",
                         operation->name);
    operation_repeat_step(operation);
    if (!operation->status)
        return step_get(operation, error);
    if (!deleting)
        return step_delete(operation, error);
    operation->status = 0;
    return call_after(POLL_S, operation_next, operation);
}

static Call *step_get_source(Operation *operation, GError **error)
{
    const char *source = json_string(operation->values, "source");
    g_autofree char *path = source ? claim_path(source) : NULL;

    return path ? operation_request(operation, "GET", path, NULL, MAY_BE_MISSING) : NULL;
}

static Call *step_create(Operation *operation, GError **error)
{
    cJSON *values = operation->values;
    const char *source = json_string(values, "source");
    int64_t source_mb = source ? requested_mb(operation->reply) : 0;
    int64_t disk_mb = json_int(values, "disk_mb") ?: source_mb ?: cluster.default_disk_mb;

    if (source && operation->status == 404)
        return FAIL_NULL(error, ERROR_NOT_FOUND, "there is no volume %s", source);

    /* A clone cannot be smaller than its source. */
    bool clones = source && json_bool(values, "may_clone") && disk_mb >= source_mb;
    g_autofree char *name = manifest_claim_name(operation->name);
    g_autofree char *source_claim = clones ? manifest_claim_name(source) : NULL;
    g_autoptr(cJSON) claim = manifest_claim(name, disk_mb, source_claim);

    json_add_bool(values, "clones", clones);
    if (source || json_item(values, "folder"))
        json_add_string(manifest_at(claim, "metadata", "annotations", NULL), INCOMPLETE, "true");
    return operation_request(operation, "POST", CLAIMS, claim, NULL);
}

/* Only pods on one node can share a volume. */
static const char *node_using(const char *volume)
{
    g_autofree char *name = manifest_pod_name(volume);
    const Pod *pod = watch_find(name);

    return pod && pod->phase <= POD_RUNNING ? pod->node : NULL;
}

static cJSON *filler_for(const Operation *operation, const char *name)
{
    const char *source = json_string(operation->values, "source");
    g_autofree char *claim = source ? manifest_claim_name(source) : g_strdup(cluster.data_claim);

    /* A clone may not be made until a pod asks for it, and must be of the source as it is now. */
    if (json_bool(operation->values, "clones"))
        return manifest_helper(name, CLONE_SCRIPT, NULL);

    cJSON *pod = manifest_helper(name, COPY_SCRIPT, source ? node_using(source) : cluster.own_node);
    manifest_mount(pod, claim, json_string(operation->values, "folder"),
                   source ? "/from" : "/from/" VOLUME_FOLDER);
    return pod;
}

static Call *step_fill(Operation *operation, GError **error)
{
    operation->skip_rest = !json_item(operation->values, "source") && !json_item(operation->values, "folder");
    if (operation->skip_rest)
        return NULL;

    g_autofree char *name = filler_name(operation->name);
    g_autofree char *claim = manifest_claim_name(operation->name);
    g_autoptr(cJSON) pod = filler_for(operation, name);

    manifest_mount(pod, claim, NULL, "/to");
    return pods_run(pod, POD_SUCCEEDED, operation_next_anyway, operation);
}

static Call *step_complete_or_delete(Operation *operation, GError **error)
{
    g_autoptr(cJSON) patch = cJSON_Parse("{\"metadata\":{\"annotations\":{\"" INCOMPLETE "\":null}}}");

    return json_item(operation->values, "failure") ? step_delete(operation, error)
                                                   : request_own(operation, "PATCH", patch, NULL);
}

static Operation *start_create(const char *name, int64_t disk_mb, DoneFn *done, void *data);

static Call *step_conclude(Operation *operation, GError **error)
{
    const cJSON *values = operation->values;
    const char *failure = json_string(values, "failure");

    if (!failure)
        return NULL;
    if (!json_bool(values, "clones"))
        return FAIL_NULL(error, strstr(failure, g_strerror(ENOSPC)) ? ERROR_NO_SPACE : ERROR_UNAVAILABLE,
                         "the volume could not be copied: %s", failure);
    log_warn("a volume could not be cloned, so its files are copied", "volume", operation->name, "error",
             failure);

    Operation *again = start_create(operation->name, json_int(values, "disk_mb"), operation_next, operation);
    json_add_string(again->values, "source", json_string(values, "source"));
    return &again->call;
}

static Operation *start_create(const char *name, int64_t disk_mb, DoneFn *done, void *data)
{
    static Step *const STEPS[] = {step_remove_filler, step_keep_or_clear, step_get_source,
                                  step_create,        step_fill,          step_complete_or_delete,
                                  step_remove_filler, step_conclude,      NULL};
    Operation *operation = operation_start(STEPS, name, done, data);

    json_add_int(operation->values, "disk_mb", disk_mb);
    return operation;
}

Call *claims_create(const char *name, const char *source, int64_t disk_mb, DoneFn *done, void *data)
{
    Operation *operation = start_create(name, disk_mb, done, data);

    json_add_string(operation->values, "source", source);
    json_add_bool(operation->values, "may_clone", cluster.clones);
    return &operation->call;
}

Call *claims_import(const char *name, const char *folder, int64_t disk_mb, DoneFn *done, void *data)
{
    Operation *operation = start_create(name, disk_mb, done, data);

    json_add_string(operation->values, "folder", folder);
    return &operation->call;
}

static Call *step_run_measure(Operation *operation, GError **error)
{
    if (operation->status == 404)
        return FAIL_NULL(error, ERROR_NOT_FOUND, "there is no volume %s", operation->name);

    g_autofree char *claim = manifest_claim_name(operation->name);
    g_autofree char *suffix = g_ascii_strdown(id_new().text, -1);
    g_autofree char *name = g_strconcat(cluster.release, "-measure-", suffix, NULL);
    g_autoptr(cJSON) pod = manifest_helper(name, MEASURE_SCRIPT, node_using(operation->name));

    manifest_mount(pod, claim, NULL, "/from");
    json_add_string(operation->values, "pod", name);
    return pods_run(pod, POD_SUCCEEDED, operation_next, operation);
}

static Call *step_read_measure(Operation *operation, GError **error)
{
    const Pod *pod = watch_find(json_string(operation->values, "pod"));

    json_add_int(operation->values, "bytes", g_ascii_strtoll(pod->message ?: "", NULL, 10));
    pods_remove(pod->name, 1, NULL, NULL);
    return NULL;
}

static void drop_callback(Call *call)
{
    ((Operation *)call)->done = NULL;
}

Call *claims_measure(const char *name, bool fresh, SizeFn *done, void *data)
{
    static Step *const STEPS[] = {step_get, step_run_measure, step_read_measure, NULL};
    Operation *operation = start_sized(STEPS, name, done, data);

    operation->call.cancel = drop_callback; /* its pod must be removed all the same */
    return &operation->call;
}

static Call *step_resize(Operation *operation, GError **error)
{
    static const int REFUSALS[] = {403, 422, 0};
    int64_t disk_mb = json_int(operation->values, "disk_mb");
    g_autoptr(cJSON) patch = manifest_disk_patch(disk_mb);

    operation->skip_rest = operation->status == 404 || requested_mb(operation->reply) == disk_mb;
    return operation->skip_rest ? NULL : request_own(operation, "PATCH", patch, REFUSALS);
}

static Call *step_check_resize(Operation *operation, GError **error)
{
    if (operation->status >= 400)
        error_set(error, ERROR_UNSUPPORTED, "the cluster's storage cannot give the home this size: %.300s",
                  json_string(operation->reply, "message") ?: "");
    return NULL;
}

Call *claims_resize(const char *name, int64_t disk_mb, DoneFn *done, void *data)
{
    static Step *const STEPS[] = {step_get, step_resize, step_check_resize, NULL};
    Operation *operation = operation_start(STEPS, name, done, data);

    json_add_int(operation->values, "disk_mb", disk_mb);
    return &operation->call;
}
