#include "runtime/disk_watch.h"

#include "lib/work.h"
#include "runtime/instances.h"
#include "runtime/volumes.h"

#define INTERVAL_S 2
#define NOTICEABLE_BYTES ((int64_t)(16 * MIB))
/* Others' deletions can hide growth, so now and then homes are measured regardless. */
#define MAX_QUIET_ROUNDS 150
/* A sandbox that was stopped for its size may write this much more while its owner cleans up. */
#define SLACK_BYTES ((int64_t)(8 * MIB))

typedef struct {
    Id id;
    int64_t excessive_bytes; /* -1 if not measured */
} Home;

/* Only the round in flight touches these. */
static int64_t lowest_used_bytes;
static int quiet_rounds;

static bool measure_homes(void *job, GError **error)
{
    GArray *homes = job;
    int64_t used_bytes = volumes_used_bytes();

    lowest_used_bytes = MIN(lowest_used_bytes, used_bytes);
    if (used_bytes - lowest_used_bytes < NOTICEABLE_BYTES && ++quiet_rounds < MAX_QUIET_ROUNDS)
        return true;
    lowest_used_bytes = used_bytes;
    quiet_rounds = 0;
    for (unsigned i = 0; i < homes->len; i++) {
        Home *home = &g_array_index(homes, Home, i);

        home->excessive_bytes = volume_excessive_bytes(home->id.text);
    }
    return true;
}

static void on_measured(void *job, const GError *error)
{
    const GArray *homes = job;

    disk_watch_start();
    for (unsigned i = 0; i < homes->len; i++) {
        const Home *home = &g_array_index(homes, Home, i);
        Instance *instance = instance_find(home->id.text);

        if (!instance || home->excessive_bytes < 0)
            continue;
        if (!home->excessive_bytes) {
            instance->tolerated_bytes = 0;
        } else if (home->excessive_bytes > instance->tolerated_bytes) {
            instance->tolerated_bytes = home->excessive_bytes + SLACK_BYTES;
            docker.handler->on_disk_exceeded(home->id.text);
        }
    }
}

static void on_round_due(void *data, const GError *error)
{
    g_autoptr(GPtrArray) instances = instances_list();
    g_autoptr(GArray) homes = g_array_new(false, false, sizeof(Home));

    for (unsigned i = 0; i < instances->len; i++) {
        const Instance *instance = instances->pdata[i];
        Home home = {.id = instance->id, .excessive_bytes = -1};

        if (instance->running)
            g_array_append_val(homes, home);
    }
    if (homes->len)
        work_start(WORK_BULK, measure_homes, g_array_ref(homes), (GDestroyNotify)g_array_unref, on_measured,
                   homes);
    else
        disk_watch_start();
}

void disk_watch_start(void)
{
    call_after(INTERVAL_S, on_round_due, NULL);
}
