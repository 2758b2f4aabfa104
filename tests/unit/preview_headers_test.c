#include "gateway/preview_headers.h"

#include "unit.h"

#define NAME "s-01arz3ndektsv4rrffq69g5fav-3000.preview.example.com"
#define HOST NAME ":8080"
#define START "POST /p HTTP/1.1\r\nHost: localhost:3000\r\n"
#define FORWARDED(host, scheme)                                                                              \
    "X-Forwarded-For: 192.0.2.1\r\nX-Forwarded-Host: " host "\r\nX-Forwarded-Proto: " scheme "\r\n"

static void read_head(Message *message, enum http_parser_type type, const char *start, const char *headers)
{
    g_autoptr(GString) text = g_string_new(NULL);

    g_string_printf(text, "%s\r\n%s\r\n", start, headers);
    message_begin(message, type, false);
    assert_true(message_read_head(message, text, NULL) && message->has_head);
}

static void assert_policy(bool https, const char *request_headers, const char *response_headers,
                          const char *expected)
{
    g_autoptr(GArray) exposed = g_array_new(false, false, sizeof(int));
    g_autoptr(GString) out = g_string_new(NULL);
    Message request = {0};
    Message response = {0};
    PreviewView view = {&request.head, &(Visitor){.ip = "192.0.2.1", .https = https},
                        &(Sandbox){.address = "10.9.0.2", .exposed = exposed},
                        &(Port){.number = 3000, .host = "localhost:3000"}};

    g_array_append_vals(exposed, (int[]){3000, 81}, 2);
    table.console_url = "http://console.example.com";
    read_head(&request, HTTP_REQUEST, "POST /p HTTP/1.1\r\nHost: " HOST, request_headers);
    if (response_headers) {
        read_head(&response, HTTP_RESPONSE, "HTTP/1.1 200 OK", response_headers);
        preview_headers_response(&view, &response.head, out);
    } else {
        preview_headers_request(&view, out);
    }
    message_clear(&request);
    message_clear(&response);
    assert_string_equal(out->str, expected);
}

static void the_app_is_at_localhost_and_learns_its_public_name(void **state)
{
    assert_policy(
        true,
        "Cookie: a=b\r\nX-Forwarded-Host: forged\r\nx_forwarded_for: forged\r\nForwarded: forged\r\n"
        "X-Real-IP: forged\r\nProxy: forged\r\n",
        NULL, START "Cookie: a=b\r\n" FORWARDED(HOST, "https"));
}

static void the_pages_own_requests_agree_throughout(void **state)
{
    assert_policy(true, "Origin: https://" HOST "\r\nReferer: https://" HOST "/form?x\r\n", NULL,
                  START
                  "Origin: http://localhost:3000\r\nReferer: http://localhost:3000/form?x\r\n" FORWARDED(
                      "localhost:3000", "http"));
}

static void foreign_origins_stay_foreign(void **state)
{
    static const char *const ORIGINS[] = {
        "https://evil.example", "null", "https://" NAME, "http://" HOST, "https://" HOST ".evil.example",
        "http://localhost:5173"};

    for (size_t i = 0; i < G_N_ELEMENTS(ORIGINS); i++) {
        g_autofree char *header = g_strdup_printf("Origin: %s\r\n", ORIGINS[i]);
        g_autofree char *expected = g_strconcat(START, header, FORWARDED(HOST, "https"), NULL);

        assert_policy(true, header, NULL, expected);
    }
    assert_policy(false, "Origin: http://localhost:3000\r\nReferer: http://localhost:3000/\r\n", NULL,
                  START "Origin: null\r\n" FORWARDED(HOST, "http"));
}

static void redirects_point_at_the_preview(void **state)
{
    static const char *const CASES[][2] = {
        {"http://localhost:3000/a?b#c", "https://" HOST "/a?b#c"},
        {"HTTPS://LOCALHOST:3000", "https://" HOST},
        {"//127.0.0.1:3000/", "https://" HOST "/"},
        {"http://[::1]:3000/", "https://" HOST "/"},
        {"http://10.9.0.2:3000/", "https://" HOST "/"},
        {"http://localhost/a", "https://" HOST "/a"},
        {"http://" NAME ":3000/a", "https://" HOST "/a"},
        {"http://localhost:81/a", "https://s-01arz3ndektsv4rrffq69g5fav-81.preview.example.com:8080/a"},
        {"http://localhost:82/", NULL},
        {"http://localhost:3000@evil.example/", NULL},
        {"http://localhost.example:3000/", NULL},
        {"https://example.com/?next=http://localhost:3000/", NULL},
        {"/relative", NULL},
        {"//", NULL},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autofree char *given = g_strdup_printf("Location: %s\r\n", CASES[i][0]);
        g_autofree char *expected = g_strdup_printf("Location: %s\r\n", CASES[i][CASES[i][1] != NULL]);

        assert_policy(true, "", given, expected);
    }
}

static void cookies_stay_on_the_previews_host(void **state)
{
    assert_policy(false, "",
                  "Set-Cookie: domain=x; Domain=localhost; Path=/;\tDOMAIN = .example.com; HttpOnly\r\n"
                  "Clear-Site-Data: \"cookies\"\r\nClear-Site-Data: \"cache\"\r\n",
                  "Set-Cookie: domain=x; Path=/; HttpOnly\r\nClear-Site-Data: \"cache\"\r\n");
}

static void the_console_may_frame_a_preview(void **state)
{
    assert_policy(false, "",
                  "X-Frame-Options: DENY\r\nContent-Security-Policy: img-src *; frame-ancestors "
                  "'self';base-uri 'none'\r\n",
                  "Content-Security-Policy: img-src *; frame-ancestors 'self' "
                  "http://console.example.com;base-uri 'none'\r\n");
}

static void assert_visitor(const char *headers, bool trusted, const char *ip, bool https)
{
    Message request = {0};

    read_head(&request, HTTP_REQUEST, "GET / HTTP/1.0", headers);

    Visitor visitor = visitor_identify(&request.head, "192.0.2.9", trusted);
    message_clear(&request);
    assert_string_equal(visitor.ip, ip);
    assert_int_equal(visitor.https, https);
}

static void only_a_trusted_peer_speaks_for_the_client(void **state)
{
    const char *claims = "X-Forwarded-For: 192.0.2.1\r\nX-Forwarded-Proto: https\r\n";

    assert_visitor(claims, false, "192.0.2.9", false);
    assert_visitor(claims, true, "192.0.2.1", true);
    assert_visitor("X-Forwarded-For: 192.0.2.1, 2001:db8::1, 127.0.0.1\r\n", true, "2001:db8::1", false);
    assert_visitor("X-Forwarded-For: nonsense, 127.0.0.1\r\n", true, "127.0.0.1", false);
    assert_visitor("X-Forwarded-For: ,\r\n", true, "192.0.2.9", false);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_app_is_at_localhost_and_learns_its_public_name),
        cmocka_unit_test(the_pages_own_requests_agree_throughout),
        cmocka_unit_test(foreign_origins_stay_foreign),
        cmocka_unit_test(redirects_point_at_the_preview),
        cmocka_unit_test(cookies_stay_on_the_previews_host),
        cmocka_unit_test(the_console_may_frame_a_preview),
        cmocka_unit_test(only_a_trusted_peer_speaks_for_the_client),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
