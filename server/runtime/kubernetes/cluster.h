/* The Kubernetes runtime's settings, and its calls to the API server. */
#pragma once

#include "lib/http_client.h"
#include "runtime/runtime.h"

typedef struct {
    const RuntimeConfig *config;
    const RuntimeHandler *handler;

    char *url;           /* of the core API in our namespace */
    const char *release; /* the chart's policies select pods by it */
    const char *server_image;
    const char *gateway_ip;
    const char *data_claim; /* the control plane's own volume, and the node that has it mounted */
    const char *own_node;
    const char *storage_class; /* these two are NULL for the cluster's default */
    const char *runtime_class;
    cJSON *pod_fields; /* the operator's, for every pod's spec */
    GStrv resolvers;
    double cpu_request;
    int64_t memory_request_mb;
    int64_t default_disk_mb;
    double start_timeout_s;
    bool clones; /* the storage class can copy a volume by itself */
    bool accept_unenforced;
} Cluster;

extern Cluster cluster;

bool cluster_read_settings(GError **error);

/* The request's `url` follows that of the namespace, as "/pods" does. PATCH is a strategic merge. */
Call *cluster_request(const HttpRequest *request, HttpDoneFn *done, void *data);
/* What went wrong with such a request, or NULL. Both arguments are its callback's. */
GError *cluster_failure(const HttpResponse *response, const GError *error);
