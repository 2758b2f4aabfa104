/* DOCKER_RUNTIME: sandboxes as containers of the Docker engine on this host. */
#include "lib/work.h"
#include "runtime/bundle.h"
#include "runtime/cgroup.h"
#include "runtime/containers.h"
#include "runtime/cpu_watch.h"
#include "runtime/disk_watch.h"
#include "runtime/firewall.h"
#include "runtime/images.h"
#include "runtime/instances.h"
#include "runtime/layer_folders.h"
#include "runtime/session.h"
#include "runtime/traefik.h"
#include "runtime/volumes.h"

typedef struct {
    Call call;
    char *container_id;
    InstanceUsage usage;
    UsageFn *done;
    void *data;
} UsageJob;

static bool docker_open(const RuntimeConfig *config, const RuntimeHandler *handler, GError **error)
{
    docker.config = config;
    docker.handler = handler;
    if (!setup_read_settings(error) || !bundle_install(error) || !traefik_write_files(error) ||
        !volumes_open(error))
        return false;
    if (!volumes_have_hard_limits())
        disk_watch_start();
    cpu_watch_start();
    session_start();
    return true;
}

static const char *egress_address(void)
{
    static char text[INET_ADDRSTRLEN];

    return ip_format(subnet_gateway(docker.subnet), text);
}

static Call *set_egress(const char *id, EgressMode egress, DoneFn *done, void *data)
{
    GError *error = NULL;

    return instance_set_egress(id, egress, &error) ? firewall_wait(done, data)
                                                   : call_later(error, done, data);
}

static char *copy_container_id(const char *id)
{
    const Instance *instance = instance_find(id);

    return instance ? g_strdup(instance->container_id) : NULL;
}

static Call *create_volume(const char *name, const char *source, int64_t disk_mb, DoneFn *done, void *data)
{
    g_autofree char *writer = source ? copy_container_id(source) : NULL;

    return volume_capture(name, source, writer, disk_mb, done, data);
}

static bool page_out_job(void *container_id, GError **error)
{
    return cgroup_page_out(cgroup_root(), container_id, error);
}

static Call *page_out(const char *id, DoneFn *done, void *data)
{
    return work_start(WORK_BULK, page_out_job, copy_container_id(id), g_free, done, data);
}

static bool usage_job(void *data, GError **error)
{
    UsageJob *job = data;

    return cgroup_read_usage(cgroup_root(), job->container_id, &job->usage, error);
}

static void usage_job_free(void *data)
{
    UsageJob *job = data;

    g_free(job->container_id);
    g_free(job);
}

static void usage_cancel(Call *call)
{
    ((UsageJob *)call)->done = NULL;
}

static void on_usage_read(void *data, const GError *error)
{
    const UsageJob *job = data;

    if (job->done)
        job->done(job->data, error ? NULL : &job->usage, error);
}

static Call *usage(const char *id, UsageFn *done, void *data)
{
    UsageJob *job = g_new(UsageJob, 1);

    *job = (UsageJob){
        .call.cancel = usage_cancel, .container_id = copy_container_id(id), .done = done, .data = data};
    work_start(WORK_QUICK, usage_job, job, usage_job_free, on_usage_read, job);
    return &job->call;
}

static bool host_memory(HostMemory *out, GError **error)
{
    return meminfo_read("/proc/meminfo", out, error);
}

const Runtime DOCKER_RUNTIME = {
    .name = "docker",
    .has_host_mounts = true,
    .check_settings = setup_read_settings,
    .open = docker_open,
    .attach = instance_attach,
    .detach = instance_detach,
    .egress_address = egress_address,
    .set_egress = set_egress,
    .start = container_start,
    .pause = container_pause,
    .resume = container_resume,
    .page_out = page_out,
    .stop = container_stop,
    .remove = container_remove,
    .set_limits = container_set_limits,
    .state = container_state,
    .usage = usage,
    .describe = container_describe,
    .host_memory = host_memory,
    .volume_create = create_volume,
    .volume_delete = volume_delete,
    .volume_size = volume_size,
    .volume_export = volume_export,
    .volume_import = volume_import,
    .volume_path = volume_path,
    .route_domains = traefik_route_domains,
    .has_system_folder = true,
    .image_ensure = image_ensure,
    .image_prune = image_prune,
    .layer_install = layer_install,
};
