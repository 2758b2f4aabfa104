/* Passes a call to the sandbox's guest, and its reply back. The guest checks the input. */
#include "api/forward.h"

#include "core/guest.h"
#include "lib/heap.h"

static const char *const REQUEST_HEADERS[] = {"range",    "if-match",      "if-none-match",
                                              "if-range", "last-event-id", "accept"};
static const char *const REPLY_HEADERS[] = {"content-range", "content-disposition", "accept-ranges", "etag",
                                            "last-modified"};

const char *forward_target(const Request *req)
{
    const char *id = request_target(req) + (strstr(req->route->path, "{id}") - req->route->path);

    return id + strcspn(id, "/?");
}

static void on_drain(Request *req)
{
    if (request_pending(req))
        guest_resume(request_pending(req));
}

static void copy_headers(Request *req, const HttpResponse *response)
{
    for (size_t i = 0; i < G_N_ELEMENTS(REPLY_HEADERS); i++)
        if (http_header(response, REPLY_HEADERS[i]))
            request_add_header(req, REPLY_HEADERS[i], http_header(response, REPLY_HEADERS[i]));
}

static void on_head(void *data, const HttpResponse *response)
{
    Request *req = data;
    const char *stated = http_header(response, "content-length");
    int64_t length = -1;

    if (stated && !http_header(response, "transfer-encoding"))
        g_ascii_string_to_signed(stated, 10, 0, INT64_MAX, &length, NULL);
    copy_headers(req, response);
    /* Whatever type the guest claims, a browser must not run the body on this origin. */
    request_add_header(req, "content-security-policy", "sandbox; default-src 'none'");
    request_stream_begin(req, response->status, http_header(response, "content-type"), length, on_drain);
    if (req->route->flags & ROUTE_PASSIVE)
        request_let_sleep(req);
}

static bool on_data(void *data, const char *bytes, size_t length)
{
    return request_stream_write(data, bytes, length);
}

static void on_done(void *data, const HttpResponse *response, const GError *error)
{
    if (error && response)
        copy_headers(data, response);
    if (request_resume(data, error))
        request_stream_end(data);
}

static bool send_to_guest(Request *req, GError **error)
{
    g_autoptr(GPtrArray) headers = g_ptr_array_new_null_terminated(4, g_free, true);

    for (size_t i = 0; i < G_N_ELEMENTS(REQUEST_HEADERS); i++) {
        const char *value = request_header(req, REQUEST_HEADERS[i]);

        if (value)
            g_ptr_array_add(headers, g_strconcat(REQUEST_HEADERS[i], ": ", value, NULL));
    }

    HttpRequest call = {.method = req->route->method,
                        .url = forward_target(req),
                        .headers = (const char *const *)headers->pdata,
                        .max_body_bytes = 64 * KIB,
                        .on_head = on_head,
                        .on_data = on_data};
    call.body = request_body(req, &call.body_length);
    heap_note_body(call.body_length);
    return request_await(req, guest_request(req->sandbox, &call, on_done, req));
}

bool forward_to_guest(Request *req, GError **error)
{
    return request_wake(req, send_to_guest);
}
