#include "runtime/kubernetes/manifests.h"

#include "lib/wire.h"
#include "pod.json.h"
#include "runtime/bundle.h"
#include "runtime/kubernetes/cluster.h"
#include "runtime/kubernetes/pod.h"

#include <math.h>

#define INSTALLED_GUEST "/usr/local/lib/sandboxd/guest" /* in the server's image */
#define SYSTEM_AUTHORITIES "/etc/ssl/certs/ca-certificates.crt"
#define GUEST_FOLDER GUEST_MOUNT "/" BUNDLE_CURRENT
#define MAX_RESOLVERS 3

/* What every pod of ours starts from: the "restricted" standard, with a read-only root. */
EMBED(pod_json, "server/runtime/kubernetes/pod.json");

/* A sandbox's init container. Unless it is done by the kubelet's next look, the start takes a second more. */
static const char PREPARE[] =
    "cp -R " INSTALLED_GUEST " " GUEST_FOLDER "; cd " GUEST_MOUNT "; "
    "echo \"$AUTHORITY\" | tee " AUTHORITY_FILE " | cat " SYSTEM_AUTHORITIES " - >" AUTHORITY_BUNDLE_FILE "; "
    "for folder in /mnt/*; do folder+=/" VOLUME_FOLDER
    "; [ -d $folder ] || { mkdir $folder; chmod g-s $folder; }; done";

static const char *const EGRESS_LABELS[] = {
    [EGRESS_PUBLIC] = "public", [EGRESS_ALLOWLIST] = "proxied", [EGRESS_NONE] = "proxied"};

static char *object_name(const char *prefix, const char *name)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);

    return g_strconcat(cluster.release, prefix, lower, NULL);
}

char *manifest_pod_name(const char *id)
{
    return object_name("-s-", id);
}

char *manifest_claim_name(const char *volume)
{
    return object_name("-v-", volume);
}

cJSON *manifest_at(cJSON *object, ...)
{
    va_list keys;

    va_start(keys, object);
    for (const char *key; (key = va_arg(keys, const char *));)
        object = json_item(object, key) ?: cJSON_AddObjectToObject(object, key);
    va_end(keys);
    return object;
}

static cJSON *append_named(cJSON *parent, const char *list, const char *name)
{
    cJSON *item = cJSON_CreateObject();

    json_add_string(item, "name", name);
    json_add(json_item(parent, list) ?: cJSON_AddArrayToObject(parent, list), NULL, item);
    return item;
}

static void add_quantity(cJSON *parent, const char *key, int64_t number, const char *unit)
{
    g_autofree char *text = g_strdup_printf("%" G_GINT64_FORMAT "%s", number, unit);

    json_set(parent, key, cJSON_CreateString(text));
}

int64_t manifest_millicores(double cpus)
{
    return llround(cpus * 1000);
}

static void add_metadata(cJSON *object, const char *name, const char *role)
{
    cJSON *labels = manifest_at(object, "metadata", "labels", NULL);

    json_add_string(json_item(object, "metadata"), "name", name);
    json_add_string(labels, POD_LABEL_RELEASE, cluster.release);
    json_add_string(labels, POD_LABEL_ROLE, role);
    json_add_string(labels, POD_LABEL_INSTALLATION, cluster.config->installation);
}

static cJSON *main_container(const cJSON *pod)
{
    return json_item(json_item(pod, "spec"), "containers")->child;
}

static void set_program(cJSON *container, const char *image, const char *script)
{
    json_add_string(container, "image", image);
    json_add(container, "command",
             cJSON_CreateStringArray((const char *[]){"bash", "-euo", "pipefail", "-c", script}, 5));
}

static cJSON *pod_new(const char *name, const char *role)
{
    cJSON *pod = cJSON_Parse(pod_json);
    cJSON *spec = json_item(pod, "spec");
    const cJSON *field = NULL;

    add_metadata(pod, name, role);
    cJSON_ArrayForEach (field, cluster.pod_fields)
        json_add(spec, field->string, json_copy(field));
    json_add_string(spec, "runtimeClassName", cluster.runtime_class);
    /* The cluster's own DNS would tell of its services. */
    json_add(manifest_at(spec, "dnsConfig", NULL), "nameservers",
             cJSON_CreateStringArray((const char *const *)cluster.resolvers,
                                     (int)MIN(g_strv_length(cluster.resolvers), MAX_RESOLVERS)));
    return pod;
}

static cJSON *add_mount(cJSON *container, const char *volume, const char *path, bool read_only)
{
    cJSON *mount = append_named(container, "volumeMounts", volume);

    json_add_string(mount, "mountPath", path);
    json_add_bool(mount, "readOnly", read_only);
    return mount;
}

/* Returns the name that the pod knows it by. */
static const char *add_claim(cJSON *pod, const char *claim)
{
    cJSON *spec = json_item(pod, "spec");
    g_autofree char *name = g_strdup_printf("claim-%d", cJSON_GetArraySize(json_item(spec, "volumes")));
    cJSON *volume = append_named(spec, "volumes", name);

    json_add_string(manifest_at(volume, "persistentVolumeClaim", NULL), "claimName", claim);
    return json_string(volume, "name");
}

void manifest_mount(cJSON *pod, const char *claim, const char *folder, const char *path)
{
    json_add_string(add_mount(main_container(pod), add_claim(pod, claim), path, false), "subPath", folder);
}

static void add_scratch(cJSON *pod, const char *name, const char *path, int64_t size_mb)
{
    cJSON *folder = manifest_at(append_named(json_item(pod, "spec"), "volumes", name), "emptyDir", NULL);

    json_add_string(folder, "medium", "Memory");
    add_quantity(folder, "sizeLimit", size_mb, "Mi");
    add_mount(main_container(pod), name, path, false);
}

static void set_guest(cJSON *container, const char *image, const char *launcher, const char *token)
{
    json_add_string(container, "image", image);
    json_add(container, "command", cJSON_CreateStringArray(&launcher, 1));
    json_add_string(container, "workingDir", SANDBOX_HOME);
    json_add_string(append_named(container, "env", "HOME"), "value", SANDBOX_HOME);
    json_add_string(append_named(container, "env", GUEST_TOKEN_VARIABLE), "value", token);
}

static void set_limits(cJSON *container, const Limits *limits)
{
    cJSON *most = manifest_at(container, "resources", "limits", NULL);
    cJSON *least = manifest_at(container, "resources", "requests", NULL);

    add_quantity(most, "cpu", manifest_millicores(limits->cpus), "m");
    add_quantity(most, "memory", limits->memory_mb, "Mi");
    add_quantity(least, "cpu", manifest_millicores(MIN(cluster.cpu_request, limits->cpus)), "m");
    add_quantity(least, "memory", MIN(cluster.memory_request_mb, limits->memory_mb), "Mi");
}

static void set_egress(cJSON *pod, EgressMode egress)
{
    json_add_string(manifest_at(pod, "metadata", "labels", NULL), POD_LABEL_EGRESS, EGRESS_LABELS[egress]);
}

/* The init container makes the volume's folder; the kubelet would make it as root. */
static void add_own_volume(cJSON *pod, cJSON *init, const char *volume, const char *path)
{
    g_autofree char *claim = manifest_claim_name(volume);
    const char *name = add_claim(pod, claim);
    g_autofree char *whole = g_strconcat("/mnt/", name, NULL);

    add_mount(init, name, whole, false);
    json_add_string(add_mount(main_container(pod), name, path, false), "subPath", VOLUME_FOLDER);
}

/* Two releases of an app use its data at once, and only pods on one node can share a volume. The scheduler
 * lets the first go anywhere, as it matches its own term. */
static void keep_with_sharers(cJSON *pod, const char *volume)
{
    cJSON *affinity = manifest_at(pod, "spec", "affinity", "podAffinity", NULL);
    cJSON *term = cJSON_CreateObject();

    json_add_string(manifest_at(pod, "metadata", "labels", NULL), POD_LABEL_DATA, volume);
    json_add_string(manifest_at(term, "labelSelector", "matchLabels", NULL), POD_LABEL_DATA, volume);
    json_add_string(term, "topologyKey", "kubernetes.io/hostname");
    json_add(cJSON_AddArrayToObject(affinity, "requiredDuringSchedulingIgnoredDuringExecution"), NULL, term);
}

cJSON *manifest_sandbox(const InstanceSpec *instance)
{
    g_autofree char *name = manifest_pod_name(instance->id);
    g_autofree char *id = g_ascii_strdown(instance->id, -1);
    g_autofree char *hostname = g_strconcat("s-", id, NULL);
    cJSON *pod = pod_new(name, "sandbox");
    cJSON *spec = json_item(pod, "spec");
    cJSON *container = main_container(pod);
    cJSON *init = json_copy(container);

    json_set(init, "name", cJSON_CreateString("guest"));
    set_program(init, cluster.server_image, PREPARE);
    json_add_string(append_named(init, "env", "AUTHORITY"), "value", instance->authority);
    json_add(cJSON_AddArrayToObject(spec, "initContainers"), NULL, init);
    manifest_at(append_named(spec, "volumes", "guest"), "emptyDir", NULL);
    add_mount(init, "guest", GUEST_MOUNT, false);
    add_mount(container, "guest", GUEST_MOUNT, true);

    json_add_string(manifest_at(pod, "metadata", "labels", NULL), POD_LABEL_ID, instance->id);
    json_add_string(spec, "hostname", hostname);
    /* The kubelet mounts a file of the node's there, writable by all and under no limit. The sandbox's user
     * cannot enter this folder. */
    json_add_string(container, "terminationMessagePath", "/root/termination-log");
    if (instance->oci_runtime)
        json_set(spec, "runtimeClassName", cJSON_CreateString(instance->oci_runtime));
    set_egress(pod, instance->egress);
    set_guest(container, instance->image, GUEST_FOLDER "/" BUNDLE_LAUNCHER, instance->guest_token);
    set_limits(container, &instance->limits);
    add_own_volume(pod, init, instance->id, SANDBOX_HOME);
    if (instance->data_volume) {
        add_own_volume(pod, init, instance->data_volume, DATA_MOUNT);
        keep_with_sharers(pod, instance->data_volume);
    }
    add_scratch(pod, "tmp", "/tmp", 512);
    add_scratch(pod, "var-tmp", "/var/tmp", 128);
    return pod;
}

cJSON *manifest_probe(const char *name, const char *guest_token, bool as_sandbox)
{
    cJSON *pod = pod_new(name, as_sandbox ? "sandbox" : "probe");

    if (as_sandbox)
        set_egress(pod, EGRESS_PUBLIC);
    set_guest(main_container(pod), cluster.server_image, INSTALLED_GUEST "/" BUNDLE_LAUNCHER, guest_token);
    add_scratch(pod, "home", SANDBOX_HOME, 8);
    return pod;
}

cJSON *manifest_helper(const char *name, const char *script, const char *node)
{
    cJSON *pod = pod_new(name, "helper");

    set_program(main_container(pod), cluster.server_image, script);
    if (!node)
        return pod;

    /* Not nodeName: a volume that waits for its first consumer needs the scheduler. */
    cJSON *term = cJSON_Parse("{\"matchFields\":[{\"key\":\"metadata.name\",\"operator\":\"In\"}]}");
    cJSON *required = manifest_at(pod, "spec", "affinity", "nodeAffinity",
                                  "requiredDuringSchedulingIgnoredDuringExecution", NULL);
    json_add(term->child->child, "values", cJSON_CreateStringArray(&node, 1));
    json_add(cJSON_AddArrayToObject(required, "nodeSelectorTerms"), NULL, term);
    return pod;
}

cJSON *manifest_disk_patch(int64_t disk_mb)
{
    cJSON *patch = cJSON_CreateObject();

    add_quantity(manifest_at(patch, "spec", "resources", "requests", NULL), "storage", disk_mb, "Mi");
    return patch;
}

cJSON *manifest_claim(const char *claim, int64_t disk_mb, const char *source)
{
    cJSON *json = manifest_disk_patch(disk_mb);
    cJSON *spec = json_item(json, "spec");

    json_add_string(json, "apiVersion", "v1");
    json_add_string(json, "kind", "PersistentVolumeClaim");
    add_metadata(json, claim, "volume");
    json_add(spec, "accessModes", cJSON_CreateStringArray((const char *[]){"ReadWriteOnce"}, 1));
    json_add_string(spec, "storageClassName", cluster.storage_class);
    if (source) {
        json_add_string(manifest_at(spec, "dataSource", NULL), "kind", "PersistentVolumeClaim");
        json_add_string(json_item(spec, "dataSource"), "name", source);
    }
    return json;
}

cJSON *manifest_egress_patch(EgressMode egress)
{
    cJSON *patch = cJSON_CreateObject();

    set_egress(patch, egress);
    return patch;
}

cJSON *manifest_limits_patch(const Limits *limits)
{
    cJSON *patch = cJSON_CreateObject();

    set_limits(append_named(manifest_at(patch, "spec", NULL), "containers", POD_CONTAINER), limits);
    return patch;
}
