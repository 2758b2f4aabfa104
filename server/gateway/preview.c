#include "gateway/preview.h"

#include "gateway/access.h"
#include "gateway/activity.h"
#include "gateway/heartbeat.h"
#include "gateway/pages.h"
#include "gateway/preview_headers.h"
#include "gateway/share.h"
#include "gateway/sites.h"
#include "lib/frames.h"
#include "lib/ticket.h"
#include "lib/wire.h"

#include <math.h>

#define MAX_VISITS_PER_SANDBOX 2048
#define PROGRESS_AFTER_S 1.0
#define CONNECT_TIMEOUT_S 3.5
#define RETRY_SOON_S 0.01
#define RETRY_LATER_S 0.25
#define MAX_FAILED_WAKES 20
#define WEBSOCKET_GUID "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"

typedef enum {
    VISIT_HELD,
    VISIT_DIALLING, /* or about to dial again */
    VISIT_SENT,
    VISIT_STREAMING, /* events or an upgraded connection: only what passes counts as activity */
    VISIT_PARKED,
    VISIT_OVER,
} VisitState;

typedef struct {
    Exchange *exchange;
    Visitor visitor;
    Sandbox *sandbox;
    const char *charged; /* the tenant whose share it uses */
    GList link;
    int port_number;
    Port *port; /* set once the visit is admitted */
    TrafficKind kind;
    VisitState state;
    bool counted; /* it is a real request that has been admitted */
    bool tunnelled;
    char *proof; /* what the guest that is being dialled must show */
    int attempts;
    int failed_wakes;
    double began;
    ev_timer patience;
    Call *retry;
    Call *expiry; /* of its access to a private preview */
    enum {
        STREAM_OPAQUE,
        STREAM_EVENTS,
        STREAM_WEBSOCKET,
    } stream;
    EventScan events;
    FrameScan frames[2];
} Visit;

static Share places;

static bool is_waiting(VisitState state)
{
    return state == VISIT_HELD || state == VISIT_DIALLING;
}

static void enter(Visit *visit, VisitState state)
{
    int waiting = is_waiting(state) - is_waiting(visit->state);
    int in_flight = (state == VISIT_SENT) - (visit->state == VISIT_SENT);

    visit->state = state;
    g_clear_pointer(&visit->retry, call_cancel);
    if (!is_waiting(state))
        ev_timer_stop(EV_DEFAULT, &visit->patience);
    if (visit->counted && (waiting || in_flight))
        activity_count(visit->sandbox, waiting, in_flight);
}

static void refuse(Visit *visit, int status, const char *reason, const char *message)
{
    enter(visit, VISIT_OVER);
    page_refuse(visit->exchange, status, reason, message);
}

static void answer(Visit *visit, int status, const char *headers)
{
    enter(visit, VISIT_OVER);
    relay_reply(visit->exchange, status, headers, "");
}

static double seconds_left(const Visit *visit)
{
    return visit->began + table.wake_timeout_s - ev_now(EV_DEFAULT);
}

static void on_patience_over(struct ev_loop *loop, ev_timer *timer, int events)
{
    Visit *visit = timer->data;

    if (seconds_left(visit) > 0 && page_is_navigation(relay_request(visit->exchange))) {
        enter(visit, VISIT_OVER);
        page_show_progress(visit->exchange);
        return;
    }

    g_autofree char *message =
        visit->state == VISIT_HELD
            ? g_strdup_printf("The sandbox did not wake within %g seconds.", table.wake_timeout_s)
            : g_strdup_printf("Nothing answered on port %d within %g seconds.", visit->port_number,
                              table.wake_timeout_s);
    refuse(visit, 503, "timeout", message);
}

static void wait_in(Visit *visit, VisitState state)
{
    enter(visit, state);
    if (ev_is_active(&visit->patience) || ev_is_pending(&visit->patience))
        return;

    double left_s = seconds_left(visit);
    if (page_is_navigation(relay_request(visit->exchange)))
        left_s = MIN(left_s, PROGRESS_AFTER_S);
    ev_timer_set(&visit->patience, left_s, 0);
    ev_timer_start(EV_DEFAULT, &visit->patience);
}

static void dial(Visit *visit, bool tunnelled)
{
    const Sandbox *sandbox = visit->sandbox;
    RelayTarget target = {.timeout_s = CONNECT_TIMEOUT_S};
    g_autofree char *request = NULL;

    wait_in(visit, VISIT_DIALLING);
    visit->tunnelled = tunnelled;
    str_set(&visit->proof, sandbox_entry_proof(visit->sandbox));
    address_from_ip(sandbox->address, tunnelled ? GUEST_PORT : visit->port_number, &target.address);
    if (tunnelled) {
        g_autofree char *to =
            g_strdup_printf("%d?wait_s=%d", visit->port_number, (int)CLAMP(ceil(seconds_left(visit)), 1, 60));

        target.tunnel_request = request = sandbox_entry_tunnel_request(sandbox, to);
    }
    relay_forward(visit->exchange, &target, &visit->port->pool);
}

/* Next.js reloads its page after a dozen failed reconnections, and the reload would wake the sandbox. So the
 * socket is accepted here, and closed when something else has woken it. */
static void park(Visit *visit, const char *key)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA1);
    uint8_t digest[20];

    g_checksum_update(checksum, (const guchar *)key, -1);
    g_checksum_update(checksum, (const guchar *)WEBSOCKET_GUID, -1);
    g_checksum_get_digest(checksum, digest, &(gsize){sizeof digest});

    g_autofree char *accept = g_base64_encode(digest, sizeof digest);
    g_autofree char *header = g_strdup_printf("Sec-WebSocket-Accept: %s\r\n", accept);
    enter(visit, VISIT_PARKED);
    relay_park(visit->exchange, header);
}

static void put_off_heartbeat(Visit *visit)
{
    const Head *request = relay_request(visit->exchange);
    const char *key = head_get(request, "sec-websocket-key");

    if (visit->kind == TRAFFIC_RECONNECT && request->upgrade && key)
        park(visit, key);
    else if (visit->kind == TRAFFIC_FETCH_POLL)
        /* The one way to make a fetch fail through another proxy: a redirect that it cannot follow. */
        answer(visit, HTTP_STATUS_TEMPORARY_REDIRECT, "Location: about:blank\r\nCache-Control: no-store\r\n");
    else
        refuse(visit, 503, "asleep", "The sandbox is asleep. Reload the page to wake it.");
}

static bool admit(Visit *visit);

static void on_access_expired(void *data, const GError *error)
{
    Visit *visit = data;

    visit->expiry = NULL;
    if (visit->state != VISIT_OVER)
        admit(visit);
}

/* If not, the request has been answered. */
static bool has_access(Visit *visit)
{
    Knock knock = {visit->exchange, &visit->visitor, visit->sandbox, visit->port_number};

    g_clear_pointer(&visit->expiry, call_cancel);
    if (access_is_entry(&knock)) {
        access_answer_entry(&knock);
        return false;
    }
    if (!visit->sandbox->is_private)
        return true;

    int64_t ends_at = access_admit(&knock);
    if (ends_at)
        visit->expiry = call_after((double)MAX(ends_at - now_ms(), 1) / 1000, on_access_expired, visit);
    return ends_at != 0;
}

/* Runs before any wake, and again for open connections whenever the sandbox's entry changes. */
static bool admit(Visit *visit)
{
    const Sandbox *sandbox = visit->sandbox;

    if (sandbox->removed)
        refuse(visit, 404, "not_found", "There is no such sandbox.");
    else if (!has_access(visit))
        enter(visit, VISIT_OVER);
    else if (!sandbox_entry_exposes(sandbox, visit->port_number))
        refuse(visit, 404, "not_found", "The sandbox does not expose this port.");
    return visit->state != VISIT_OVER;
}

/* Takes a request that the app has not had to its next step. */
static void advance(Visit *visit)
{
    Sandbox *sandbox = visit->sandbox;
    bool real = visit->kind == TRAFFIC_REAL || visit->kind == TRAFFIC_VITE_SOCKET;

    if (!sandbox->known && !sandbox->removed) {
        wait_in(visit, VISIT_HELD);
        activity_wake(sandbox);
        return;
    }
    if (!admit(visit))
        return;
    if (!visit->port) {
        visit->port = sandbox_entry_port(sandbox, visit->port_number);
        visit->counted = real;
        if (real)
            activity_count(sandbox, 1, 0);
    }

    if (sandbox->awake && relay_reuse(visit->exchange, &visit->port->pool)) {
        g_clear_pointer(&visit->proof, g_free);
        enter(visit, VISIT_DIALLING);
    } else if (sandbox->awake) {
        dial(visit, visit->port->loopback || sandbox_entry_proof(visit->sandbox));
    } else if (real) {
        wait_in(visit, VISIT_HELD);
        activity_wake(sandbox);
    } else {
        put_off_heartbeat(visit);
    }
}

static void on_retry_due(void *data, const GError *error)
{
    ((Visit *)data)->retry = NULL;
    advance(data);
}

static void retry(Visit *visit)
{
    wait_in(visit, VISIT_DIALLING);
    visit->attempts++;
    visit->retry = call_after(MIN(RETRY_SOON_S * visit->attempts, RETRY_LATER_S), on_retry_due, visit);
}

static void on_failure(void *data, RelayFailure failure, const GError *error)
{
    Visit *visit = data;

    if (failure == RELAY_STALE) {
        enter(visit, VISIT_HELD);
        visit->began = ev_now(EV_DEFAULT);
        advance(visit);
    } else if (failure == RELAY_REFUSED && !visit->tunnelled) {
        dial(visit, true);
    } else if (failure == RELAY_REFUSED || failure == RELAY_UNREACHABLE) {
        visit->port->loopback = false;
        activity_unreachable(visit->sandbox);
        retry(visit);
    } else if (failure == RELAY_DECLINED && !error_is(error, ERROR_SANDBOX_UNAVAILABLE)) {
        visit->port->loopback = false;
        retry(visit);
    } else {
        g_autofree char *message = g_strdup_printf("The app failed: %s", error->message);

        refuse(visit, failure == RELAY_TIMEOUT ? 504 : 502,
               failure == RELAY_DECLINED ? "app_failed" : "bad_response", message);
    }
}

static void on_connected(void *data, const Head *tunnel_answer)
{
    Visit *visit = data;

    if (visit->proof && !token_equal(head_get(tunnel_answer, TICKET_PROOF_HEADER), visit->proof)) {
        activity_unreachable(visit->sandbox);
        refuse(visit, 503, "unavailable", "The sandbox is no longer at its address.");
        return;
    }
    if (tunnel_answer)
        visit->port->loopback = !str_equal(head_get(tunnel_answer, "x-listener"), "any");
    if (head_get(relay_request(visit->exchange), PAGE_WAIT_HEADER))
        answer(visit, HTTP_STATUS_OK, "Cache-Control: no-store\r\n");
    else
        enter(visit, VISIT_SENT);
}

static PreviewView view_of(const Visit *visit)
{
    return (PreviewView){relay_request(visit->exchange), &visit->visitor, visit->sandbox, visit->port};
}

static void write_request(void *data, const Head *request, GString *out)
{
    PreviewView view = view_of(data);

    preview_headers_request(&view, out);
}

static void write_response(void *data, const Head *response, GString *out)
{
    Visit *visit = data;
    PreviewView view = view_of(visit);

    preview_headers_response(&view, response, out);
    if (response->status == HTTP_STATUS_SWITCHING_PROTOCOLS) {
        visit->stream =
            strcasecmp(view.request->upgrade, "websocket") == 0 ? STREAM_WEBSOCKET : STREAM_OPAQUE;
        enter(visit, VISIT_STREAMING);
    } else if (response->status >= 200 && head_mentions(response, "content-type", "text/event-stream")) {
        visit->stream = head_get(response, "content-encoding") ? STREAM_OPAQUE : STREAM_EVENTS;
        relay_mark_endless(visit->exchange);
        enter(visit, VISIT_STREAMING);
    }
}

static void on_bytes(void *data, RelayDirection direction, const char *bytes, size_t length)
{
    Visit *visit = data;
    bool real = true;

    if (visit->state != VISIT_STREAMING || visit->kind != TRAFFIC_REAL)
        return;
    if (visit->stream == STREAM_WEBSOCKET)
        real = frames_scan(&visit->frames[direction], bytes, length);
    else if (visit->stream == STREAM_EVENTS && direction == RELAY_TO_CLIENT)
        real = heartbeat_scan_events(&visit->events, bytes, length);
    if (real)
        activity_touch(visit->sandbox);
    /* A paused app finds the message in its socket when it wakes. */
    if (real && direction == RELAY_TO_UPSTREAM)
        activity_wake(visit->sandbox);
}

static void on_end(void *data)
{
    Visit *visit = data;
    Sandbox *sandbox = visit->sandbox;

    enter(visit, VISIT_OVER);
    g_clear_pointer(&visit->expiry, call_cancel);
    share_return(&places, visit->charged);
    g_queue_unlink(&sandbox->visits, &visit->link);
    if (!sandbox->known && !sandbox->visits.length)
        table_remove(sandbox);
    sandbox_entry_unref(sandbox);
    g_free(visit->proof);
    g_free(visit);
}

void preview_set_capacity(unsigned requests)
{
    places.free = requests;
}

void preview_route(Exchange *exchange, const Visitor *visitor, const Id *id, int port)
{
    static const RelayHandler HANDLER = {.write_request = write_request,
                                         .write_response = write_response,
                                         .on_failure = on_failure,
                                         .on_end = on_end,
                                         .on_connected = on_connected,
                                         .on_bytes = on_bytes};
    Sandbox *sandbox = table_find(id->text);
    const char *tenant = sandbox ? sandbox->tenant : NULL;

    if ((sandbox && sandbox->visits.length >= MAX_VISITS_PER_SANDBOX) || !share_take(&places, tenant)) {
        page_refuse(exchange, 503, "too_many_requests", "Too many requests are open for this preview.");
        return;
    }
    if (!sandbox)
        sandbox = table_add(id);

    Visit *visit = g_new(Visit, 1);
    *visit = (Visit){.exchange = exchange,
                     .visitor = *visitor,
                     .sandbox = sandbox_entry_ref(sandbox),
                     .charged = tenant,
                     .link.data = visit,
                     .port_number = port,
                     .kind = heartbeat_classify(relay_request(exchange)),
                     .began = ev_now(EV_DEFAULT)};
    ev_timer_init(&visit->patience, on_patience_over, 0, 0);
    visit->patience.data = visit;
    g_queue_push_tail_link(&sandbox->visits, &visit->link);
    relay_attach(exchange, &HANDLER, visit);
    advance(visit);
}

/* A published app's host name may pass to another release while a request for it is held. If so, the visit
 * is gone. */
static bool follow_site(Visit *visit)
{
    Exchange *exchange = visit->exchange;
    Visitor visitor = visit->visitor;
    int port = 0;
    Id id;

    if (visit->state != VISIT_HELD || !sites_find(relay_request(exchange)->host, &id, &port) ||
        str_equal(id.text, visit->sandbox->id.text))
        return false;
    relay_recall(exchange);
    relay_attach(exchange, NULL, NULL);
    on_end(visit);
    preview_route(exchange, &visitor, &id, port);
    return true;
}

void preview_review(Sandbox *sandbox)
{
    for (GList *link = sandbox->visits.head, *next; link; link = next) {
        Visit *visit = link->data;

        next = link->next;
        if (follow_site(visit) || visit->state == VISIT_OVER || !admit(visit))
            continue;
        if (visit->state == VISIT_PARKED && sandbox->awake) {
            enter(visit, VISIT_OVER);
            relay_abort(visit->exchange);
        } else if (visit->state == VISIT_HELD || (visit->state == VISIT_DIALLING && !sandbox->awake)) {
            relay_recall(visit->exchange);
            advance(visit);
        }
    }
}

void preview_fail_wake(Sandbox *sandbox, const char *reason, const char *message)
{
    static const char *const REASONS[] = {"not_found", "low_memory",     "unavailable",
                                          "suspended", "quota_exceeded", NULL};
    bool missing = str_equal(reason, "not_found");

    for (GList *link = sandbox->visits.head; link; link = link->next) {
        Visit *visit = link->data;

        if (visit->state != VISIT_HELD || visit->retry)
            continue;
        /* A control plane that has just started needs a moment to reach the container engine. */
        if (str_equal(reason, "unavailable") && visit->failed_wakes++ < MAX_FAILED_WAKES)
            visit->retry = call_after(RETRY_LATER_S, on_retry_due, visit);
        else
            refuse(visit, missing ? 404 : 503, str_index(REASONS, reason) < 0 ? "start_failed" : reason,
                   message ? message : "The sandbox could not be woken.");
    }
}
