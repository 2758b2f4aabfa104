#include "runtime/blueprint.h"

#include "lib/wire.h"
#include "runtime/bundle.h"
#include "runtime/cgroup.h"
#include "runtime/setup.h"
#include "runtime/traefik.h"
#include "runtime/volumes.h"

#define HASH_DIGITS 24
#define MAX_PIDS 1024
#define CPU_PERIOD_US 100000
#define MIN_CPU_QUOTA_US 1000
#define OOM_SCORE_ADJUSTMENT 500 /* a host out of memory kills sandboxes first */
#define TMPFS_OPTIONS "rw,exec,nosuid,nodev,mode=1777,size="
#define FIRST_API_WITH_ENDPOINT_MAC 44

/* What package managers need. */
static const char *const ROOT_CAPABILITIES[] = {"AUDIT_WRITE", "CHOWN",  "DAC_OVERRIDE",     "FOWNER",
                                                "FSETID",      "KILL",   "NET_BIND_SERVICE", "SETFCAP",
                                                "SETGID",      "SETUID", "SYS_CHROOT"};

static char *short_hash(const char *text)
{
    char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);

    hash[HASH_DIGITS] = '\0';
    return hash;
}

char *blueprint_name(const char *id)
{
    g_autofree char *subject = g_strconcat(docker.config->installation, "/", id, NULL);
    g_autofree char *hash = short_hash(subject);

    return g_strconcat("sandbox-", hash, NULL);
}

static int64_t memory_bytes(const Limits *limits)
{
    return limits->memory_mb * (int64_t)MIB;
}

/* No swap: the kernel rounds one byte down to that. runc does not tell systemd of a limit of 0, and systemd
 * would lift it at its next reload. */
static int64_t memory_and_swap_bytes(const Limits *limits)
{
    return memory_bytes(limits) + 1;
}

static int64_t cpu_quota_us(const Limits *limits)
{
    return limits->cpus > 0 ? MAX((int64_t)(limits->cpus * CPU_PERIOD_US), MIN_CPU_QUOTA_US) : -1;
}

void blueprint_add_limits(cJSON *resources, const Limits *limits)
{
    json_add_int(resources, "Memory", memory_bytes(limits));
    json_add_int(resources, "MemorySwap", memory_and_swap_bytes(limits));
    json_add_int(resources, "CpuPeriod", CPU_PERIOD_US);
    json_add_int(resources, "CpuQuota", cpu_quota_us(limits));
}

cJSON *blueprint_oci_limits(const Limits *limits)
{
    cJSON *resources = cJSON_CreateObject();
    cJSON *memory = cJSON_AddObjectToObject(resources, "memory");
    cJSON *cpu = cJSON_AddObjectToObject(resources, "cpu");

    json_add_int(memory, "limit", memory_bytes(limits));
    json_add_int(memory, "swap", memory_and_swap_bytes(limits));
    json_add_int(cpu, "period", CPU_PERIOD_US);
    json_add_int(cpu, "quota", cpu_quota_us(limits));
    return resources;
}

bool blueprint_has_limits(const cJSON *resources, const Limits *limits)
{
    return json_int(resources, "Memory") == memory_bytes(limits) &&
           json_int(resources, "CpuQuota") == cpu_quota_us(limits);
}

static void add_list_of_one(cJSON *parent, const char *key, const char *value)
{
    json_add(parent, key, cJSON_CreateStringArray(&value, 1));
}

void blueprint_add_bind(cJSON *mounts, const char *source, const char *target, bool read_only)
{
    cJSON *mount = cJSON_CreateObject();

    json_add_string(mount, "Type", "bind");
    json_add_string(mount, "Source", source);
    json_add_string(mount, "Target", target);
    json_add_bool(mount, "ReadOnly", read_only);
    json_add(mounts, NULL, mount);
}

static void add_filesystems(cJSON *host, const InstanceSpec *spec)
{
    g_autofree char *home = volume_path(spec->id);
    g_autofree char *data = spec->data_volume ? volume_path(spec->data_volume) : NULL;
    g_autofree char *guest = bundle_path(NULL);
    g_autofree char *profile = bundle_path(BUNDLE_PROFILE);
    g_autofree char *resolvers = bundle_path(BUNDLE_RESOLVERS);
    cJSON *mounts = cJSON_AddArrayToObject(host, "Mounts");
    cJSON *tmpfs = cJSON_AddObjectToObject(host, "Tmpfs");

    json_add_bool(host, "ReadonlyRootfs", true);
    blueprint_add_bind(mounts, home, SANDBOX_HOME, false);
    if (data)
        blueprint_add_bind(mounts, data, DATA_MOUNT, false);
    blueprint_add_bind(mounts, guest, GUEST_MOUNT, true);
    /* Past Docker's resolver, which gVisor cannot reach, which ends with the engine, and which lets a
     * refused look-up time out. */
    blueprint_add_bind(mounts, resolvers, "/etc/resolv.conf", true);
    blueprint_add_bind(mounts, profile, "/etc/profile.d/sandboxd.sh", true);
    json_add_string(tmpfs, "/run", spec->root_key ? "rw,nosuid,nodev,mode=755,size=64m" : NULL);
    json_add_string(tmpfs, "/tmp", TMPFS_OPTIONS "512m");
    json_add_string(tmpfs, "/var/tmp", TMPFS_OPTIONS "128m");
}

static void add_ulimit(cJSON *ulimits, const char *name, int64_t value)
{
    cJSON *ulimit = cJSON_CreateObject();

    json_add_string(ulimit, "Name", name);
    json_add_int(ulimit, "Soft", value);
    json_add_int(ulimit, "Hard", value);
    json_add(ulimits, NULL, ulimit);
}

static void add_confinement(cJSON *host, const InstanceSpec *spec)
{
    cJSON *ulimits = cJSON_AddArrayToObject(host, "Ulimits");
    cJSON *log = cJSON_AddObjectToObject(host, "LogConfig");
    cJSON *log_options = cJSON_AddObjectToObject(log, "Config");

    add_list_of_one(host, "CapDrop", "ALL");
    if (spec->root_key)
        json_add(host, "CapAdd", cJSON_CreateStringArray(ROOT_CAPABILITIES, G_N_ELEMENTS(ROOT_CAPABILITIES)));
    /* An SELinux label would shut the sandbox out of its own home and the guest. */
    json_add(host, "SecurityOpt",
             cJSON_CreateStringArray((const char *[]){"no-new-privileges:true", "label=disable"}, 2));
    json_add_string(host, "Runtime", spec->oci_runtime ?: docker.oci_runtime);
    json_add_string(host, "UsernsMode", docker.host_userns ? "host" : NULL);
    json_add_string(host, "IpcMode", "private");
    json_add_bool(host, "Init", false);
    /* After a reboot the engine would start it before the firewall is there. */
    json_add_string(cJSON_AddObjectToObject(host, "RestartPolicy"), "Name", "no");
    json_add_int(host, "PidsLimit", MAX_PIDS);
    json_add_int(host, "CpuShares", CPU_SHARES);
    json_add_int(host, "OomScoreAdj", OOM_SCORE_ADJUSTMENT);
    add_ulimit(ulimits, "nofile", docker.max_open_files);
    add_ulimit(ulimits, "core", 0);
    if (docker.is_podman) /* whose default may be more than the host allows */
        add_ulimit(ulimits, "nproc", docker.max_user_processes);
    json_add_string(log, "Type", "json-file");
    json_add_string(log_options, "max-size", "1m");
    json_add_string(log_options, "max-file", "2");
}

static void add_network(cJSON *body, cJSON *host, uint32_t ip)
{
    cJSON *endpoints =
        cJSON_AddObjectToObject(cJSON_AddObjectToObject(body, "NetworkingConfig"), "EndpointsConfig");
    cJSON *endpoint = cJSON_AddObjectToObject(endpoints, docker.network);

    json_add_string(host, "NetworkMode", docker.network);
    json_add(
        host, "Dns",
        cJSON_CreateStringArray((const char *const *)docker.resolvers, (int)g_strv_length(docker.resolvers)));
    add_list_of_one(host, "DnsSearch", "."); /* not the host's */
    json_add_string(cJSON_AddObjectToObject(endpoint, "IPAMConfig"), "IPv4Address", IP_TEXT(ip));
    json_add_string(docker.api_minor < FIRST_API_WITH_ENDPOINT_MAC && !docker.is_podman ? body : endpoint,
                    "MacAddress", MAC_TEXT(ip));
}

static void add_process(cJSON *body, const InstanceSpec *spec)
{
    g_autofree char *hostname = g_strconcat("s-", spec->id, NULL);
    g_autofree char *token = g_strconcat(GUEST_TOKEN_VARIABLE "=", spec->guest_token, NULL);
    const char *environment[] = {"HOME=" SANDBOX_HOME, token};

    json_add_string(body, "Image", spec->image);
    json_add_string(body, "Hostname", hostname);
    /* Started as root, the launcher becomes the sandbox's user and keeps the capabilities. */
    json_add_string(body, "User",
                    spec->root_key ? "0:0" : G_STRINGIFY(SANDBOX_UID) ":" G_STRINGIFY(SANDBOX_UID));
    json_add_string(body, "WorkingDir", SANDBOX_HOME);
    json_add_string(body, "StopSignal", "SIGTERM");
    json_add(body, "Env", cJSON_CreateStringArray(environment, G_N_ELEMENTS(environment)));
    add_list_of_one(body, "Entrypoint", GUEST_MOUNT "/" BUNDLE_CURRENT "/" BUNDLE_LAUNCHER);
    add_list_of_one(cJSON_AddObjectToObject(body, "Healthcheck"), "Test", "NONE");
}

/* A runtime with a kernel of its own, such as gVisor, numbers files in its own way. */
static void add_mount_check(cJSON *body, const InstanceSpec *spec)
{
    const char *oci_runtime = spec->oci_runtime ?: docker.oci_runtime;
    const cJSON *mount = NULL;

    if (oci_runtime && !str_equal(oci_runtime, "runc") && !str_equal(oci_runtime, "crun"))
        return;
    add_list_of_one(body, "Cmd", MOUNTS_OPTION);
    cJSON_ArrayForEach (mount, spec->mounts) {
        json_add_string(json_item(body, "Cmd"), NULL, json_string(mount, "path"));
        json_add_string(json_item(body, "Cmd"), NULL, json_string(mount, "inode"));
    }
}

/* Files must belong to the same user on both sides, so the engine's remapping is off. */
static void add_host_mounts(cJSON *body, cJSON *host, const InstanceSpec *spec)
{
    g_autofree char *user = g_strdup_printf("%u:%u", spec->mount_user.uid, spec->mount_user.gid);
    g_autofree char *passwd = bundle_passwd_path(spec->mount_user);
    cJSON *mounts = json_item(host, "Mounts");
    const cJSON *mount = NULL;

    cJSON_ArrayForEach (mount, spec->mounts)
        blueprint_add_bind(mounts, json_string(mount, "path"), json_string(mount, "path"),
                           json_bool(mount, "read_only"));
    blueprint_add_bind(mounts, passwd, "/etc/passwd", true);
    add_mount_check(body, spec);
    json_set(body, "User", cJSON_CreateString(user));
    json_set(host, "UsernsMode", cJSON_CreateString("host"));
}

cJSON *blueprint_new(const InstanceSpec *spec, uint32_t ip)
{
    cJSON *body = cJSON_CreateObject();
    cJSON *host = cJSON_AddObjectToObject(body, "HostConfig");
    cJSON *labels = cJSON_AddObjectToObject(body, "Labels");

    add_process(body, spec);
    add_filesystems(host, spec);
    add_confinement(host, spec);
    add_network(body, host, ip);
    if (spec->mounts)
        add_host_mounts(body, host, spec);
    json_add_string(labels, LABEL_MANAGED, "true");
    json_add_string(labels, LABEL_INSTALLATION, docker.config->installation);
    json_add_string(labels, LABEL_ID, spec->id);
    json_add_string(labels, LABEL_ADDRESS, IP_TEXT(ip));
    traefik_add_labels(labels, spec->id);

    /* A container is tied to the network's id, not its name. */
    g_autofree char *text = json_print(body);
    g_autofree char *subject =
        g_strconcat(text, docker.network_id ?: "", spec->nix_store ? " nix" : "", NULL);
    g_autofree char *hash = short_hash(subject);

    json_add_string(labels, LABEL_CONFIGURATION, hash);
    blueprint_add_limits(host, &spec->limits);
    return body;
}
