#include "core/guest.h"

#include "core/reconcile.h"
#include "lib/wire.h"

typedef struct {
    Call call;
    Sandbox *sandbox;
    Call *transfer;
    Call *ending;
    void (*on_head)(void *data, const HttpResponse *response);
    bool (*on_data)(void *data, const char *bytes, size_t length);
    HttpDoneFn *done;
    GuestReplyFn *done_json; /* in place of `done` */
    void *data;
} GuestCall;

static void guest_call_free(Call *call)
{
    GuestCall *guest = (GuestCall *)call;

    g_clear_pointer(&guest->transfer, call_cancel);
    g_clear_pointer(&guest->ending, call_cancel);
    sandbox_unref(guest->sandbox);
    g_free(guest);
}

static void finish(GuestCall *guest, const HttpResponse *response, const GError *error)
{
    g_clear_pointer(&guest->transfer, call_cancel);
    g_clear_pointer(&guest->ending, call_cancel);
    if (guest->done_json && !error) {
        g_autoptr(cJSON) reply = response->body->len ? http_json(response) : cJSON_CreateObject();
        g_autoptr(GError) broken = NULL;

        if (!cJSON_IsObject(reply))
            broken = error_new(ERROR_SANDBOX_UNAVAILABLE, "the sandbox's reply is not a JSON object");
        guest->done_json(guest->data, broken ? NULL : reply, broken);
    } else if (guest->done_json) {
        guest->done_json(guest->data, NULL, error);
    } else if (guest->done) {
        guest->done(guest->data, response, error);
    }
    guest_call_free(&guest->call);
}

GError *guest_refusal(int status, const cJSON *body)
{
    if (status == 401) /* about our token, not the caller's */
        return error_new(ERROR_SANDBOX_UNAVAILABLE, "the sandbox's guest refused the control plane");
    return error_from_json(status, body);
}

GError *guest_unreachable(const GError *cause)
{
    GError *error = NULL;

    if (engine_check(&error))
        error = error_new(ERROR_SANDBOX_UNAVAILABLE, "the sandbox did not answer: %s", cause->message);
    return error;
}

static void on_transferred(void *data, const HttpResponse *response, const GError *error)
{
    GuestCall *guest = data;
    g_autoptr(GError) failure = NULL;

    guest->transfer = NULL;
    if (error) {
        failure = guest_unreachable(error);
        reconcile_soon(guest->sandbox);
    } else if (response->status >= 400) {
        g_autoptr(cJSON) body = http_json(response);

        failure = guest_refusal(response->status, body);
    }
    finish(guest, response, failure);
}

static void on_ended(void *data, const GError *error)
{
    ((GuestCall *)data)->ending = NULL;
    finish(data, NULL, error);
}

static void on_head(void *data, const HttpResponse *response)
{
    GuestCall *guest = data;

    guest->on_head(guest->data, response);
}

static bool on_data(void *data, const char *bytes, size_t length)
{
    GuestCall *guest = data;

    return guest->on_data(guest->data, bytes, length);
}

bool guest_require_address(const Sandbox *sandbox, GError **error)
{
    /* A deleted sandbox's address may be another's by now. */
    if (!sandbox_exists(sandbox))
        return FAIL(error, ERROR_NOT_FOUND, "the sandbox was deleted");
    return sandbox->record.address || FAIL(error, ERROR_SANDBOX_UNAVAILABLE, "the sandbox is not running");
}

Call *guest_request(Sandbox *sandbox, const HttpRequest *request, HttpDoneFn *done, void *data)
{
    GuestCall *guest = g_new(GuestCall, 1);

    *guest = (GuestCall){.call.cancel = guest_call_free,
                         .sandbox = sandbox_ref(sandbox),
                         .on_head = request->on_head,
                         .on_data = request->on_data,
                         .done = done,
                         .data = data};

    GError *error = NULL;
    if (!guest_require_address(sandbox, &error)) {
        guest->ending = call_later(error, on_ended, guest);
        return &guest->call;
    }

    g_autofree char *url =
        g_strdup_printf("http://%s:%d%s", sandbox->record.address, GUEST_PORT, request->url);
    g_autofree char *token = sandbox_guest_token(sandbox);
    g_autofree char *authorization = g_strconcat("Authorization: Bearer ", token, NULL);
    g_autoptr(GPtrArray) headers = g_ptr_array_new_null_terminated(8, NULL, true);
    HttpRequest full = *request;

    g_ptr_array_add(headers, authorization);
    for (const char *const *header = request->headers; header && *header; header++)
        g_ptr_array_add(headers, (void *)*header);
    full.url = url;
    full.headers = (const char *const *)headers->pdata;
    full.on_head = request->on_head ? on_head : NULL;
    full.on_data = request->on_data ? on_data : NULL;
    guest->transfer = http_start(&full, on_transferred, guest);
    guest->ending = waiters_add(&sandbox->ending, on_ended, guest);
    return &guest->call;
}

void guest_resume(Call *call)
{
    GuestCall *guest = (GuestCall *)call;

    if (guest->transfer)
        http_resume(guest->transfer);
}

Call *guest_call(Sandbox *sandbox, const char *method, const char *path, const cJSON *body, double timeout_s,
                 GuestReplyFn *done, void *data)
{
    HttpRequest request = {
        .method = method, .url = path, .json = body, .timeout_s = timeout_s, .max_body_bytes = 4 * MIB};
    Call *call = guest_request(sandbox, &request, NULL, data);

    ((GuestCall *)call)->done_json = done;
    return call;
}

static void on_sandbox(Sandbox *sandbox, SandboxChange change, const char *reason)
{
    if (change != SANDBOX_ENDED)
        return;

    g_autoptr(GError) error = error_new(ERROR_SANDBOX_UNAVAILABLE, "the sandbox stopped: %s", reason);
    g_clear_pointer(&sandbox->guest_watch, call_cancel);
    g_clear_pointer(&sandbox->guest_status, cJSON_Delete);
    sandbox->guest_current = false;
    waiters_finish(&sandbox->ending, error);
}

static bool guest_start(GError **error)
{
    sandbox_observe(on_sandbox);
    return true;
}

const Module GUEST_MODULE = {.start = guest_start};
