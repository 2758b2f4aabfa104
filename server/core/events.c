#include "core/events.h"

#include "core/sandbox.h"

#define EVENTS_KEPT_PER_TENANT 50000
/* It may come from a guest, and no quota covers the feed. */
#define MAX_MESSAGE_BYTES (4 * KIB)

static GSList *observers;

static void to_api_form(cJSON *event)
{
    int64_t created_at = json_int(event, "created_at");

    json_set(event, "created_at", NULL);
    json_add_time(event, "created_at", created_at);
}

void events_emit(const Event *event)
{
    if (!event->tenant)
        return;

    const Sandbox *sandbox = sandbox_lookup(event->sandbox_id);
    const char *message = event->message ?: event->type;
    g_autoptr(cJSON) json = cJSON_CreateObject();
    g_autoptr(GError) error = NULL;

    json_add_string(json, "id", id_new().text);
    json_add_string(json, "type", event->type);
    json_add_string(json, "severity", event->severity ? event->severity : "info");
    json_add_text(json, "message", message, strnlen(message, MAX_MESSAGE_BYTES));
    json_add_string(json, "app_id", sandbox && !event->app_id ? sandbox->record.app_id : event->app_id);
    json_add_string(json, "sandbox_id", event->sandbox_id);
    json_add_string(json, "task_id", event->task_id);
    json_add_string(json, "snapshot_id", event->snapshot_id);
    json_add(json, "payload", json_copy(event->payload));
    json_add_int(json, "created_at", now_ms());

    int64_t number = store_add_event(event->tenant, json, EVENTS_KEPT_PER_TENANT, &error);
    if (!number) {
        log_error("event not stored", "type", event->type, "error", error->message);
        return;
    }
    json_add_int(json, "number", number);
    to_api_form(json);
    for (GSList *observer = observers; observer; observer = observer->next)
        ((EventFn *)observer->data)(event->tenant, json);
}

void events_observe(EventFn *observer)
{
    observers = g_slist_append(observers, observer);
}

static cJSON *all_to_api_form(cJSON *events)
{
    cJSON *event = NULL;

    cJSON_ArrayForEach (event, events)
        to_api_form(event);
    return events;
}

cJSON *events_after(const char *tenant, int64_t number, int limit, GError **error)
{
    return all_to_api_form(store_events_after(tenant, number, limit, error));
}

cJSON *events_timeline(const char *tenant, const TimelineQuery *query, GError **error)
{
    return all_to_api_form(store_timeline(tenant, query, error));
}

int64_t events_latest_number(const char *tenant, GError **error)
{
    return store_latest_event_number(tenant, error);
}
