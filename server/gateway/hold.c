#include "gateway/hold.h"

#include "gateway/pages.h"
#include "gateway/table.h"

typedef struct {
    Exchange *exchange;
    RouteFn *route;
    Call *event;
    Call *limit;
} Hold;

static void hold_free(void *data)
{
    Hold *hold = data;

    g_clear_pointer(&hold->event, call_cancel);
    g_clear_pointer(&hold->limit, call_cancel);
    g_free(hold);
}

static void on_event(void *data, const GError *error)
{
    Hold hold = *(Hold *)data;

    ((Hold *)data)->event = NULL;
    hold_free(data);
    relay_attach(hold.exchange, NULL, NULL);
    hold.route(NULL, hold.exchange, relay_request(hold.exchange));
}

static void on_limit(void *data, const GError *error)
{
    Hold *hold = data;

    hold->limit = NULL;
    g_clear_pointer(&hold->event, call_cancel);
    page_refuse(hold->exchange, 503, "unavailable", "sandboxd is starting.");
}

void hold_until(Waiters *event, Exchange *exchange, RouteFn *route)
{
    static const RelayHandler HANDLER = {.on_end = hold_free};
    Hold *hold = g_new(Hold, 1);

    *hold = (Hold){.exchange = exchange,
                   .route = route,
                   .event = waiters_add(event, on_event, hold),
                   .limit = call_after(table.wake_timeout_s, on_limit, hold)};
    relay_attach(exchange, &HANDLER, hold);
}
