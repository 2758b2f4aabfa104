#include "guest/agent/acp.h"

#include "lib/lines.h"
#include "lib/stream.h"

#include <string.h>

#define METHOD_NOT_FOUND (-32601)
#define MAX_ERROR_CHARACTERS 2000

/* Reference-counted, so that a callback may close it in the middle of a read. */
struct Acp {
    Stream *writer; /* NULL once closed */
    Stream *reader;
    Lines lines;
    GQueue calls;
    int64_t last_id;
    const AcpHandler *handler;
    void *data;
};

typedef struct {
    Call call;
    Acp *acp;
    int64_t id;
    AcpDoneFn *done;
    void *data;
} AcpCall;

static void send_message(Acp *acp, cJSON *taken)
{
    g_autoptr(cJSON) message = taken;

    json_add_string(message, "jsonrpc", "2.0");
    g_autofree char *text = json_print(message);
    size_t length = strlen(text);
    text[length] = '\n';
    stream_write(acp->writer, text, length + 1);
}

static cJSON *message_new(const char *method, cJSON *params)
{
    cJSON *message = cJSON_CreateObject();

    json_add_string(message, "method", method);
    json_add(message, "params", params);
    return message;
}

static void cancel_call(Call *handle)
{
    AcpCall *call = (AcpCall *)handle;

    g_queue_remove(&call->acp->calls, call);
    g_free(call);
}

static void finish_call(AcpCall *call, const cJSON *result, const GError *error)
{
    AcpCall copy = *call;

    cancel_call(&call->call);
    copy.done(copy.data, result, error);
}

static GError *error_from_agent(const cJSON *failure)
{
    const char *message = json_string(failure, "message");
    const char *details = json_string(json_item(failure, "data"), "details");

    if (!details)
        details = json_string(json_item(failure, "data"), "message");
    if (str_empty(message))
        message = "the agent gave no reason";
    if (g_str_has_prefix(message, "Internal error: "))
        message += strlen("Internal error: ");

    g_autofree char *whole = g_strjoin(": ", message, details, NULL);
    if (g_utf8_strlen(whole, -1) > MAX_ERROR_CHARACTERS)
        *g_utf8_offset_to_pointer(whole, MAX_ERROR_CHARACTERS) = '\0';
    return error_new(ERROR_INTERNAL, "%s", whole);
}

static void handle_response(Acp *acp, const cJSON *message)
{
    const cJSON *failure = json_item(message, "error");

    for (GList *link = acp->calls.head; link; link = link->next) {
        AcpCall *call = link->data;

        if (call->id == json_int(message, "id")) {
            g_autoptr(GError) error = cJSON_IsObject(failure) ? error_from_agent(failure) : NULL;
            finish_call(call, error ? NULL : json_item(message, "result"), error);
            return;
        }
    }
}

static void refuse_request(Acp *acp, const cJSON *id)
{
    cJSON *message = cJSON_CreateObject();
    cJSON *failure = cJSON_AddObjectToObject(message, "error");

    json_add(message, "id", json_copy(id));
    json_add_int(failure, "code", METHOD_NOT_FOUND);
    json_add_string(failure, "message", "Method not found");
    send_message(acp, message);
}

static bool on_line(void *data, const char *line, size_t length)
{
    Acp *acp = data;
    g_autoptr(cJSON) message = json_parse_lossy(line, length, NULL);
    const char *method = json_string(message, "method");
    const cJSON *id = json_item(message, "id");
    const cJSON *params = json_item(message, "params");

    if (!method)
        handle_response(acp, message);
    else if (!id)
        acp->handler->on_notification(acp->data, method, params);
    else if (!acp->handler->on_request(acp->data, id, method, params) && acp->writer)
        refuse_request(acp, id);
    return acp->writer != NULL;
}

static void on_read(void *data, const char *bytes, size_t length)
{
    Acp *acp = g_rc_box_acquire(data);
    g_autoptr(GError) error = NULL;

    if (lines_feed(&acp->lines, bytes, length, on_line, acp, &error) &&
        stream_pending(acp->writer) > ACP_MAX_MESSAGE_BYTES)
        error = error_new(ERROR_TOO_LARGE, "it does not read its input");
    if (error) {
        stream_pause(acp->reader, true);
        acp->handler->on_broken(acp->data, error);
    }
    g_rc_box_release(acp);
}

/* The owner learns more from the process's exit, which follows. */
static void on_end(void *data, const GError *error)
{
}

Acp *acp_new(int to_agent, int from_agent, const AcpHandler *handler, void *data)
{
    static const StreamHandler WRITER = {.on_end = on_end};
    static const StreamHandler READER = {.on_read = on_read, .on_end = on_end};
    Acp *acp = g_rc_box_new0(Acp);

    acp->writer = stream_new(to_agent, &WRITER, acp);
    acp->reader = stream_new(from_agent, &READER, acp);
    acp->lines.max_bytes = ACP_MAX_MESSAGE_BYTES;
    acp->handler = handler;
    acp->data = data;
    return acp;
}

void acp_close(Acp *acp, const GError *error)
{
    g_clear_pointer(&acp->writer, stream_free);
    g_clear_pointer(&acp->reader, stream_free);
    lines_clear(&acp->lines);
    while (acp->calls.head)
        finish_call(acp->calls.head->data, NULL, error);
    g_rc_box_release(acp);
}

Call *acp_call(Acp *acp, const char *method, cJSON *params, AcpDoneFn *done, void *data)
{
    AcpCall *call = g_new(AcpCall, 1);
    cJSON *message = message_new(method, params);

    *call =
        (AcpCall){.call.cancel = cancel_call, .acp = acp, .id = ++acp->last_id, .done = done, .data = data};
    g_queue_push_tail(&acp->calls, call);
    json_add_int(message, "id", call->id);
    send_message(acp, message);
    return &call->call;
}

void acp_notify(Acp *acp, const char *method, cJSON *params)
{
    send_message(acp, message_new(method, params));
}

void acp_reply(Acp *acp, const cJSON *id, cJSON *result)
{
    cJSON *message = cJSON_CreateObject();

    json_add(message, "id", json_copy(id));
    json_add(message, "result", result);
    send_message(acp, message);
}
