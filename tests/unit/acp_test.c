#include "guest/agent/acp.h"

#include "unit.h"

#include <fcntl.h>

#define CALLS 20

/* The client under test, and the agent's ends of its pipes. */
typedef struct {
    Acp *acp;
    int agent_in;
    int agent_out;
    GString *seen;
    bool close_on_notification;
} Peer;

static void close_client(Peer *peer)
{
    g_autoptr(GError) error = error_new(ERROR_CONFLICT, "closed");

    acp_close(g_steal_pointer(&peer->acp), error);
}

static void on_notification(void *data, const char *method, const cJSON *params)
{
    Peer *peer = data;

    g_string_append_printf(peer->seen, "<%s %s>", method, json_string(params, "text") ?: "");
    if (peer->close_on_notification)
        close_client(peer);
}

static bool on_request(void *data, const cJSON *id, const char *method, const cJSON *params)
{
    if (!str_equal(method, "known"))
        return false;
    acp_reply(((Peer *)data)->acp, id, cJSON_CreateTrue());
    return true;
}

static void on_broken(void *data, const GError *error)
{
    g_string_append_printf(((Peer *)data)->seen, "<broken %s>", error->message);
}

static void on_done(void *data, const cJSON *result, const GError *error)
{
    g_string_append_printf(((Peer *)data)->seen, "[%s]",
                           error ? error->message : json_string(result, "text"));
}

static int set_up(void **state)
{
    static const AcpHandler HANDLER = {on_notification, on_request, on_broken};
    Peer *peer = g_new(Peer, 1);
    int to_agent[2];
    int from_agent[2];

    assert_int_equal(pipe2(to_agent, O_NONBLOCK), 0);
    assert_int_equal(pipe2(from_agent, O_NONBLOCK), 0);
    *peer = (Peer){acp_new(to_agent[1], from_agent[0], &HANDLER, peer), to_agent[0], from_agent[1],
                   g_string_new(NULL), false};
    *state = peer;
    return 0;
}

static int tear_down(void **state)
{
    Peer *peer = *state;

    if (peer->acp)
        close_client(peer);
    close(peer->agent_in);
    close(peer->agent_out);
    g_string_free(peer->seen, true);
    g_free(peer);
    return 0;
}

static void say_bytes(Peer *peer, const char *bytes, size_t length)
{
    assert_int_equal(write(peer->agent_out, bytes, length), length);
    ev_run(EV_DEFAULT, EVRUN_NOWAIT);
}

static void say(Peer *peer, const char *text)
{
    say_bytes(peer, text, strlen(text));
}

static const char *heard(Peer *peer)
{
    static char text[4096];
    ssize_t length = read(peer->agent_in, text, sizeof text - 1);

    text[MAX(length, 0)] = '\0';
    return text;
}

static void replies_find_their_calls_however_the_bytes_are_cut(void **state)
{
    static const char *const NOISE[] = {"banner\n", "\n", "[1]\n", "{\"id\":99999,\"result\":{}}\n",
                                        "{\"id\":\n"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    Peer *peer = *state;

    for (int round = 0; round < 50; round++) {
        g_autoptr(GString) wire = g_string_new(NULL);
        g_autoptr(GString) expected = g_string_new(NULL);
        int offset = g_rand_int_range(random, 0, CALLS);

        for (int i = 0; i < CALLS; i++) {
            int id = round * CALLS + 1 + (i * 7 + offset) % CALLS;

            acp_call(peer->acp, "ask", NULL, on_done, peer);
            g_string_append(wire, NOISE[g_rand_int_range(random, 0, G_N_ELEMENTS(NOISE))]);
            g_string_append_printf(wire, "{\"method\":\"tell\",\"params\":{\"text\":\"é%d\"}}\r\n", i);
            for (int repeat = 0; repeat < 2; repeat++)
                g_string_append_printf(wire, "{\"id\":%d,\"result\":{\"text\":\"%d\"}}\n", id, id);
            g_string_append_printf(expected, "<tell é%d>[%d]", i, id);
        }
        heard(peer);
        g_string_truncate(peer->seen, 0);
        for (size_t at = 0, piece = 0; at < wire->len; at += piece) {
            piece = (size_t)g_rand_int_range(random, 1, (int)MIN(wire->len - at, 120) + 1);
            say_bytes(peer, wire->str + at, piece);
        }
        assert_string_equal(peer->seen->str, expected->str);
    }
}

static void answers_every_request_under_its_own_id(void **state)
{
    say(*state, "{\"id\":0,\"method\":\"known\"}\n");
    assert_string_equal(heard(*state), "{\"id\":0,\"result\":true,\"jsonrpc\":\"2.0\"}\n");
    say(*state, "{\"id\":\"a\",\"method\":\"fs/write_text_file\"}\n");
    assert_contains(heard(*state), "-32601,\"message\":\"Method not found\"},\"id\":\"a\"");
}

static void passes_on_the_agents_reason(void **state)
{
    Peer *peer = *state;

    acp_call(peer->acp, "ask", NULL, on_done, peer);
    acp_call(peer->acp, "ask", NULL, on_done, peer);
    say(peer, "{\"id\":1,\"error\":{\"message\":\"Internal error: no\",\"data\":{\"details\":\"why\"}}}\n"
              "{\"id\":2,\"error\":{}}\n");
    assert_string_equal(peer->seen->str, "[no: why][the agent gave no reason]");
}

static void closing_in_a_callback_fails_the_calls_and_reads_no_more(void **state)
{
    Peer *peer = *state;

    call_cancel(acp_call(peer->acp, "ask", NULL, on_done, peer));
    acp_call(peer->acp, "ask", NULL, on_done, peer);
    peer->close_on_notification = true;
    say(peer, "{\"id\":1,\"result\":{}}\n{\"method\":\"first\"}\n{\"method\":\"second\"}\n");
    assert_string_equal(peer->seen->str, "<first >[closed]");
}

static void an_endless_line_breaks_the_connection(void **state)
{
    Peer *peer = *state;
    g_autofree char *piece = g_strnfill(4 * KIB, 'x');

    for (size_t sent = 0; sent <= ACP_MAX_MESSAGE_BYTES; sent += 4 * KIB)
        say(peer, piece);
    assert_contains(peer->seen->str, "<broken a line is longer");
}

#define peer_test(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        peer_test(replies_find_their_calls_however_the_bytes_are_cut),
        peer_test(answers_every_request_under_its_own_id),
        peer_test(passes_on_the_agents_reason),
        peer_test(closing_in_a_callback_fails_the_calls_and_reads_no_more),
        peer_test(an_endless_line_breaks_the_connection),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
