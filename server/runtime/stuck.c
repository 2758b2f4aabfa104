#include "runtime/stuck.h"

#include "lib/log.h"
#include "runtime/cgroup.h"
#include "runtime/engine.h"
#include "runtime/setup.h"
#include "runtime/volumes.h"

typedef struct {
    Call call;
    Call *pending;
    GQueue suspects; /* container ids; the first is being looked at */
    DoneFn *done;
    void *data;
} Sweep;

static void sweep_free(Call *call)
{
    Sweep *sweep = (Sweep *)call;

    g_clear_pointer(&sweep->pending, call_cancel);
    g_queue_clear_full(&sweep->suspects, g_free);
    g_free(sweep);
}

static bool is_frozen_by_engine(const char *container_id)
{
    return cgroup_is_frozen(cgroup_root(), container_id) && !volumes_keep_frozen(container_id);
}

static void look_at_next(Sweep *sweep);

static void on_settled(void *data, const cJSON *reply, const GError *error)
{
    Sweep *sweep = data;

    g_free(g_queue_pop_head(&sweep->suspects));
    look_at_next(sweep);
}

/* Unlike the list, this waits for a pause that is under way. */
static void on_inspected(void *data, const cJSON *container, const GError *error)
{
    Sweep *sweep = data;
    const char *id = g_queue_peek_head(&sweep->suspects);

    if (!str_equal(json_string(json_item(container, "State"), "Status"), "running") ||
        !is_frozen_by_engine(id)) {
        on_settled(sweep, NULL, NULL);
        return;
    }
    log_warn("removing a container that the engine left frozen", "container", id);
    cgroup_thaw(cgroup_root(), id);
    sweep->pending =
        engine_call(LANE_SETUP, "DELETE", NULL, on_settled, sweep, "/containers/%s?force=1&v=1", id);
}

static void look_at_next(Sweep *sweep)
{
    const char *id = g_queue_peek_head(&sweep->suspects);

    sweep->pending =
        id ? engine_call(LANE_SETUP, "GET", NULL, on_inspected, sweep, "/containers/%s/json", id) : NULL;
    if (id)
        return;
    sweep->done(sweep->data, NULL);
    sweep_free(&sweep->call);
}

static void on_listed(void *data, const cJSON *containers, const GError *error)
{
    Sweep *sweep = data;
    const cJSON *container = NULL;

    cJSON_ArrayForEach (container, containers)
        if (is_frozen_by_engine(json_string(container, "Id")))
            g_queue_push_tail(&sweep->suspects, g_strdup(json_string(container, "Id")));
    look_at_next(sweep);
}

Call *stuck_remove_all(DoneFn *done, void *data)
{
    g_autofree char *filter = g_strdup_printf(
        "{\"status\":[\"running\"],\"label\":[\"" LABEL_INSTALLATION "=%s\"]}", docker.config->installation);
    g_autofree char *escaped = g_uri_escape_string(filter, NULL, false);
    Sweep *sweep = g_new(Sweep, 1);

    *sweep = (Sweep){.call.cancel = sweep_free, .done = done, .data = data};
    sweep->pending =
        engine_call(LANE_SETUP, "GET", NULL, on_listed, sweep, "/containers/json?filters=%s", escaped);
    return &sweep->call;
}
