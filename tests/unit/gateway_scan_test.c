/* The gateway's scanners of bytes in flight, which must not depend on where the pieces are cut. */
#include "gateway/heartbeat.h"
#include "gateway/mask.h"
#include "lib/frames.h"

#include "unit.h"

static size_t next_piece(GRand *random, size_t left)
{
    size_t wanted = (size_t)g_rand_int_range(random, 1, g_rand_boolean(random) ? 4 : 40000);

    return MIN(wanted, left);
}

static GString *frame_new(uint8_t first, const char *start, size_t length, bool masked)
{
    static const char MASK[] = "\x11\x82\x33\xf4";
    GString *frame = g_string_new(NULL);
    int length_bytes = length > UINT16_MAX ? 8 : length > 125 ? 2 : 0;

    g_string_append_c(frame, (char)first);
    g_string_append_c(frame, (char)((masked ? 0x80 : 0) | (length_bytes == 8 ? 127
                                                           : length_bytes    ? 126
                                                                             : length)));
    while (length_bytes-- > 0)
        g_string_append_c(frame, (char)(length >> (8 * length_bytes)));
    g_string_append(frame, masked ? MASK : "");
    for (size_t i = 0; i < length; i++)
        g_string_append_c(frame, (char)((i < strlen(start) ? start[i] : ' ') ^ (masked ? MASK[i % 4] : 0)));
    return frame;
}

static void websocket_heartbeats_are_told_from_messages(void **state)
{
    static const struct {
        const char *start;
        size_t length;
        uint8_t first;
        bool real;
    } FRAMES[] = {
        {"", 0, 0x89, false},
        {"pong", 4, 0x8a, false},
        {"", 2, 0x88, false},
        {"{\"type\":\"ping\"}", 15, 0x81, false},
        {"{\"event\":\"ping\",\"tree\":[", 300, 0x81, false},
        {"{\"type\":\"pinged\"}", 17, 0x81, true},
        {"ping", 4, 0x81, true},
        {"", 0, 0x81, true},
        {"{\"type\":\"ping\"}", 70000, 0x82, true},
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    FrameScan scan = {0};

    for (int round = 0; round < 1000; round++) {
        int pick = g_rand_int_range(random, 0, G_N_ELEMENTS(FRAMES));
        g_autoptr(GString) frame =
            frame_new(FRAMES[pick].first, FRAMES[pick].start, FRAMES[pick].length, round % 2);
        bool real = false;

        for (size_t at = 0, piece; at < frame->len; at += piece) {
            piece = next_piece(random, frame->len - at);
            real |= frames_scan(&scan, frame->str + at, piece);
        }
        assert_int_equal(real, FRAMES[pick].real);
    }
}

static void event_stream_comments_are_heartbeats(void **state)
{
    EventScan scan = {0};

    assert_false(heartbeat_scan_events(&scan, ": a\r\n\r\n: b", 10));
    assert_false(heartbeat_scan_events(&scan, "data: c\n\n", 9));
    assert_true(heartbeat_scan_events(&scan, "data", 4));
    assert_true(heartbeat_scan_events(&scan, ": d", 3));
    assert_false(heartbeat_scan_events(&scan, "\n\n", 2));
}

static void hot_reload_requests_are_recognised(void **state)
{
    static const struct {
        const char *target;
        const char *name;
        const char *value;
        TrafficKind kind;
    } CASES[] = {
        {"/", "Accept", "text/html", TRAFFIC_REAL},
        {"/?next=/_next/hmr", "Accept", "*/*", TRAFFIC_REAL},
        {"/", "Accept", "text/x-vite-ping", TRAFFIC_FETCH_POLL},
        {"/", "Sec-WebSocket-Protocol", "chat", TRAFFIC_REAL},
        {"/", "Sec-WebSocket-Protocol", "vite-ping", TRAFFIC_POLL},
        {"/", "Sec-WebSocket-Protocol", "vite-hmr", TRAFFIC_VITE_SOCKET},
        {"/base/_next/hmr?id=1", "Sec-WebSocket-Key", "k", TRAFFIC_RECONNECT},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        Header header = {CASES[i].name, CASES[i].value, strlen(CASES[i].name), strlen(CASES[i].value)};
        Head request = {.target = CASES[i].target,
                        .headers = &header,
                        .count = 1,
                        .upgrade = header_starts(&header, "sec-websocket") ? "websocket" : NULL};

        assert_int_equal(heartbeat_classify(&request), CASES[i].kind);
    }
}

static void a_secret_is_masked_across_pieces(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);

    for (int round = 0; round < 2000; round++) {
        g_autoptr(GString) text = g_string_new(NULL);
        g_autoptr(GString) out = g_string_new(NULL);
        g_auto(Mask) mask = {.secret = "abaab"};

        for (int i = 0; i < 60; i++)
            g_string_append_c(text, "aabx"[g_rand_int_range(random, 0, 4)]);
        for (size_t at = 0, piece; at < text->len; at += piece) {
            piece = next_piece(random, MIN(text->len - at, 9));
            mask_feed(&mask, text->str + at, piece, out);
            /* Nothing that cannot be the secret is delayed. */
            if (text->str[at + piece - 1] == 'x')
                assert_int_equal(out->len, at + piece);
        }
        mask_feed(&mask, "", 0, out);
        g_string_replace(text, mask.secret, "*****", 0);
        assert_string_equal(out->str, text->str);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(websocket_heartbeats_are_told_from_messages),
        cmocka_unit_test(event_stream_comments_are_heartbeats),
        cmocka_unit_test(hot_reload_requests_are_recognised),
        cmocka_unit_test(a_secret_is_masked_across_pieces),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
