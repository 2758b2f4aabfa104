#include "runtime/kubernetes/pod.h"

#include <math.h>

#define MAX_MESSAGE_BYTES 600

double quantity_parse(const char *text)
{
    static const char *const DECIMAL[] = {"n", "u", "m", "", "k", "M", "G", "T", "P", "E", NULL};
    static const char *const BINARY[] = {"Ki", "Mi", "Gi", "Ti", "Pi", "Ei", NULL};
    char *suffix = NULL;
    double number = g_ascii_strtod(text ?: "", &suffix);

    if (str_index(BINARY, suffix) >= 0)
        return number * pow(1024, str_index(BINARY, suffix) + 1);
    return str_index(DECIMAL, suffix) < 0 ? 0 : number * pow(1000, str_index(DECIMAL, suffix) - 3);
}

static const cJSON *condition(const cJSON *status, const char *type, const char *value)
{
    const cJSON *item = NULL;

    cJSON_ArrayForEach (item, json_item(status, "conditions"))
        if (str_equal(json_string(item, "type"), type) && str_equal(json_string(item, "status"), value))
            return item;
    return NULL;
}

static void set_message(Pod *pod, const char *text)
{
    if (str_empty(text))
        return;
    g_free(pod->message);
    pod->message = g_strstrip(g_utf8_make_valid(text, (gssize)strnlen(text, MAX_MESSAGE_BYTES)));
}

static void read_container(Pod *pod, const cJSON *container, bool is_main)
{
    /* A first failed pull is not among them: the kubelet tries again. */
    static const char *const HOPELESS[] = {"ErrImageNeverPull", "ImagePullBackOff", "InvalidImageName",
                                           "CreateContainerConfigError", NULL};
    const cJSON *state = json_item(container, "state");
    const cJSON *waiting = json_item(state, "waiting");
    const cJSON *ended = json_item(state, "terminated");

    set_message(pod, json_string(waiting, "message"));
    pod->hopeless |= str_index(HOPELESS, json_string(waiting, "reason")) >= 0;
    if (ended && (is_main || json_int(ended, "exitCode"))) {
        pod->phase = json_int(ended, "exitCode") ? POD_FAILED : POD_SUCCEEDED;
        set_message(pod, json_string(ended, "message") ?: json_string(ended, "reason"));
    } else if (is_main && json_item(state, "running")) {
        const cJSON *limits = json_item(json_item(container, "resources"), "limits");

        pod->phase = POD_RUNNING;
        pod->memory_bytes = llround(quantity_parse(json_string(limits, "memory")));
        pod->millicores = llround(quantity_parse(json_string(limits, "cpu")) * 1000);
    }
}

static void read_conditions(Pod *pod, const cJSON *status)
{
    const cJSON *unplaced = condition(status, "PodScheduled", "False");
    const cJSON *resize = condition(status, "PodResizePending", "True");

    pod->unschedulable = str_equal(json_string(unplaced, "reason"), "Unschedulable");
    set_message(pod, json_string(unplaced, "message"));
    pod->resize_refusal = g_strdup(json_string(resize, "message"));
    /* A kubelet sets both; the node controller, for a silent kubelet, only the first. */
    pod->lost = pod->phase == POD_RUNNING && condition(status, "Ready", "False") &&
                condition(status, "ContainersReady", "True");
    pod->initialized = json_item(status, "initContainerStatuses") && condition(status, "Initialized", "True");
    pod->displaced = pod->deleting || condition(status, "DisruptionTarget", "True");
}

Pod *pod_parse(const cJSON *json)
{
    const cJSON *metadata = json_item(json, "metadata");
    const cJSON *status = json_item(json, "status");
    const cJSON *container = NULL;

    if (!json_string(metadata, "name") || !json_string(metadata, "uid"))
        return NULL;

    Pod *pod = g_new(Pod, 1);
    *pod = (Pod){.name = g_strdup(json_string(metadata, "name")),
                 .uid = g_strdup(json_string(metadata, "uid")),
                 .sandbox_id = g_strdup(json_string(json_item(metadata, "labels"), POD_LABEL_ID)),
                 .address = g_strdup(json_string(status, "podIP")),
                 .node = g_strdup(json_string(json_item(json, "spec"), "nodeName")),
                 .deleting = json_string(metadata, "deletionTimestamp")};
    cJSON_ArrayForEach (container, json_item(status, "initContainerStatuses"))
        read_container(pod, container, false);
    cJSON_ArrayForEach (container, json_item(status, "containerStatuses"))
        if (str_equal(json_string(container, "name"), POD_CONTAINER))
            read_container(pod, container, true);
    if (str_equal(json_string(status, "phase"), "Failed")) {
        pod->phase = POD_FAILED;
        set_message(pod, json_string(status, "message"));
    }
    read_conditions(pod, status);
    return pod;
}

void pod_free(Pod *pod)
{
    g_free(pod->name);
    g_free(pod->uid);
    g_free(pod->sandbox_id);
    g_free(pod->address);
    g_free(pod->node);
    g_free(pod->message);
    g_free(pod->resize_refusal);
    g_free(pod);
}

bool pod_is_up(const Pod *pod)
{
    return pod && pod->address && !pod->deleting && !pod->lost &&
           (pod->phase == POD_RUNNING || (pod->phase == POD_PENDING && pod->initialized && !pod->hopeless));
}
