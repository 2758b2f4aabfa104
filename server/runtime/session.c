#include "runtime/session.h"

#include "lib/lines.h"
#include "runtime/engine.h"
#include "runtime/firewall.h"
#include "runtime/instances.h"
#include "runtime/network.h"
#include "runtime/stuck.h"
#include "runtime/volumes.h"

#include <inttypes.h>
#include <malloc.h>
#include <string.h>

#define FIRST_RETRY_S 0.1
#define LONGEST_RETRY_S 2.0
#define STREAM_TIMEOUT_S 20
#define EVENT_FILTER                                                                                         \
    "{\"type\":[\"container\",\"network\"],"                                                                 \
    "\"event\":[\"create\",\"start\",\"pause\",\"unpause\",\"die\",\"destroy\"]}"

static Call *step; /* a setup call, a delay, or a check that the engine still answers */
static Call *stream;
static Lines event_lines = {.max_bytes = MIB};
static int64_t listed_at_us;
static GHashTable *listed_states;
static bool network_created;
static double retry_s = FIRST_RETRY_S;
static char *reported_failure;

static void on_retry_due(void *data, const GError *error);

static void restart(const GError *cause)
{
    g_autoptr(GError) reason =
        error_is(cause, ERROR_UNAVAILABLE)
            ? g_error_copy(cause)
            : error_new(ERROR_UNAVAILABLE, "Docker is not ready for sandboxes: %s", cause->message);

    g_clear_pointer(&step, call_cancel);
    g_clear_pointer(&stream, call_cancel);
    g_clear_pointer(&listed_states, g_hash_table_unref);
    engine_set_away(reason);
    step = call_after(retry_s, on_retry_due, NULL);
    retry_s = MIN(retry_s * 2, LONGEST_RETRY_S);
    if (!str_equal(reported_failure, reason->message)) {
        str_set(&reported_failure, reason->message);
        docker.handler->on_lost(reason);
    }
}

static void restart_because(const char *message)
{
    g_autoptr(GError) cause = error_new(ERROR_UNAVAILABLE, "%s", message);

    restart(cause);
}

/* Ends the step in flight. */
static bool step_succeeded(const GError *error)
{
    step = NULL;
    if (error)
        restart(error);
    return !error;
}

static void on_checked(void *data, const GError *error)
{
    step_succeeded(error);
}

/* A hung engine leaves its event stream open. */
static void on_silence(void)
{
    if (!step)
        step = engine_ping(on_checked, NULL);
}

/* The sandbox's id, if these are the labels of one of this installation's containers. */
static const char *sandbox_of(const cJSON *labels)
{
    const char *id = json_string(labels, LABEL_ID);

    if (!str_equal(json_string(labels, LABEL_INSTALLATION), docker.config->installation))
        return NULL;
    return id && id_parse(id, strlen(id), &(Id){0}) ? id : NULL;
}

static void on_container_event(const char *id, const char *container_id, const char *action)
{
    Instance *instance = instance_find(id);

    if (instance && str_equal(instance->container_id, container_id)) {
        instance->running = str_equal(action, "start") || str_equal(action, "unpause");
        if (str_equal(action, "destroy"))
            instance_forget_container(id);
    }
    docker.handler->on_change(id);
}

static bool on_event_line(void *data, const char *line, size_t length)
{
    g_autoptr(cJSON) event = json_parse_lossy(line, length, NULL);
    const cJSON *actor = json_item(event, "Actor");
    const char *action = json_string(event, "Action");
    const char *id = sandbox_of(json_item(actor, "Attributes"));

    if (id) {
        on_container_event(id, json_string(actor, "ID"), action);
    } else if (str_equal(action, "destroy") && str_equal(json_string(actor, "ID"), docker.network_id)) {
        restart_because("the sandboxes' Docker network was removed");
        return false;
    }
    return true;
}

static bool on_stream_data(void *data, const char *bytes, size_t length)
{
    g_autoptr(GError) error = NULL;

    if (!lines_feed(&event_lines, bytes, length, on_event_line, NULL, &error) && error)
        restart(error);
    return true;
}

static void on_stream_end(void *data, const HttpResponse *response, const GError *error)
{
    stream = NULL;
    restart_because("Docker has stopped sending events");
}

static void on_stream_open(void *data, const HttpResponse *response)
{
    g_autoptr(GHashTable) states = g_steal_pointer(&listed_states);

    g_clear_pointer(&step, call_cancel);
    retry_s = FIRST_RETRY_S;
    g_clear_pointer(&reported_failure, g_free);
    engine_set_present(on_silence);
    docker.handler->on_ready(states);
    firewall_install();
    malloc_trim(0);
}

static void on_stream_overdue(void *data, const GError *error)
{
    step = NULL;
    restart_because("Docker does not send events");
}

static void record_containers(const cJSON *containers)
{
    g_autoptr(GPtrArray) known = instances_list();
    const cJSON *container = NULL;

    for (unsigned i = 0; i < known->len; i++)
        instance_forget_container(((Instance *)known->pdata[i])->id.text);

    listed_states = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    cJSON_ArrayForEach (container, containers) {
        const cJSON *labels = json_item(container, "Labels");
        const char *id = sandbox_of(labels);
        InstanceState state = instance_state_parse(json_string(container, "State"));

        if (!id)
            continue;
        instance_set_container(id, json_string(container, "Id"), json_string(labels, LABEL_ADDRESS))
            ->running = state == INSTANCE_RUNNING;
        g_hash_table_insert(listed_states, g_strdup(id), GINT_TO_POINTER(state));
    }
}

static void on_containers(void *data, const cJSON *containers, const GError *error)
{
    if (!step_succeeded(error))
        return;
    record_containers(containers);

    /* The engine replays what has happened since the list was asked for. */
    g_autofree char *filter = g_uri_escape_string(EVENT_FILTER, NULL, false);
    g_autofree char *path = g_strdup_printf("/events?filters=%s&since=%" PRId64 ".%06" PRId64, filter,
                                            listed_at_us / G_USEC_PER_SEC, listed_at_us % G_USEC_PER_SEC);

    lines_clear(&event_lines);
    step = call_after(STREAM_TIMEOUT_S, on_stream_overdue, NULL);
    stream = engine_stream(path, (HttpRequest){.on_head = on_stream_open, .on_data = on_stream_data},
                           on_stream_end, NULL);
}

static void on_stuck_removed(void *data, const GError *error)
{
    if (!step_succeeded(error))
        return;

    g_autofree char *filter =
        g_strdup_printf("{\"label\":[\"" LABEL_INSTALLATION "=%s\"]}", docker.config->installation);
    g_autofree char *escaped = g_uri_escape_string(filter, NULL, false);

    listed_at_us = g_get_real_time();
    step = engine_call(LANE_SETUP, "GET", NULL, on_containers, NULL, "/containers/json?all=1&filters=%s",
                       escaped);
}

static void on_firewall_checked(void *data, const GError *error)
{
    if (step_succeeded(error))
        step = stuck_remove_all(on_stuck_removed, NULL);
}

static void on_network_created(void *data, const cJSON *reply, const GError *error);

static void on_networks(void *data, const cJSON *networks, const GError *error)
{
    g_autoptr(cJSON) to_create = NULL;
    g_autoptr(GError) refusal = NULL;

    if (!step_succeeded(error))
        return;
    if (!network_adopt(networks, &to_create, &refusal))
        restart(refusal);
    else if (!to_create)
        step = firewall_check(on_firewall_checked, NULL);
    else if (network_created)
        restart_because("Docker does not list the network that it has made");
    else
        step = engine_call(LANE_SETUP, "POST", to_create, on_network_created, NULL, "/networks/create");
}

static void list_networks(bool after_creating)
{
    network_created = after_creating;
    step = engine_call(LANE_SETUP, "GET", NULL, on_networks, NULL, "/networks");
}

static void on_network_created(void *data, const cJSON *reply, const GError *error)
{
    if (step_succeeded(error))
        list_networks(true);
}

static void on_info(void *data, const cJSON *info, const GError *error)
{
    g_autoptr(GError) refusal = NULL;

    if (!step_succeeded(error))
        return;
    if (setup_read_info(info, &refusal) && volumes_restrict(&refusal))
        list_networks(false);
    else
        restart(refusal);
}

static void on_pong(void *data, const GError *error)
{
    if (step_succeeded(error))
        step = engine_call(LANE_SETUP, "GET", NULL, on_info, NULL, "/info");
}

static void on_retry_due(void *data, const GError *error)
{
    session_start();
}

void session_start(void)
{
    step = engine_ping(on_pong, NULL);
}
