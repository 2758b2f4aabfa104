/* The tenant's lifecycle events as a stream. Each subscriber reads from the store at its own pace, so a slow
 * one costs no memory. */
#include "api/routes.h"

#include "core/events.h"
#include "core/push.h"

#define BATCH 200

typedef struct {
    Request *req;
    GList link;
    int64_t sent; /* the last number that it has had */
    bool behind;
} Subscriber;

static GQueue subscribers;

static void subscriber_free(void *data)
{
    g_queue_unlink(&subscribers, &((Subscriber *)data)->link);
    g_free(data);
}

static void send_event(Subscriber *subscriber, const cJSON *event)
{
    const char *only = subscriber->req->principal->sandbox_id ?: request_query(subscriber->req, "sandbox_id");

    subscriber->sent = json_int(event, "number");
    if (only && g_ascii_strcasecmp(only, json_string(event, "sandbox_id") ?: "") != 0)
        return;

    g_autofree char *text = json_print(event);
    subscriber->behind |=
        !request_sse_send(subscriber->req, subscriber->sent, json_string(event, "type"), text);
}

static void catch_up(Request *req)
{
    Subscriber *subscriber = req->state;
    g_autoptr(GError) error = NULL;
    const cJSON *event = NULL;

    if (!subscriber->behind)
        return;

    g_autoptr(cJSON) events = events_after(req->tenant, subscriber->sent, BATCH, &error);
    if (!events) {
        request_fail(req, error);
        return;
    }
    subscriber->behind = cJSON_GetArraySize(events) == BATCH;
    cJSON_ArrayForEach (event, events)
        send_event(subscriber, event);
    /* A batch that the filter emptied would cause no further drain. */
    if (subscriber->behind)
        request_stream_write(req, ":\n\n", 3);
}

static void on_event(const char *tenant, const cJSON *event)
{
    for (GList *link = subscribers.head; link; link = link->next) {
        Subscriber *subscriber = link->data;

        if (!subscriber->behind && str_equal(subscriber->req->tenant, tenant))
            send_event(subscriber, event);
    }
}

static bool stream_events(Request *req, GError **error)
{
    static bool observing;
    int64_t latest = events_latest_number(req->tenant, error);
    int64_t first = latest + 1;

    if (latest < 0 || !request_sse_start_id(req, &first, error))
        return false;
    if (!observing)
        events_observe(on_event);
    observing = true;

    Subscriber *subscriber = req->state = request_own(req, g_new(Subscriber, 1), subscriber_free);
    *subscriber =
        (Subscriber){.req = req, .link.data = subscriber, .sent = first - 1, .behind = first <= latest};
    g_queue_push_tail_link(&subscribers, &subscriber->link);
    request_own(req, push_note_viewer(req->principal), (GDestroyNotify)call_cancel);
    request_sse_begin(req, catch_up);
    return true;
}

const Route EVENT_ROUTES[] = {
    {"GET", "/v1/events", ACCESS_READ, stream_events, 0},
    {0},
};
