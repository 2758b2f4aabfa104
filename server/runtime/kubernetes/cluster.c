#include "runtime/kubernetes/cluster.h"

#include "lib/env.h"
#include "runtime/resolvers.h"

#include <string.h>

#define PREFIX "SANDBOXD_KUBERNETES_"
#define ACCOUNT_FOLDER "/var/run/secrets/kubernetes.io/serviceaccount/"
#define DEFAULT_TIMEOUT_S 30

Cluster cluster;

static bool require(const char *name, const char **out, GError **error)
{
    *out = env_string(name, NULL);
    return *out || FAIL(error, ERROR_INVALID,
                        "%s is not set; with SANDBOXD_ENGINE=kubernetes, sandboxd runs in the cluster, from "
                        "its Helm chart",
                        name);
}

static bool locate_server(GError **error)
{
    const char *host = NULL;
    const char *port = NULL;
    const char *namespace = NULL;

    if (!require("KUBERNETES_SERVICE_HOST", &host, error) ||
        !require("KUBERNETES_SERVICE_PORT", &port, error) || !require(PREFIX "NAMESPACE", &namespace, error))
        return false;
    g_free(cluster.url);
    cluster.url = g_strdup_printf(strchr(host, ':') ? "https://[%s]:%s/api/v1/namespaces/%s"
                                                    : "https://%s:%s/api/v1/namespaces/%s",
                                  host, port, namespace);
    return true;
}

static bool read_gateway(GError **error)
{
    Address address;

    return require(PREFIX "GATEWAY_IP", &cluster.gateway_ip, error) &&
           ((address_from_ip(cluster.gateway_ip, 0, &address) && address.any.sa_family == AF_INET) ||
            FAIL(error, ERROR_INVALID,
                 PREFIX "GATEWAY_IP is '%s'; it must be the IPv4 address of the gateways' Service",
                 cluster.gateway_ip));
}

static bool read_pod_fields(GError **error)
{
    static const char *const FIELDS[] = {"nodeSelector",
                                         "tolerations",
                                         "imagePullSecrets",
                                         "priorityClassName",
                                         "topologySpreadConstraints",
                                         NULL};
    const char *text = env_string(PREFIX "POD_FIELDS", "{}");

    cJSON_Delete(cluster.pod_fields);
    cluster.pod_fields = json_parse(text, strlen(text), error);
    if (cluster.pod_fields &&
        (cJSON_IsObject(cluster.pod_fields) || FAIL(error, ERROR_INVALID, "it must be a JSON object")) &&
        json_check_keys(cluster.pod_fields, FIELDS, error))
        return true;
    g_prefix_error(error, PREFIX "POD_FIELDS: ");
    return false;
}

bool cluster_read_settings(GError **error)
{
    cluster.storage_class = env_string(PREFIX "STORAGE_CLASS", NULL);
    cluster.runtime_class = env_string("SANDBOXD_RUNTIME", NULL);
    cluster.cpu_request = 0.05;
    cluster.memory_request_mb = 256;
    cluster.default_disk_mb = 10240;
    cluster.start_timeout_s = 300;
    return locate_server(error) && read_gateway(error) && read_pod_fields(error) &&
           resolvers_read(&cluster.resolvers, error) && require(PREFIX "RELEASE", &cluster.release, error) &&
           require(PREFIX "SERVER_IMAGE", &cluster.server_image, error) &&
           require(PREFIX "DATA_CLAIM", &cluster.data_claim, error) &&
           require(PREFIX "NODE", &cluster.own_node, error) &&
           env_read_number(PREFIX "CPU_REQUEST", 0.001, 256, &cluster.cpu_request, error) &&
           env_read_int(PREFIX "MEMORY_REQUEST_MB", 1, 1 << 20, &cluster.memory_request_mb, error) &&
           env_read_int("SANDBOXD_DEFAULT_DISK_MB", 1, INT32_MAX, &cluster.default_disk_mb, error) &&
           env_read_number(PREFIX "START_SECONDS", 5, 3600, &cluster.start_timeout_s, error) &&
           env_read_bool(PREFIX "CLONES", &cluster.clones, error) &&
           env_read_bool(PREFIX "ACCEPT_UNENFORCED_POLICIES", &cluster.accept_unenforced, error);
}

Call *cluster_request(const HttpRequest *request, HttpDoneFn *done, void *data)
{
    g_autofree char *token = NULL;

    /* The kubelet replaces the token before it expires. The file is in memory, so it is read each time.
     * Without it, the server's 401 tells of the problem. */
    g_file_get_contents(ACCOUNT_FOLDER "token", &token, NULL, NULL);

    g_autofree char *url = g_strconcat(cluster.url, request->url, NULL);
    g_autofree char *authorization =
        g_strconcat("Authorization: Bearer ", token ? g_strstrip(token) : "", NULL);
    HttpRequest full = *request;

    full.url = url;
    full.headers = (const char *[]){authorization, NULL};
    full.json_type = str_equal(request->method, "PATCH") ? "application/strategic-merge-patch+json" : NULL;
    full.ca_file = ACCOUNT_FOLDER "ca.crt";
    full.timeout_s = request->timeout_s ?: DEFAULT_TIMEOUT_S;
    return http_start(&full, done, data);
}

GError *cluster_failure(const HttpResponse *response, const GError *error)
{
    if (error)
        return error_new(ERROR_UNAVAILABLE, "the Kubernetes API does not answer: %s", error->message);
    if (response->status < 400)
        return NULL;

    g_autoptr(cJSON) body = http_json(response);
    const char *message = json_string(body, "message") ?: "no reason given";

    if (response->status == 403 && strstr(message, "exceeded quota"))
        return error_new(ERROR_CAPACITY, "cluster_full: %.400s", message);
    if (response->status == 403 && strstr(message, "RuntimeClass"))
        return error_new(ERROR_SANDBOX_UNAVAILABLE, "the cluster refused its pod: %.400s", message);
    return error_new(response->status == 401 || response->status == 429 || response->status >= 500
                         ? ERROR_UNAVAILABLE
                         : ERROR_INTERNAL,
                     "Kubernetes answered %d: %.400s", response->status, message);
}
