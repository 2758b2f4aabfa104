#include "gateway/caller.h"

#include "lib/id.h"
#include "lib/ticket.h"
#include "lib/wire.h"

#define PROOF_TIMEOUT_S 30

typedef struct {
    Exchange *exchange;
    CallerFn *route;
    Call *dial;
    Call *limit;
} Challenge;

static Sandbox *listed_owner(const Exchange *exchange)
{
    return table_find_by_address(relay_peer(exchange)->ip);
}

static void challenge_free(void *data)
{
    Challenge *challenge = data;

    g_clear_pointer(&challenge->dial, call_cancel);
    g_clear_pointer(&challenge->limit, call_cancel);
    g_free(challenge);
}

/* The table may have changed meanwhile, so the proof is held against the owner that it lists now. */
static void conclude(Challenge *challenge, const char *proof)
{
    Exchange *exchange = challenge->exchange;
    CallerFn *route = challenge->route;
    Sandbox *sandbox = listed_owner(exchange);
    const char *expected = sandbox ? sandbox_entry_proof(sandbox) : NULL;

    challenge_free(challenge);
    relay_attach(exchange, NULL, NULL);
    if (expected && token_equal(proof, expected))
        route(sandbox, exchange, relay_request(exchange));
    else
        relay_reply(exchange, HTTP_STATUS_SERVICE_UNAVAILABLE,
                    "Content-Type: text/plain\r\nRetry-After: 1\r\n",
                    "sandboxd: the gateway cannot confirm which sandbox has this address.\n");
}

static void on_dialled(void *data, const Dialled *result, const GError *error)
{
    ((Challenge *)data)->dial = NULL;
    conclude(data, error ? NULL : head_get(result->tunnel_answer, TICKET_PROOF_HEADER));
    if (!error)
        relay_socket_free(result->socket);
}

static void on_limit(void *data, const GError *error)
{
    ((Challenge *)data)->limit = NULL;
    conclude(data, NULL);
}

void caller_identify(Exchange *exchange, CallerFn *route)
{
    static const RelayHandler HANDLER = {.on_end = challenge_free};
    Sandbox *sandbox = listed_owner(exchange);

    /* The CONNECT that opened a tunnel has been through this. */
    if (!sandbox || !sandbox_entry_proof(sandbox) || relay_context(exchange)) {
        route(sandbox, exchange, relay_request(exchange));
        return;
    }

    g_autofree char *request = sandbox_entry_tunnel_request(sandbox, "nowhere");
    RelayTarget target = {.tunnel_request = request, .timeout_s = PROOF_TIMEOUT_S};
    Challenge *challenge = g_new(Challenge, 1);

    address_from_ip(sandbox->address, GUEST_PORT, &target.address);
    *challenge = (Challenge){.exchange = exchange,
                             .route = route,
                             .dial = relay_dial(&target, on_dialled, challenge),
                             .limit = call_after(PROOF_TIMEOUT_S, on_limit, challenge)};
    relay_attach(exchange, &HANDLER, challenge);
}
