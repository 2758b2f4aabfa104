/* The relay with the previews' header policy and the scrubber, between a hostile client and a hostile
 * upstream. They take turns in the input, a form feed ending each turn. What the relay sends upstream must be
 * well-formed requests, with no claim about the client but its own. */
#include "fuzz.h"

#include "gateway/access_headers.h"
#include "gateway/preview_headers.h"
#include "gateway/scrub.h"

#include <sys/socket.h>

#define LOOP_TURNS 4

typedef struct {
    Exchange *exchange;
    Visitor visitor;
    Scrub *scrub;
    PreviewView view;
} Visit;

static RelayTarget target = {.timeout_s = 3600};
static Sandbox sandbox = {.address = "10.9.0.2"};
static Port port = {.number = 3000, .host = "localhost:3000"};
static Listener *listener;
static RelayPool pool;
static int open_visits;

static int upstream = -1;
static GString *forwarded;
static Message forwarded_request;
static bool unchecked; /* what follows need not be requests */

static void write_request(void *data, const Head *request, GString *out)
{
    preview_headers_request(&((Visit *)data)->view, out);
}

static void on_response(void *data, const Head *response)
{
    Visit *visit = data;

    if (!scrub_begin(visit->scrub, visit->exchange, response, NULL))
        relay_reply(visit->exchange, 502, "", "unreadable");
}

static void write_response(void *data, const Head *response, GString *out)
{
    Visit *visit = data;

    preview_headers_response(&visit->view, response, out);
    for (size_t i = 0; i < response->count; i++)
        scrub_header(visit->scrub, &response->headers[i], out);
}

static void filter_response(void *data, const char *bytes, size_t length, GString *out)
{
    Visit *visit = data;

    if (!scrub_body(visit->scrub, bytes, length, out))
        relay_abort(visit->exchange);
}

static void on_failure(void *data, RelayFailure failure, const GError *error)
{
    relay_reply(((Visit *)data)->exchange, 502, "", error->message);
}

static void on_end(void *data)
{
    g_autofree Visit *visit = data;

    scrub_free(visit->scrub);
    open_visits--;
}

static void on_request(void *data, Exchange *exchange, const Head *request)
{
    static const RelayHandler HANDLER = {.write_request = write_request,
                                         .on_response = on_response,
                                         .write_response = write_response,
                                         .filter_response = filter_response,
                                         .on_failure = on_failure,
                                         .on_end = on_end};
    Visit *visit = g_new(Visit, 1);

    *visit = (Visit){exchange,
                     visitor_identify(request, "192.0.2.1", true),
                     scrub_new(),
                     {request, &visit->visitor, &sandbox, &port}};
    g_assert_true(address_from_ip(visit->visitor.ip, 0, &(Address){0}));
    g_strfreev(access_cookies_read(request));
    scrub_hide(visit->scrub, "sk-secret-key");
    unchecked |= request->upgrade || str_equal(request->method, "CONNECT");
    open_visits++;
    relay_attach(exchange, &HANDLER, visit);
    if (!relay_reuse(exchange, &pool))
        relay_forward(exchange, &target, &pool);
}

static void on_accept(void *data, int fd, const Address *peer)
{
    fd_clear(&upstream);
    upstream = fd;
    g_string_truncate(forwarded, 0);
    message_begin(&forwarded_request, HTTP_REQUEST, false);
}

static void ignore_body(void *data, const char *bytes, size_t length)
{
}

static void check_claims(const Head *request)
{
    int addresses = 0;

    for (size_t i = 0; i < request->count; i++)
        addresses += header_is(&request->headers[i], "x-forwarded-for");
    g_assert_cmpint(addresses, ==, 1);
    g_assert_true(!head_get(request, "forwarded") && !head_get(request, "x-real-ip"));
}

static void check_forwarded(void)
{
    Message *request = &forwarded_request;

    while (forwarded->len && !unchecked) {
        g_autoptr(GError) error = NULL;

        if (request->has_head)
            message_read_body(request, forwarded, ignore_body, NULL, &error);
        else if (message_read_head(request, forwarded, &error) && request->has_head)
            check_claims(&request->head);
        if (error_is(error, ERROR_TOO_LARGE)) /* with the headers that were added */
            unchecked = true;
        else
            g_assert_no_error(error);
        if (request->complete)
            message_begin(request, HTTP_REQUEST, false);
    }
}

static void settle(int client)
{
    char buffer[64 * KIB];

    for (int turn = 0; turn < LOOP_TURNS; turn++)
        ev_run(EV_DEFAULT, EVRUN_NOWAIT);
    recv(client, buffer, sizeof buffer, 0);

    ssize_t count = recv(upstream, buffer, sizeof buffer, 0);
    g_string_append_len(forwarded, buffer, MAX(count, 0));
    check_forwarded();
}

void fuzz_set_up(void)
{
    g_autofree char *folder = g_dir_make_tmp("relay-XXXXXX", NULL);
    g_autofree char *address = g_strconcat("unix:", folder, "/socket", NULL);

    g_assert_true(address_parse(address, &target.address, NULL));
    listener = listener_new(&target.address, 0, on_accept, NULL, NULL);
    g_assert_nonnull(listener);
    forwarded = g_string_new(NULL);
    sandbox.exposed = g_array_append_val(g_array_new(false, false, sizeof(int)), port.number);
    table.console_url = "http://console.example.com";
}

void fuzz_one(const char *bytes, size_t length)
{
    static const RelayOptions OPTIONS = {on_request, 1, 0, 3600, 3600, 3600, 3600};
    Relay *relay = relay_new(&OPTIONS, NULL);
    int client[2];

    g_assert_true(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, client) == 0);
    relay_accept(relay, client[0], &target.address);
    unchecked = false;
    for (size_t at = 0, turn = 0; at < length; turn++) {
        const char *end = memchr(bytes + at, '\f', length - at) ?: bytes + length;
        size_t size = (size_t)(end - bytes) - at;

        send(turn % 2 ? upstream : client[1], bytes + at, size, 0);
        settle(client[1]);
        at += size + 1;
    }
    shutdown(length % 2 ? upstream : client[1], SHUT_WR);
    settle(client[1]);
    relay_free(relay);
    relay_pool_clear(&pool);
    close(client[1]);
    ev_run(EV_DEFAULT, EVRUN_NOWAIT);
    fd_clear(&upstream);
    g_string_truncate(forwarded, 0);
    g_assert_cmpint(open_visits, ==, 0);
}
