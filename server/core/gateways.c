#include "core/gateways.h"

#include "lib/channel.h"
#include "lib/env.h"
#include "lib/wire.h"

#include <sys/stat.h>

#define MAX_CONNECTIONS 256
#define HELLO_TIMEOUT_S 10
#define MIN_TOKEN_LENGTH 32

struct Gateway {
    Channel *channel;
    char *instance;            /* NULL until it has shown the token */
    char ip[INET6_ADDRSTRLEN]; /* empty on the Unix socket */
    Call *hello_limit;
};

typedef struct {
    Call call;
    int64_t ref;
    GSList *silent; /* gateways that have yet to answer */
    bool busy;
    Call *timer;
    DoneFn *done;
    void *data;
} Question;

static const GatewayHandler *handler;
static Listener *listener;
static Address remote_address; /* of the TCP listener, if there is to be one */
static char *token;
static GSList *connections;
static GQueue questions;

cJSON *message_new(const char *type)
{
    cJSON *message = cJSON_CreateObject();

    json_add_string(message, "type", type);
    return message;
}

void gateways_send(Gateway *only, cJSON *message)
{
    for (GSList *item = connections; item; item = item->next) {
        Gateway *gateway = item->data;

        if (gateway->instance && (!only || gateway == only))
            channel_send(gateway->channel, message);
    }
    cJSON_Delete(message);
}

bool gateways_include(const Address *peer)
{
    const char *ip = address_ip(peer, (char[INET6_ADDRSTRLEN]){0});

    for (GSList *item = connections; item && *ip; item = item->next)
        if (((Gateway *)item->data)->instance && str_equal(((Gateway *)item->data)->ip, ip))
            return true;
    return false;
}

static void announce_count(void)
{
    cJSON *message = message_new("gateways");
    int count = 0;

    for (GSList *item = connections; item; item = item->next)
        count += ((Gateway *)item->data)->instance != NULL;
    json_add_int(message, "count", count);
    gateways_send(NULL, message);
}

static void relay_to_others(const Gateway *sender, const cJSON *message)
{
    g_autoptr(cJSON) copy = json_copy(message);

    json_set(copy, "instance", cJSON_CreateString(sender->instance));
    for (GSList *item = connections; item; item = item->next)
        if (item->data != sender && ((Gateway *)item->data)->instance)
            channel_send(((Gateway *)item->data)->channel, copy);
}

static void question_free(Call *call)
{
    Question *question = (Question *)call;

    g_queue_remove(&questions, question);
    g_clear_pointer(&question->timer, call_cancel);
    g_slist_free(question->silent);
    g_free(question);
}

static void on_answered(void *data, const GError *error)
{
    Question *question = data;

    question->timer = NULL;
    question->done(question->data, error);
    question_free(&question->call);
}

static void question_check(Question *question)
{
    if (question->silent)
        return;
    g_clear_pointer(&question->timer, call_cancel);
    question->timer =
        call_later(question->busy ? error_new(ERROR_CONFLICT, "the sandbox's preview is in use") : NULL,
                   on_answered, question);
}

static void note_answer(Question *question, Gateway *gateway, bool busy)
{
    if (!g_slist_find(question->silent, gateway))
        return;
    question->silent = g_slist_remove(question->silent, gateway);
    question->busy |= busy;
    question_check(question);
}

static void gateway_drop(Gateway *gateway, const char *why)
{
    log_info("gateway left", "instance", gateway->instance, "detail", why);
    for (GList *item = questions.head; item; item = item->next)
        note_answer(item->data, gateway, false);
    connections = g_slist_remove(connections, gateway);
    channel_free(gateway->channel);
    g_clear_pointer(&gateway->hello_limit, call_cancel);
    if (gateway->instance)
        announce_count();
    g_free(gateway->instance);
    g_free(gateway);
}

static void on_timeout(void *data, const GError *error)
{
    Question *question = data;

    question->timer = NULL;
    while (question->silent)
        gateway_drop(question->silent->data, "it did not answer");
}

Call *gateways_ask(cJSON *message, double timeout_s, DoneFn *done, void *data)
{
    static int64_t last_ref;
    Question *question = g_new(Question, 1);

    *question = (Question){.call.cancel = question_free, .ref = ++last_ref, .done = done, .data = data};
    for (GSList *item = connections; item; item = item->next)
        if (((Gateway *)item->data)->instance)
            question->silent = g_slist_prepend(question->silent, item->data);
    g_queue_push_tail(&questions, question);
    json_add_int(message, "ref", question->ref);
    gateways_send(NULL, message);
    question->timer = call_after(timeout_s, on_timeout, question);
    question_check(question);
    return &question->call;
}

static void on_hello(Gateway *gateway, const cJSON *message)
{
    if (!token_equal(json_string(message, "token"), token) || !json_string(message, "instance")) {
        gateway_drop(gateway, "it did not show the link's token");
        return;
    }
    gateway->instance = g_strndup(json_string(message, "instance"), 64);
    log_info("gateway joined", "instance", gateway->instance);
    g_clear_pointer(&gateway->hello_limit, call_cancel);
    announce_count();
    handler->on_joined(gateway);
}

static void on_hello_overdue(void *data, const GError *error)
{
    ((Gateway *)data)->hello_limit = NULL;
    gateway_drop(data, "it sent no hello");
}

static void on_message(void *data, const cJSON *message)
{
    Gateway *gateway = data;
    const char *type = json_string(message, "type");

    if (!gateway->instance) {
        on_hello(gateway, message);
    } else if (str_equal(type, "pong") || str_equal(type, "drained")) {
        for (GList *item = questions.head; item; item = item->next)
            if (((Question *)item->data)->ref == json_int(message, "ref"))
                note_answer(item->data, gateway, json_bool(message, "busy"));
    } else if (str_equal(type, "claims")) {
        relay_to_others(gateway, message);
    } else if (type) {
        handler->on_message(gateway, type, message);
    }
}

static void on_close(void *data, const GError *error)
{
    gateway_drop(data, error->message);
}

static void on_accept(void *data, int fd, const Address *peer)
{
    static const ChannelHandler CHANNEL = {.on_message = on_message,
                                           .on_close = on_close,
                                           .max_message_bytes = 8 * MIB,
                                           .max_unsent_bytes = 128 * MIB};

    if (g_slist_length(connections) >= MAX_CONNECTIONS) {
        close(fd);
        return;
    }

    Gateway *gateway = g_new0(Gateway, 1);
    if (*address_ip(peer, gateway->ip))
        net_detect_loss(fd);
    gateway->channel = channel_new(fd, &CHANNEL, gateway);
    gateway->hello_limit = call_after(HELLO_TIMEOUT_S, on_hello_overdue, gateway);
    connections = g_slist_prepend(connections, gateway);
}

static bool share_with_gateway(const char *path, mode_t mode, GError **error)
{
    /* Run by another user than root, both processes are that user. */
    if ((geteuid() == 0 && chown(path, 0, GATEWAY_UID) != 0) || chmod(path, mode) != 0)
        return FAIL_ERRNO(error, "share %s with the gateway", path);
    return true;
}

bool gateways_check(GError **error)
{
    const char *bind = env_string("SANDBOXD_LINK_BIND", NULL);

    if (!bind)
        return true;
    if (!address_parse(bind, &remote_address, error)) {
        g_prefix_error(error, "SANDBOXD_LINK_BIND: ");
        return false;
    }
    return strlen(env_string(LINK_TOKEN_VARIABLE, "")) >= MIN_TOKEN_LENGTH ||
           FAIL(error, ERROR_INVALID,
                "SANDBOXD_LINK_BIND needs a " LINK_TOKEN_VARIABLE " of at least %d characters",
                MIN_TOKEN_LENGTH);
}

bool gateways_listen(const GatewayHandler *gateway_handler, GError **error)
{
    g_autofree char *socket_path = config_path(LINK_SOCKET);
    g_autofree char *token_path = config_path(LINK_TOKEN_FILE);
    g_autofree char *folder = g_path_get_dirname(socket_path);
    g_autofree char *text = g_strconcat("unix:", socket_path, NULL);
    Address address;

    handler = gateway_handler;
    if (remote_address.any.sa_family) {
        token = g_strdup(env_string(LINK_TOKEN_VARIABLE, NULL));
        listener = listener_new(&remote_address, 0, on_accept, NULL, error);
        return listener;
    }
    token = key_derive_token(&secrets_key, "link", "");
    if (g_mkdir_with_parents(folder, 0750) != 0)
        return FAIL_ERRNO(error, "create %s", folder);
    if (!share_with_gateway(folder, 0750, error) ||
        !g_file_set_contents_full(token_path, token, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, error) ||
        !share_with_gateway(token_path, 0640, error) || !address_parse(text, &address, error))
        return false;
    listener = listener_new(&address, 0, on_accept, NULL, error);
    return listener && share_with_gateway(socket_path, 0660, error);
}
