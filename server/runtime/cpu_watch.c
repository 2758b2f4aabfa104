#include "runtime/cpu_watch.h"

#include "lib/limiter.h"
#include "lib/work.h"
#include "runtime/cgroup.h"
#include "runtime/instances.h"

#define INTERVAL_S 0.25
#define BUSY_CORES 0.5
#define EXEMPT_S 5

typedef struct {
    Id id;
    char *container_id;
    CgroupCpu cpu;
    double at;
} Sample;

static void sample_clear(void *sample)
{
    g_free(((Sample *)sample)->container_id);
}

static bool take_samples(void *job, GError **error)
{
    GArray *samples = job;
    const char *root = cgroup_root();

    for (unsigned i = 0; i < samples->len; i++) {
        Sample *sample = &g_array_index(samples, Sample, i);

        sample->cpu = cgroup_read_cpu(root, sample->container_id);
        sample->at = monotonic_s();
    }
    return true;
}

static void on_sampled(void *job, const GError *error)
{
    const GArray *samples = job;

    cpu_watch_start();
    for (unsigned i = 0; !error && i < samples->len; i++) {
        const Sample *sample = &g_array_index(samples, Sample, i);
        Instance *instance = instance_find(sample->id.text);

        if (!instance)
            continue;

        double used_s = (double)(sample->cpu.usec - instance->cpu.usec) / G_USEC_PER_SEC;
        bool busy = used_s > BUSY_CORES * (sample->at - instance->cpu.sampled_at) &&
                    sample->at > instance->cpu.exempt_until;
        instance->cpu.usec = sample->cpu.usec;
        instance->cpu.sampled_at = sample->at;
        if (busy != sample->cpu.gives_way)
            cgroup_give_way(cgroup_root(), sample->container_id, busy);
    }
}

static void on_round_due(void *data, const GError *error)
{
    g_autoptr(GPtrArray) instances = instances_list();
    g_autoptr(GArray) samples = g_array_new(false, false, sizeof(Sample));

    g_array_set_clear_func(samples, sample_clear);
    for (unsigned i = 0; i < instances->len; i++) {
        const Instance *instance = instances->pdata[i];

        if (instance->running) {
            Sample sample = {.id = instance->id, .container_id = g_strdup(instance->container_id)};

            g_array_append_val(samples, sample);
        }
    }
    if (samples->len)
        work_start(WORK_QUICK, take_samples, g_array_ref(samples), (GDestroyNotify)g_array_unref, on_sampled,
                   samples);
    else
        cpu_watch_start();
}

void cpu_watch_start(void)
{
    call_after(INTERVAL_S, on_round_due, NULL);
}

void cpu_watch_exempt(const char *id)
{
    Instance *instance = instance_find(id);

    if (!instance)
        return;
    instance->cpu.exempt_until = monotonic_s() + EXEMPT_S;
    cgroup_give_way(cgroup_root(), instance->container_id, false);
}
