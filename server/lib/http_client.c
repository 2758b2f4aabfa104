#include "lib/http_client.h"

#include <curl/curl.h>
#include <string.h>

#define DEFAULT_MAX_BODY (16 * MIB)
#define MAX_HEAD_BYTES (64 * KIB)
#define RECEIVE_BYTES (256 * KIB)
#define IDLE_CONNECTIONS 128L
#define CONNECT_TIMEOUT_MS 10000L

typedef struct {
    Call call;
    CURL *easy;
    struct curl_slist *headers;
    char *json_body;
    HttpRequest request; /* only its limits and callbacks stay valid */
    HttpResponse response;
    size_t head_bytes;
    GError *error; /* ours, which outranks libcurl's */
    Call *resuming;
    bool streaming;
    bool paused;
    bool cancelled;
    HttpDoneFn *done;
    void *data;
} Transfer;

static CURLM *multi;
static ev_timer timer;
/* libcurl forbids changing its handles from its callbacks, so those started or cancelled there wait here. */
static bool inside_curl;
static GQueue to_add;
static GQueue to_free;

static void transfer_free(Transfer *transfer)
{
    g_queue_remove(&to_add, transfer);
    curl_multi_remove_handle(multi, transfer->easy);
    curl_easy_cleanup(transfer->easy);
    curl_slist_free_all(transfer->headers);
    g_clear_pointer(&transfer->resuming, call_cancel);
    g_string_free(transfer->response.body, true);
    g_hash_table_unref(transfer->response.headers);
    g_clear_error(&transfer->error);
    g_free(transfer->json_body);
    g_free(transfer);
}

static void transfer_cancel(Call *call)
{
    Transfer *transfer = (Transfer *)call;

    transfer->cancelled = true;
    if (inside_curl)
        g_queue_push_tail(&to_free, transfer);
    else
        transfer_free(transfer);
}

static void transfer_finish(Transfer *transfer, CURLcode result)
{
    if (result != CURLE_OK && !transfer->error)
        transfer->error = error_new(ERROR_UNAVAILABLE, "%s", curl_easy_strerror(result));
    else if (result == CURLE_OK)
        g_clear_error(&transfer->error); /* one address was refused, but another served */

    /* First, so that the callback's next request finds the connection free. */
    curl_multi_remove_handle(multi, transfer->easy);
    if (transfer->done)
        transfer->done(transfer->data, transfer->error ? NULL : &transfer->response, transfer->error);
    transfer_free(transfer);
}

static void leave_curl(void)
{
    Transfer *transfer = NULL;
    int left = 0;

    inside_curl = false;
    while ((transfer = g_queue_pop_head(&to_free)))
        transfer_free(transfer);
    while ((transfer = g_queue_pop_head(&to_add)))
        curl_multi_add_handle(multi, transfer->easy);
    for (CURLMsg *message; (message = curl_multi_info_read(multi, &left));) {
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &transfer);
        transfer_finish(transfer, message->data.result);
    }
}

static void drive(curl_socket_t fd, int flags)
{
    inside_curl = true;
    curl_multi_socket_action(multi, fd, flags, &(int){0});
    leave_curl();
}

static void on_socket_ready(struct ev_loop *loop, ev_io *watcher, int events)
{
    drive(watcher->fd, (events & EV_READ ? CURL_CSELECT_IN : 0) | (events & EV_WRITE ? CURL_CSELECT_OUT : 0));
}

static void on_timer(struct ev_loop *loop, ev_timer *watcher, int events)
{
    drive(CURL_SOCKET_TIMEOUT, 0);
}

static int on_socket_change(CURL *easy, curl_socket_t fd, int what, void *unused, void *assigned)
{
    ev_io *watcher = assigned;

    if (watcher)
        ev_io_stop(EV_DEFAULT, watcher);
    if (what == CURL_POLL_REMOVE) {
        g_free(watcher);
        return 0;
    }
    if (!watcher) {
        watcher = g_new(ev_io, 1);
        curl_multi_assign(multi, fd, watcher);
    }
    ev_io_init(watcher, on_socket_ready, fd,
               (what & CURL_POLL_IN ? EV_READ : 0) | (what & CURL_POLL_OUT ? EV_WRITE : 0));
    ev_io_start(EV_DEFAULT, watcher);
    return 0;
}

static int on_timer_change(CURLM *unused_multi, long timeout_ms, void *unused)
{
    ev_timer_stop(EV_DEFAULT, &timer);
    if (timeout_ms >= 0) {
        ev_timer_set(&timer, timeout_ms ? (double)timeout_ms / 1000 : -1, 0);
        ev_timer_start(EV_DEFAULT, &timer);
    }
    return 0;
}

static void end_head(Transfer *transfer)
{
    long status = 0;

    curl_easy_getinfo(transfer->easy, CURLINFO_RESPONSE_CODE, &status);
    if (status < 200) {
        g_hash_table_remove_all(transfer->response.headers);
    } else if (!transfer->response.status) {
        transfer->response.status = (int)status;
        transfer->streaming = status < 400 && transfer->request.on_data;
        if (status < 400 && transfer->request.on_head)
            transfer->request.on_head(transfer->data, &transfer->response);
    }
}

static size_t on_header(char *line, size_t one, size_t length, void *data)
{
    Transfer *transfer = data;
    const char *colon = memchr(line, ':', length);

    if (transfer->cancelled || (transfer->head_bytes += length) > MAX_HEAD_BYTES)
        return 0;
    if (line[0] == '\r' || line[0] == '\n')
        end_head(transfer);
    else if (colon)
        g_hash_table_insert(transfer->response.headers, g_ascii_strdown(line, colon - line),
                            g_strstrip(g_strndup(colon + 1, length - (size_t)(colon + 1 - line))));
    return length;
}

static size_t on_body(char *bytes, size_t one, size_t length, void *data)
{
    Transfer *transfer = data;
    size_t limit = transfer->request.max_body_bytes ? transfer->request.max_body_bytes : DEFAULT_MAX_BODY;

    if (transfer->cancelled)
        return 0;
    if (transfer->paused)
        return CURL_WRITEFUNC_PAUSE;
    if (transfer->streaming) {
        transfer->paused = length && !transfer->request.on_data(transfer->data, bytes, length);
    } else if (transfer->response.body->len + length <= limit) {
        g_string_append_len(transfer->response.body, bytes, (gssize)length);
    } else {
        g_clear_error(&transfer->error);
        transfer->error = error_new(ERROR_UNAVAILABLE, "the reply is larger than %zu bytes", limit);
        return 0;
    }
    return length;
}

static curl_socket_t on_open_socket(void *data, curlsocktype purpose, struct curl_sockaddr *target)
{
    Transfer *transfer = data;
    Address address = {0};

    memcpy(&address, &target->addr, MIN(target->addrlen, sizeof address));
    if (!transfer->request.allow_address || transfer->request.allow_address(&address))
        return socket(target->family, target->socktype | SOCK_CLOEXEC, target->protocol);
    if (!transfer->error)
        transfer->error = error_new(ERROR_FORBIDDEN, "%s is not a public address",
                                    address_ip(&address, (char[INET6_ADDRSTRLEN]){0}));
    return CURL_SOCKET_BAD;
}

static void client_init(void)
{
    curl_global_init(CURL_GLOBAL_DEFAULT);
    multi = curl_multi_init();
    ev_init(&timer, on_timer);
    curl_multi_setopt(multi, CURLMOPT_SOCKETFUNCTION, on_socket_change);
    curl_multi_setopt(multi, CURLMOPT_TIMERFUNCTION, on_timer_change);
    curl_multi_setopt(multi, CURLMOPT_MAXCONNECTS, IDLE_CONNECTIONS);
}

static void set_body(Transfer *transfer, const HttpRequest *request, const char *method)
{
    const void *body = request->body;
    size_t length = request->body_length;

    if (request->json) {
        g_autofree char *type = g_strconcat("Content-Type: ", request->json_type ?: "application/json", NULL);

        body = transfer->json_body = json_print(request->json);
        length = strlen(body);
        transfer->headers = curl_slist_append(transfer->headers, type);
    }
    if (length || method[0] == 'P') { /* POST, PUT and PATCH state even an empty body's length */
        curl_easy_setopt(transfer->easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)length);
        curl_easy_setopt(transfer->easy, CURLOPT_POSTFIELDS, length ? body : "");
        transfer->headers = curl_slist_append(transfer->headers, "Expect:");
    }
    if (length > RECEIVE_BYTES)
        curl_easy_setopt(transfer->easy, CURLOPT_UPLOAD_BUFFERSIZE, (long)RECEIVE_BYTES);
}

Call *http_start(const HttpRequest *request, HttpDoneFn *done, void *data)
{
    if (!multi)
        client_init();

    const char *method = request->method ? request->method : "GET";
    Transfer *transfer = g_new(Transfer, 1);
    CURL *easy = curl_easy_init();

    *transfer = (Transfer){
        .call.cancel = transfer_cancel, .easy = easy, .request = *request, .done = done, .data = data};
    transfer->response.body = g_string_new(NULL);
    transfer->response.headers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (const char *const *header = request->headers; header && *header; header++)
        transfer->headers = curl_slist_append(transfer->headers, *header);
    set_body(transfer, request, method);

    curl_easy_setopt(easy, CURLOPT_PRIVATE, transfer);
    curl_easy_setopt(easy, CURLOPT_URL, request->url);
    curl_easy_setopt(easy, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, method);
    if (str_equal(method, "HEAD"))
        curl_easy_setopt(easy, CURLOPT_NOBODY, 1L);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, transfer->headers);
    curl_easy_setopt(easy, CURLOPT_UNIX_SOCKET_PATH, request->unix_socket);
    if (request->ca_file) {
        curl_easy_setopt(easy, CURLOPT_CAINFO, request->ca_file);
        curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
    }
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(easy, CURLOPT_PROXY, "");
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L); /* a cancel does not wait for the resolver's thread */
    curl_easy_setopt(easy, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS, CONNECT_TIMEOUT_MS);
    curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, (long)(request->timeout_s * 1000));
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, transfer);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, transfer);
    curl_easy_setopt(easy, CURLOPT_OPENSOCKETFUNCTION, on_open_socket);
    curl_easy_setopt(easy, CURLOPT_OPENSOCKETDATA, transfer);
    /* A pooled connection, to a guest say, would bypass the address check. */
    curl_easy_setopt(easy, CURLOPT_FRESH_CONNECT, (long)(request->allow_address != NULL));
    curl_easy_setopt(easy, CURLOPT_FORBID_REUSE, (long)(request->allow_address != NULL));
    if (request->on_data)
        curl_easy_setopt(easy, CURLOPT_BUFFERSIZE, (long)RECEIVE_BYTES);

    if (inside_curl)
        g_queue_push_tail(&to_add, transfer);
    else
        curl_multi_add_handle(multi, easy);
    return &transfer->call;
}

static void on_resume(void *data, const GError *error)
{
    Transfer *transfer = data;

    transfer->resuming = NULL;
    transfer->paused = false;
    inside_curl = true;
    curl_easy_pause(transfer->easy, CURLPAUSE_CONT);
    leave_curl();
}

void http_resume(Call *call)
{
    Transfer *transfer = (Transfer *)call;

    if (transfer->paused && !transfer->resuming)
        transfer->resuming = call_later(NULL, on_resume, transfer);
}

const char *http_header(const HttpResponse *response, const char *lower_case_name)
{
    return g_hash_table_lookup(response->headers, lower_case_name);
}

cJSON *http_json(const HttpResponse *response)
{
    return json_parse_lossy(response->body->str, response->body->len, NULL);
}
