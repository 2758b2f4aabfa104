/* The guest's HTTP server, over a socket pair. */
#include "unit.h"

#include "guest/http.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/socket.h>

#define HEAD(line) line " HTTP/1.1\r\nAuthorization: Bearer secret\r\n"
#define LAST "Connection: close\r\n\r\n"
#define FILE_BYTES (3 * MIB)

static int clients_left;
static size_t flooded_bytes;

static bool echo(Request *req, GError **error)
{
    cJSON *json = cJSON_CreateObject();
    size_t length = 0;
    const char *body = g_bytes_get_data(request_body(req), &length);

    json_add_string(json, "name", request_param(req, "name"));
    json_add_string(json, "q", request_query(req, "q"));
    json_add_text(json, "body", body, length);
    request_add_header(req, "X-Name", "%s", request_param(req, "name"));
    request_reply_json(req, 200, json);
    return true;
}

static void on_left(void *data)
{
    clients_left++;
}

static bool later(Request *req, GError **error)
{
    request_hold(req, call_later(NULL, request_reply_done, req));
    return true;
}

static void flood(void *req)
{
    static const char BLOCK[4096];

    do
        flooded_bytes += sizeof BLOCK;
    while (request_write(req, BLOCK, sizeof BLOCK));
}

static bool start_flood(Request *req, GError **error)
{
    request_begin(req, 200, "application/octet-stream");
    request_on_close(req, on_left, NULL);
    request_on_drain(req, flood, req);
    flood(req);
    return true;
}

static bool send_file(Request *req, GError **error)
{
    int fd = memfd_create("file", MFD_CLOEXEC);

    assert_int_equal(pwrite(fd, "end", 3, FILE_BYTES - 3), 3);
    request_reply_file(req, 200, "application/octet-stream", fd, 1,
                       request_query(req, "short") ? FILE_BYTES : FILE_BYTES - 1);
    return true;
}

static int connect_client(void)
{
    static const Route ROUTES[] = {
        {"POST", "/echo/{name}/x", echo, 64},
        {"GET", "/later", later, 0},
        {"GET", "/flood", start_flood, 0},
        {"GET", "/file", send_file, 0},
        {0},
    };
    static const Route *const TABLES[] = {ROUTES, NULL};
    int ends[2];

    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends), 0);
    http_serve(ends[0], TABLES, "secret");
    return ends[1];
}

static void turn_loop(int turns)
{
    while (turns-- > 0)
        ev_run(EV_DEFAULT, EVRUN_NOWAIT);
}

/* Sends `input`, in random pieces if there is a `random`, and returns all that comes until the server ends or
 * falls silent. */
static GString *exchange(const char *input, GRand *random)
{
    GString *output = g_string_new(NULL);
    int fd = connect_client();
    char bytes[64 * KIB];

    for (int silent_turns = 0; silent_turns < 10; turn_loop(1)) {
        size_t piece = random ? (size_t)g_rand_int_range(random, 1, 40) : SIZE_MAX;
        ssize_t sent = write(fd, input, MIN(piece, strlen(input)));
        ssize_t length = read(fd, bytes, sizeof bytes);

        input += MAX(sent, 0);
        g_string_append_len(output, bytes, MAX(length, 0));
        silent_turns = sent > 0 || length > 0 ? 0 : silent_turns + 1;
    }
    close(fd);
    turn_loop(2);
    return output;
}

static void assert_answer(const char *input, const char *status, const char *part)
{
    g_autoptr(GString) output = exchange(input, NULL);

    assert_contains(output->str, status);
    assert_contains(output->str, part);
}

static void decodes_paths_and_queries(void **state)
{
    assert_answer(HEAD("POST /echo/a%2Fb/x?z&q=1+%2B%3D2&q=3") LAST, " 200 ",
                  "{\"name\":\"a/b\",\"q\":\"1 +=2\",\"body\":\"\"}\n");
    assert_answer(HEAD("POST /echo/a%0D%0Ab/x") LAST, " 200 ", "X-Name: a  b\r\n");
    assert_answer(HEAD("POST /echo/a/x?q=%00") LAST, " 400 ", "'q'");
    assert_answer(HEAD("POST /echo//x") LAST, " 404 ", "not_found");
    assert_answer(HEAD("GET /echo/a/x") LAST, " 404 ", "not_found");
}

static void refuses_before_the_body_comes(void **state)
{
    assert_answer("POST /echo/a/x HTTP/1.1\r\nContent-Length: 9\r\n\r\n", " 401 ", "Connection: close");
    assert_answer("GET /later HTTP/1.1\r\nAuthorization: Bearer secreT\r\n\r\n", " 401 ", "unauthorized");
    assert_answer(HEAD("POST /echo/a/x") "Content-Length: 65\r\n\r\n", " 413 ", "64 bytes");
    assert_answer(HEAD("POST /echo/a/x") "Content-Length: 1\r\nContent-Length: 2\r\n\r\n", " 400 ",
                  "malformed");
    assert_answer(HEAD("POST /echo/a/x") "Content-Length: 1\r\nExpect: 100-continue\r\n\r\n", " 100 ",
                  "Continue");
}

static void bounds_a_chunked_body(void **state)
{
    g_autofree char *input =
        g_strdup_printf(HEAD("POST /echo/a/x") "Transfer-Encoding: chunked\r\n\r\n41\r\n%65d\r\n", 0);

    assert_answer(input, " 413 ", "64 bytes");
}

static void sends_a_file_and_goes_on(void **state)
{
    g_autoptr(GString) whole = exchange(HEAD("GET /file") "\r\n" HEAD("GET /later") LAST, NULL);
    g_autoptr(GString) cut = exchange(HEAD("GET /file?short") "\r\n" HEAD("GET /later") LAST, NULL);

    assert_contains(strstr(whole->str, "\r\n\r\n") + 4 + FILE_BYTES - 4, "endHTTP/1.1 204 ");
    assert_string_equal(cut->str + cut->len - 3, "end");
}

static void holds_back_a_stream_and_notices_the_client_leave(void **state)
{
    static const char INPUT[] = HEAD("GET /flood") "\r\n";
    int fd = connect_client();
    char bytes[64 * KIB];

    assert_int_equal(write(fd, INPUT, strlen(INPUT)), strlen(INPUT));
    turn_loop(100);
    assert_in_range(flooded_bytes, 1, MIB);
    for (int i = 0; i < 200; i++, turn_loop(1))
        assert_true(read(fd, bytes, sizeof bytes) != 0);
    assert_true(flooded_bytes > 2 * MIB);
    assert_int_equal(clients_left, 0);
    close(fd);
    turn_loop(3);
    assert_int_equal(clients_left, 1);
}

static const char PIPELINE[] = HEAD("POST /echo/one/x") "Empty:\r\nContent-Length: 3\r\n\r\nabc"    //
    HEAD("GET /later") "\r\n"                                                                       //
    HEAD("POST /echo/two/x?q=1") "Transfer-Encoding: chunked\r\n\r\n1\r\nd\r\n2\r\nef\r\n0\r\n\r\n" //
    HEAD("GET /later") LAST;

static void answers_alike_however_requests_are_cut(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GString) expected = exchange(PIPELINE, NULL);

    assert_contains(expected->str, "\"body\":\"abc\"}\nHTTP/1.1 204 ");
    assert_contains(expected->str, "\"body\":\"def\"}\nHTTP/1.1 204 ");
    for (int round = 0; round < 300; round++) {
        g_autoptr(GString) actual = exchange(PIPELINE, random);

        assert_string_equal(actual->str, expected->str);
    }
}

static void survives_damaged_requests(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);

    for (int round = 0; round < 1000; round++) {
        g_autofree char *input = g_strdup(PIPELINE);

        for (int edits = 0; edits < 2; edits++)
            input[g_rand_int_range(random, 0, sizeof PIPELINE - 1)] = (char)g_rand_int_range(random, 0, 256);

        g_autoptr(GString) output = exchange(input, random);
        assert_true(!output->len || g_str_has_prefix(output->str, "HTTP/1.1 "));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(decodes_paths_and_queries),
        cmocka_unit_test(refuses_before_the_body_comes),
        cmocka_unit_test(bounds_a_chunked_body),
        cmocka_unit_test(sends_a_file_and_goes_on),
        cmocka_unit_test(holds_back_a_stream_and_notices_the_client_leave),
        cmocka_unit_test(answers_alike_however_requests_are_cut),
        cmocka_unit_test(survives_damaged_requests),
    };

    (void)signal(SIGPIPE, SIG_IGN);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
