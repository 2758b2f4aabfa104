#include "gateway/control.h"

#include "gateway/table.h"

#define CONNECT_TIMEOUT_S 5.0
/* Long enough for a restart. */
#define RETRY_FOR_S 5.0
#define RETRY_AFTER_S 0.1

typedef struct {
    Exchange *exchange;
    Visitor visitor;
    double give_up_at;
    Call *retry;
} Passage;

static RelayPool pool;

static void write_request(void *data, const Head *request, GString *out)
{
    const Visitor *visitor = &((Passage *)data)->visitor;

    head_write_request_line(out, request->method, request->target);
    head_write(out, "Host", request->host);
    for (size_t i = 0; i < request->count; i++)
        if (!visitor_is_claim(&request->headers[i]))
            head_copy(out, &request->headers[i]);
    head_write(out, "X-Forwarded-For", visitor->ip);
    head_write(out, "X-Forwarded-Proto", visitor->https ? "https" : "http");
}

static void write_response(void *data, const Head *response, GString *out)
{
    for (size_t i = 0; i < response->count; i++)
        head_copy(out, &response->headers[i]);
    if (head_mentions(response, "content-type", "text/event-stream"))
        relay_mark_endless(((Passage *)data)->exchange);
}

static void forward(void *data, const GError *unused)
{
    Passage *passage = data;

    passage->retry = NULL;
    if (!relay_reuse(passage->exchange, &pool))
        relay_forward(passage->exchange,
                      &(RelayTarget){.address = table.api_address, .timeout_s = CONNECT_TIMEOUT_S}, &pool);
}

static void on_failure(void *data, RelayFailure failure, const GError *cause)
{
    Passage *passage = data;

    if (failure == RELAY_STALE) {
        forward(passage, NULL);
    } else if (failure == RELAY_REFUSED && ev_now(EV_DEFAULT) < passage->give_up_at) {
        passage->retry = call_after(RETRY_AFTER_S, forward, passage);
    } else {
        g_autoptr(GError) error =
            error_new(ERROR_UNAVAILABLE, "the control plane is not available: %s", cause->message);
        g_autoptr(cJSON) json = error_to_json(error);
        g_autofree char *body = json_print(json);

        relay_reply(passage->exchange, 503, "Content-Type: application/json\r\nRetry-After: 2\r\n", body);
    }
}

static void on_end(void *data)
{
    g_clear_pointer(&((Passage *)data)->retry, call_cancel);
    g_free(data);
}

void control_route(Exchange *exchange, const Visitor *visitor)
{
    static const RelayHandler HANDLER = {.write_request = write_request,
                                         .write_response = write_response,
                                         .on_failure = on_failure,
                                         .on_end = on_end};
    Passage *passage = g_new(Passage, 1);

    *passage =
        (Passage){.exchange = exchange, .visitor = *visitor, .give_up_at = ev_now(EV_DEFAULT) + RETRY_FOR_S};
    relay_attach(exchange, &HANDLER, passage);
    relay_allow_silence(exchange);
    forward(passage, NULL);
}
