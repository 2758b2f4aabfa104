#include "runtime/kubernetes/startup.h"

#include "lib/log.h"
#include "runtime/kubernetes/operation.h"
#include "runtime/kubernetes/pods.h"
#include "runtime/kubernetes/probe.h"
#include "runtime/kubernetes/restored.h"
#include "runtime/kubernetes/watch.h"

#define RETRY_S 5
#define PROBE_AGAIN_S 60

static struct {
    bool current;   /* the table of pods is */
    bool preparing; /* or waiting to try again */
    bool prepared;
} self;

InstanceState startup_state_of(const Pod *pod)
{
    if (!pod)
        return INSTANCE_ABSENT;
    return pod->deleting || pod->lost || pod->phase > POD_RUNNING ? INSTANCE_STOPPED : INSTANCE_RUNNING;
}

static void announce_ready(void)
{
    g_autoptr(GHashTable) states = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GList) pods = watch_all();

    for (const GList *link = pods; link; link = link->next) {
        const Pod *pod = link->data;

        if (pod->sandbox_id)
            g_hash_table_insert(states, pod->sandbox_id, GINT_TO_POINTER(startup_state_of(pod)));
    }
    cluster.handler->on_ready(states);
}

static Call *step_remove_old_helpers(Operation *operation, GError **error)
{
    g_autoptr(GList) pods = watch_all();

    for (const GList *link = pods; link; link = link->next) {
        const Pod *pod = link->data;

        if (!pod->sandbox_id && !pod->deleting)
            pods_remove(pod->name, 1, NULL, NULL);
    }
    return NULL;
}

static Call *step_probe(Operation *operation, GError **error)
{
    if (!cluster.accept_unenforced)
        return probe_policies(operation_next, operation);
    log_warn("NetworkPolicy is not checked: sandboxes may be able to reach each other and the cluster");
    return NULL;
}

static Call *step_move_restored(Operation *operation, GError **error)
{
    return restored_move_all(operation_next, operation);
}

static void prepare(void *data, const GError *unused);

static void on_prepared(void *data, const GError *error)
{
    if (!error) {
        self.prepared = true;
        if (self.current)
            announce_ready();
        return;
    }

    bool unenforced = error_is(error, ERROR_UNSUPPORTED);
    g_autoptr(GError) problem =
        unenforced ? error_new(ERROR_UNAVAILABLE,
                               "%s. No sandbox is started until a network plugin enforces it, or the chart's "
                               "networkPolicy.acceptUnenforced is set",
                               error->message)
                   : error_new(ERROR_UNAVAILABLE, "sandboxd could not check and prepare the cluster: %s",
                               error->message);

    cluster.handler->on_lost(problem);
    call_after(unenforced ? PROBE_AGAIN_S : RETRY_S, prepare, NULL);
}

static void prepare(void *data, const GError *unused)
{
    static Step *const STEPS[] = {step_remove_old_helpers, step_probe, step_move_restored, NULL};

    self.preparing = true;
    operation_start(STEPS, NULL, on_prepared, NULL);
}

static void on_current(void)
{
    self.current = true;
    if (self.prepared)
        announce_ready();
    else if (!self.preparing)
        prepare(NULL, NULL);
}

static void on_lost(const GError *error)
{
    self.current = false;
    cluster.handler->on_lost(error);
}

static void on_pod(const Pod *pod)
{
    if (self.prepared && pod->sandbox_id)
        cluster.handler->on_change(pod->sandbox_id);
}

void startup_begin(void)
{
    static const WatchHandler HANDLER = {.on_current = on_current, .on_lost = on_lost, .on_pod = on_pod};

    watch_start(&HANDLER);
}
