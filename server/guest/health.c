#include "guest/health.h"

#include "guest/loopback.h"
#include "lib/stream.h"

#include <http_parser.h>
#include <string.h>

#define FRESH_MS 3000
#define ANSWER_TIMEOUT_S 30.0 /* a dev server may compile the page first */
#define MIN_REQUEST_INTERVAL_S 0.05
#define REQUEST_SLOWDOWN 10 /* a request costs the app more than a refused connection does */
#define MAX_REQUEST_INTERVAL_S 3.0
#define MAX_READ_BYTES MIB
/* A listener that keeps a connection this long, or drops this many, is no passing one. */
#define LASTING_S 1.0
#define LASTING_DROPS 5

static struct {
    int port;
    char *path;
    bool expected;
    void (*on_result)(void);
    ev_tstamp since;

    bool asking;
    Call *step; /* the dial, the wait for an answer, or the pause before the next try */
    Stream *stream;
    http_parser parser;

    ev_tstamp connected_at;
    int unanswered; /* connections that were dropped; LASTING_DROPS once there has been an answer */

    bool stale;
    bool ever_good;
    int http_status;
    int64_t checked_at_ms;
} health;

static void ask(void);

static void on_pause_over(void *data, const GError *error)
{
    health.step = NULL;
    ask();
}

static void record(int http_status)
{
    if (health_is_good())
        health.since = ev_now(EV_DEFAULT);
    g_clear_pointer(&health.step, call_cancel);
    health.asking = health.stale = false;
    health.unanswered = http_status ? LASTING_DROPS : health.unanswered + (health.stream != NULL);
    health.http_status = http_status;
    health.checked_at_ms = now_ms();
    health.ever_good |= health_is_good();
    if (health.expected && !health_is_good()) {
        double delay_s = loopback_retry_delay_s(health.since);

        if (health.stream)
            delay_s = CLAMP(delay_s * REQUEST_SLOWDOWN, MIN_REQUEST_INTERVAL_S, MAX_REQUEST_INTERVAL_S);
        health.step = call_after(delay_s, on_pause_over, NULL);
    }
    health.on_result();
}

static void on_end(void *data, const GError *error)
{
    if (health.asking)
        record(0);
    g_clear_pointer(&health.stream, stream_free);
}

static int on_head(http_parser *parser)
{
    if (parser->status_code >= HTTP_STATUS_OK && health.asking)
        record(parser->status_code);
    return 0;
}

/* The body is read too: many servers log an error if their client hangs up early. */
static void on_read(void *data, const char *bytes, size_t length)
{
    static const http_parser_settings SETTINGS = {.on_headers_complete = on_head};
    size_t *total = data;

    *total += length;
    if (http_parser_execute(&health.parser, &SETTINGS, bytes, length) != length || *total > MAX_READ_BYTES)
        on_end(NULL, NULL);
}

static void on_timeout(void *data, const GError *error)
{
    health.step = NULL;
    on_end(NULL, NULL);
}

static void on_dialled(void *data, int fd, bool on_any)
{
    static const StreamHandler HANDLER = {.on_read = on_read, .on_end = on_end};
    static size_t read_bytes;

    health.step = NULL;
    if (fd < 0) {
        record(0);
        return;
    }

    g_autofree char *request = g_strdup_printf("GET %s HTTP/1.1\r\nHost: localhost:%d\r\nAccept: */*\r\n"
                                               "User-Agent: sandboxd-health\r\nConnection: close\r\n\r\n",
                                               health.path, health.port);
    read_bytes = 0;
    health.connected_at = ev_now(EV_DEFAULT);
    http_parser_init(&health.parser, HTTP_RESPONSE);
    health.stream = stream_new(fd, &HANDLER, &read_bytes);
    stream_write(health.stream, request, strlen(request));
    health.step = call_after(ANSWER_TIMEOUT_S, on_timeout, NULL);
}

static void stop_asking(void)
{
    g_clear_pointer(&health.step, call_cancel);
    g_clear_pointer(&health.stream, stream_free);
    health.asking = false;
}

static void ask(void)
{
    stop_asking();
    health.asking = true;
    health.step = loopback_dial(health.port, on_dialled, NULL);
}

void health_follow(int port, const char *path, bool expected, void (*on_result)(void))
{
    stop_asking();
    str_set(&health.path, path);
    health.port = port;
    health.expected = expected;
    health.on_result = on_result;
    health.since = ev_now(EV_DEFAULT);
    health.stale = health.ever_good = false;
    health.http_status = health.unanswered = 0;
    if (port)
        ask();
}

void health_refresh(void)
{
    if (health.port && !health.asking && now_ms() - health.checked_at_ms > FRESH_MS)
        ask();
}

void health_recheck(void)
{
    if (!health.port)
        return;
    health.since = ev_now(EV_DEFAULT);
    health.stale = true;
    ask();
}

bool health_is_stale(void)
{
    return health.stale;
}

bool health_is_good(void)
{
    return health.http_status >= HTTP_STATUS_OK && health.http_status < HTTP_STATUS_BAD_REQUEST;
}

bool health_was_ever_good(void)
{
    return health.ever_good;
}

int health_http_status(void)
{
    return health.http_status;
}

int64_t health_checked_at_ms(void)
{
    return health.checked_at_ms;
}

bool health_is_booting(int port)
{
    return port == health.port && health.expected && health.unanswered < LASTING_DROPS &&
           !(health.stream && ev_now(EV_DEFAULT) - health.connected_at >= LASTING_S);
}
