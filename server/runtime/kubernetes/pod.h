/* What we keep of a pod, and how it is read from the API's description. */
#pragma once

#include "lib/json.h"

#define POD_LABEL_RELEASE "app.kubernetes.io/instance"
#define POD_LABEL_ROLE "app.kubernetes.io/component"
#define POD_LABEL_INSTALLATION "sandboxd.installation"
#define POD_LABEL_ID "sandboxd.id"
#define POD_LABEL_EGRESS "sandboxd.egress"
#define POD_LABEL_DATA "sandboxd.data"
#define POD_CONTAINER "main"

typedef enum {
    POD_PENDING,
    POD_RUNNING,
    POD_SUCCEEDED,
    POD_FAILED,
} PodPhase;

typedef struct {
    char *name;
    char *uid;
    char *sandbox_id; /* NULL for a helper */
    char *address;
    char *node;
    PodPhase phase;
    bool initialized; /* it had init containers, and they are done: the kubelet is starting the main one */
    bool deleting;
    bool displaced;       /* deleted, evicted or preempted */
    bool lost;            /* its node does not answer, so it may or may not be running */
    bool unschedulable;   /* these two go with a `message` */
    bool hopeless;        /* it waits for something that will not come, such as its image */
    char *message;        /* why it waits or failed, or what it wrote to its termination log */
    int64_t memory_bytes; /* the limits in force */
    int64_t millicores;
    char *resize_refusal;
} Pod;

/* NULL unless it has a name and a uid. */
Pod *pod_parse(const cJSON *json);
void pod_free(Pod *pod);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pod, pod_free)

/* Running or about to, at an address, and neither deleted nor lost. `pod` may be NULL. */
bool pod_is_up(const Pod *pod);

/* A quantity such as "512Mi" or "500m"; 0 for NULL or a suffix that Kubernetes does not have. */
double quantity_parse(const char *text);
