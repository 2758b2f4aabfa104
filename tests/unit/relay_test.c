#include "relay_rig.h"

#include <signal.h>

#define GET "GET / HTTP/1.1\r\nHost: a\r\n\r\n"
#define FORWARDED_GET "GET / HTTP/1.1\r\n\r\n"
#define POST "POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 2\r\n\r\n"
#define FORWARDED_POST "POST / HTTP/1.1\r\nContent-Length: 2\r\n\r\n"
#define OK "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"
#define CHUNKED "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"
#define SWITCHED "HTTP/1.1 101 Yes\r\nConnection: Upgrade\r\nUpgrade: x\r\n\r\n"
#define BAD_GATEWAY "HTTP/1.1 502"

static int start_get(int client)
{
    say(client, GET);

    int upstream = next_upstream();
    expect(upstream, FORWARDED_GET);
    return upstream;
}

static int pooled_upstream(int client)
{
    int upstream = start_get(client);

    say(upstream, OK);
    expect(client, OK);
    return upstream;
}

static void pipelined_requests_share_one_upstream_in_order(void **state)
{
    autoclose int client = new_client();

    say(client, GET
        "GET /2 HTTP/1.1\r\nHost: a\r\nConnection: close, x-hop\r\nX-Hop: 1\r\nX-Empty:\r\nTE: x\r\n\r\n");

    autoclose int upstream = next_upstream();
    expect(upstream, FORWARDED_GET);
    say(upstream, OK);
    expect(upstream, "GET /2 HTTP/1.1\r\nX-Empty: \r\n\r\n");
    say(upstream, "HTTP/1.1 204 None\r\nKeep-Alive: timeout=5\r\n\r\n");
    expect_last(client, OK "HTTP/1.1 204 None\r\nConnection: close\r\n\r\n");
}

static void a_get_survives_a_pooled_connection_that_closes(void **state)
{
    autoclose int client = new_client();
    autoclose int first = pooled_upstream(client);

    say(client, GET);
    expect(first, FORWARDED_GET);
    fd_clear(&first);

    autoclose int second = next_upstream();
    expect(second, FORWARDED_GET);
    fd_clear(&second);
    expect(client, BAD_GATEWAY);
    assert_int_equal(rig.failure, RELAY_BROKEN);
}

static void a_post_gets_a_new_connection_and_is_never_repeated(void **state)
{
    autoclose int client = new_client();
    autoclose int idle = pooled_upstream(client);

    say(client, POST "hi");

    autoclose int fresh = next_upstream();
    expect_last(idle, "");
    expect(fresh, FORWARDED_POST "hi");
    fd_clear(&fresh);
    expect(client, BAD_GATEWAY);
    assert_int_equal(rig.failure, RELAY_BROKEN);
}

static void surplus_bytes_never_reach_the_next_request(void **state)
{
    autoclose int client = new_client();
    autoclose int eager = start_get(client);

    say(eager, OK OK);
    expect(client, OK);
    expect_last(eager, "");

    autoclose int late = pooled_upstream(client);
    say(late, OK);
    expect_last(late, "");
    assert_false(is_readable(client));
}

static void streams_pass_piece_by_piece(void **state)
{
    autoclose int client = new_client();
    autoclose int upstream = start_get(client);

    say(upstream, "HTTP/1.0 200 OK\r\n\r\n");
    expect(client, CHUNKED);
    say(upstream, "one");
    expect(client, "3\r\none\r\n");
    fd_clear(&upstream);
    expect(client, "0\r\n\r\n");
}

static void a_cut_response_is_not_made_whole(void **state)
{
    autoclose int client = new_client();
    autoclose int upstream = start_get(client);

    say(upstream, CHUNKED "2;x=y\r\nab\r\n");
    fd_clear(&upstream);
    expect_last(client, CHUNKED "2\r\nab\r\n");
}

static void an_old_client_gets_no_chunks_and_no_interim_response(void **state)
{
    autoclose int client = new_client();

    say(client, "GET / HTTP/1.0\r\nConnection: keep-alive\r\n\r\n");

    autoclose int upstream = next_upstream();
    say(upstream, "HTTP/1.1 103 Hints\r\n\r\n" CHUNKED "2\r\nab\r\n0\r\nTrailer: x\r\n\r\n");
    expect_last(client, "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\nab");
}

static void head_keeps_its_length_and_has_no_body(void **state)
{
    autoclose int client = new_client();

    say(client, "HEAD / HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n");

    autoclose int upstream = next_upstream();
    say(upstream, OK);
    expect_last(client, "HTTP/1.1 200 OK\r\nContent-Length: 2\r\nConnection: close\r\n\r\n");
}

static void continue_reaches_the_client_before_its_body(void **state)
{
    autoclose int client = new_client();

    say(client, POST);

    autoclose int upstream = next_upstream();
    say(upstream, "HTTP/1.1 100 Continue\r\n\r\n");
    expect(client, "HTTP/1.1 100 Continue\r\n\r\n");
    say(client, "hi");
    expect(upstream, FORWARDED_POST "hi");
    say(upstream, OK);
    expect(client, OK);
}

static void an_early_answer_lets_the_body_finish_and_ends_the_connection(void **state)
{
    autoclose int client = new_client();

    say(client, POST);

    autoclose int upstream = next_upstream();
    say(upstream, OK);
    expect(client, "HTTP/1.1 200 OK\r\nContent-Length: 2\r\nConnection: close\r\n\r\nok");
    say(client, "hi" GET);
    expect(upstream, FORWARDED_POST "hi");
    expect_last(client, "");
}

static void a_half_closed_client_gets_its_answer(void **state)
{
    autoclose int client = new_client();
    autoclose int upstream = start_get(client);

    shutdown(client, SHUT_WR);
    expect_last(upstream, "");
    say(upstream, OK);
    expect_last(client, OK);
}

static void upgrades_carry_early_bytes_and_half_close(void **state)
{
    autoclose int client = new_client();

    say(client, "GET / HTTP/1.1\r\nHost: a\r\nConnection: keep-alive, Upgrade\r\nUpgrade: x\r\n\r\nping");

    autoclose int upstream = next_upstream();
    expect(upstream, "GET / HTTP/1.1\r\nConnection: Upgrade\r\nUpgrade: x\r\n\r\n");
    assert_false(is_readable(upstream));
    say(upstream, SWITCHED "hello");
    expect(client, SWITCHED "hello");
    shutdown(client, SHUT_WR);
    expect_last(upstream, "ping");
    say(upstream, "bye");
    fd_clear(&upstream);
    expect_last(client, "bye");
    TURN_UNTIL(!rig.open_exchanges);
}

static void connect_becomes_a_tunnel_to_a_resolved_name(void **state)
{
    autoclose int client = new_client();

    rig.target.host = "127.0.0.1";
    rig.target.port = address_port(&rig.target.address);
    say(client, "CONNECT a:443 HTTP/1.1\r\nHost: a\r\n\r\nearly");

    autoclose int upstream = next_upstream();
    expect(upstream, "early");
    say(upstream, "raw");
    expect(client, "HTTP/1.1 200 OK\r\n\r\nraw");
}

static void a_resolved_address_is_checked(void **state)
{
    autoclose int client = new_client();

    rig.target.host = "localhost";
    rig.target.port = address_port(&rig.target.address);
    rig.target.allow_address = address_is_public;
    say(client, GET);
    expect(client, BAD_GATEWAY);
    assert_int_equal(rig.failure, RELAY_FORBIDDEN);
}

static void a_tunnel_opens_or_says_why_not(void **state)
{
    autoclose int client = new_client();

    rig.target.tunnel_request = "open";
    say(client, GET);

    autoclose int opened = next_upstream();
    expect(opened, "open");
    say(opened, SWITCHED);
    expect(opened, FORWARDED_GET);
    say(opened, OK);
    expect(client, OK);

    say(client, POST "hi");
    autoclose int declined = next_upstream();
    say(declined, "HTTP/1.1 502 No\r\nContent-Length: "
                  "57\r\n\r\n{\"error\":{\"code\":\"sandbox_unavailable\",\"message\":\"died\"}}");
    expect(client, "HTTP/1.1 502 Bad Gateway\r\nContent-Length: 4\r\nConnection: close\r\n\r\ndied");
    assert_int_equal(rig.failure, RELAY_DECLINED);
}

static void broken_answers_become_failures(void **state)
{
    static const char *const ANSWERS[] = {
        "garbage",
        "HTTP/1.1 200 OK\r\nContent-Length: abc\r\n\r\n",
        "HTTP/1.1 200 OK\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\n",
        "HTTP/1.1 200 OK\r\nTransfer-Encoding: gzip, chunked\r\n\r\n",
        "HTTP/1.1 200 OK\r\nBad Name: x\r\n\r\n",
        "HTTP/1.1 42 OK\r\n\r\n",
        SWITCHED,
    };

    for (size_t i = 0; i < G_N_ELEMENTS(ANSWERS); i++) {
        autoclose int client = new_client();
        autoclose int upstream = start_get(client);

        say(upstream, ANSWERS[i]);
        expect(client, BAD_GATEWAY);
    }
}

static void ambiguous_requests_are_refused_unforwarded(void **state)
{
    static const char *const HEADERS[] = {
        "Content-Length: 1\r\nContent-Length: 2",
        "Content-Length: 1\r\nTransfer-Encoding: chunked",
        "Content-Length: -1",
        "Content-Length : 1",
        "Content-Length: 18446744073709551600",
        "Transfer-Encoding: identity",
        "Transfer-Encoding: chunked\r\nTransfer-Encoding: chunked",
        "Host: b",
        "X: \x01",
    };

    for (size_t i = 0; i < G_N_ELEMENTS(HEADERS); i++) {
        g_autofree char *request =
            g_strdup_printf("POST / HTTP/1.1\r\nHost: a\r\n%s\r\n\r\n" GET, HEADERS[i]);
        autoclose int client = new_client();

        say(client, request);

        g_autofree char *answer = hear(client, SIZE_MAX);
        assert_contains(answer, "HTTP/1.1 400");
        assert_null(rig.exchange);
    }

    g_autofree char *filler = g_strnfill(HEAD_MAX_BYTES + 1, 'x');
    autoclose int client = new_client();
    say(client, "GET /");
    say(client, filler);
    expect(client, "HTTP/1.1 431");
}

/* Writes until a hundred turns of the loop make no room, and returns how much went. */
static size_t fill(int fd, size_t limit)
{
    static const char ZEROS[16 * KIB];
    size_t total = 0;

    for (int stuck = 0; stuck < 100 && total < limit; ev_run(EV_DEFAULT, EVRUN_NOWAIT)) {
        ssize_t count = send(fd, ZEROS, sizeof ZEROS, MSG_NOSIGNAL);

        stuck = count > 0 ? 0 : stuck + 1;
        total += (size_t)MAX(count, 0);
    }
    return total;
}

static void a_side_that_does_not_read_holds_the_other_back(void **state)
{
    autoclose int client = new_client();

    rig.hold = true;
    say(client, "POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 9999999999\r\n\r\n");
    assert_in_range(fill(client, 256 * MIB), 1, 4 * MIB);
    rig_forward(rig.exchange);

    autoclose int upstream = next_upstream();
    assert_in_range(fill(client, 256 * MIB), 1, 128 * MIB);
    say(upstream, "HTTP/1.1 200 OK\r\n\r\n");
    assert_in_range(fill(upstream, 256 * MIB), 1, 128 * MIB);
}

/* Sends and reads in random turns, until the client has `expected` bytes or its connection ends. */
static GString *trickle(GRand *random, int *upstream, const GString *sent, int client, size_t expected)
{
    GString *heard = g_string_new(NULL);
    static char buffer[400 * KIB];

    for (size_t at = 0; heard->len < expected; ev_run(EV_DEFAULT, EVRUN_NOWAIT)) {
        size_t size = (size_t)g_rand_int_range(random, 1, sizeof buffer);

        if (at < sent->len && g_rand_boolean(random)) {
            ssize_t count = send(*upstream, sent->str + at, MIN(size, sent->len - at), MSG_NOSIGNAL);

            at += (size_t)MAX(count, 0);
            if (at == sent->len && sent->len < expected)
                fd_clear(upstream);
        } else if (g_rand_boolean(random)) {
            ssize_t count = recv(client, buffer, size, 0);

            if (count == 0)
                break;
            g_string_append_len(heard, buffer, MAX(count, 0));
        }
    }
    return heard;
}

static void large_bodies_arrive_exactly_at_any_pace(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (int round = 0; round < 30; round++) {
        int length = g_rand_int_range(random, 1, 2 * MIB);
        int surplus = (round % 3 - 1) * MIN(length, 100);
        g_autoptr(GString) sent = g_string_new(NULL);
        autoclose int client = new_client();
        autoclose int upstream = start_get(client);

        g_string_printf(sent, "HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n", length);

        size_t whole = sent->len + (size_t)length;
        for (int i = 0; i < length + surplus; i++)
            g_string_append_c(sent, (char)g_rand_int(random));

        g_autoptr(GString) got = trickle(random, &upstream, sent, client, whole);
        assert_int_equal(got->len, MIN(whole, sent->len));
        assert_memory_equal(got->str, sent->str, got->len);
        if (surplus > 0) {
            expect_last(upstream, "");
        } else if (surplus == 0) {
            say(client, GET);
            expect(upstream, FORWARDED_GET);
            say(upstream, "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 2\r\n\r\nok");
            expect(client, OK);
        }
    }
}

static void a_client_may_stall_or_leave_in_a_large_body(void **state)
{
    autoclose int client = new_client();
    autoclose int upstream = start_get(client);

    say(upstream, "HTTP/1.1 200 OK\r\nContent-Length: 9999999999\r\n\r\n");
    assert_in_range(fill(upstream, 256 * MIB), 1, 128 * MIB);
    fd_clear(&client);
    TURN_UNTIL(!rig.open_exchanges);
}

static void an_urgent_byte_does_not_stop_a_large_body(void **state)
{
    autoclose int client = new_client();
    autoclose int upstream = start_get(client);

    say(upstream, "HTTP/1.1 200 OK\r\nContent-Length: 9999999\r\n\r\n");
    expect(client, "HTTP/1.1 200 OK\r\nContent-Length: 9999999\r\n\r\n");
    assert_int_equal(send(upstream, "!", 1, MSG_OOB), 1);
    say(upstream, "more");
    expect(client, "more");
}

static void slow_peers_run_out_of_time(void **state)
{
    RelayOptions options = rig_options();

    options.head_s = options.stall_s = options.silence_s = 0.05;
    rig_restart(options);

    autoclose int slow_head = new_client();
    say(slow_head, "GET / HT");
    expect_last(slow_head, "");

    autoclose int slow_body = new_client();
    say(slow_body, POST "h");
    expect(slow_body, "HTTP/1.1 408");

    autoclose int unanswered = new_client();
    say(unanswered, GET);
    expect(unanswered, BAD_GATEWAY);
    assert_int_equal(rig.failure, RELAY_TIMEOUT);
}

static void an_idle_connection_makes_way_and_a_busy_one_does_not(void **state)
{
    RelayOptions options = rig_options();

    options.max_connections = 1;
    rig_restart(options);

    autoclose int idle = new_client();
    autoclose int busy = new_client();
    expect_last(idle, "");

    autoclose int upstream = start_get(busy);
    autoclose int surplus = new_client();
    expect_last(surplus, "");
    say(upstream, OK);
    expect(busy, OK);
}

static void on_drained(void *data, const GError *error)
{
    *(bool *)data = true;
}

static void a_drain_finishes_what_is_in_flight(void **state)
{
    autoclose int idle = new_client();
    autoclose int client = new_client();
    autoclose int upstream = start_get(client);
    bool drained = false;

    relay_drain(rig.relay, on_drained, &drained);
    expect_last(idle, "");
    assert_false(drained);
    say(upstream, OK);
    expect_last(client, "HTTP/1.1 200 OK\r\nContent-Length: 2\r\nConnection: close\r\n\r\nok");
    TURN_UNTIL(drained);
}

#define RIGGED(test) cmocka_unit_test_setup_teardown(test, rig_set_up, rig_tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIGGED(pipelined_requests_share_one_upstream_in_order),
        RIGGED(a_get_survives_a_pooled_connection_that_closes),
        RIGGED(a_post_gets_a_new_connection_and_is_never_repeated),
        RIGGED(surplus_bytes_never_reach_the_next_request),
        RIGGED(streams_pass_piece_by_piece),
        RIGGED(a_cut_response_is_not_made_whole),
        RIGGED(an_old_client_gets_no_chunks_and_no_interim_response),
        RIGGED(head_keeps_its_length_and_has_no_body),
        RIGGED(continue_reaches_the_client_before_its_body),
        RIGGED(an_early_answer_lets_the_body_finish_and_ends_the_connection),
        RIGGED(a_half_closed_client_gets_its_answer),
        RIGGED(upgrades_carry_early_bytes_and_half_close),
        RIGGED(connect_becomes_a_tunnel_to_a_resolved_name),
        RIGGED(a_resolved_address_is_checked),
        RIGGED(a_tunnel_opens_or_says_why_not),
        RIGGED(broken_answers_become_failures),
        RIGGED(ambiguous_requests_are_refused_unforwarded),
        RIGGED(a_side_that_does_not_read_holds_the_other_back),
        RIGGED(large_bodies_arrive_exactly_at_any_pace),
        RIGGED(a_client_may_stall_or_leave_in_a_large_body),
        RIGGED(an_urgent_byte_does_not_stop_a_large_body),
        RIGGED(slow_peers_run_out_of_time),
        RIGGED(an_idle_connection_makes_way_and_a_busy_one_does_not),
        RIGGED(a_drain_finishes_what_is_in_flight),
    };

    (void)signal(SIGPIPE, SIG_IGN);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
