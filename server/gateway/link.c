#include "gateway/link.h"

#include "lib/call.h"
#include "lib/channel.h"
#include "lib/env.h"
#include "lib/id.h"
#include "lib/log.h"
#include "lib/net.h"
#include "lib/wire.h"

#define RETRY_AFTER_S 0.1
#define CONNECT_TIMEOUT_S 2.0
#define ADDRESS_VARIABLE "SANDBOXD_LINK_ADDRESS"

static struct {
    char *socket;
    Address remote; /* in place of `socket` and `token_file`, if it is set */
    char *token_file;
    Id instance;
    Channel *channel;
    int fd; /* the channel's */
    Call *connect_limit;
    bool accepted;    /* the control plane has answered on this channel */
    char *last_fault; /* logged once, however often it repeats */
    void (*on_open)(void);
    void (*on_message)(const cJSON *message);
} self;

static void on_connect_due(void *data, const GError *unused);

static void retry(const GError *error)
{
    if (!str_equal(error->message, self.last_fault))
        log_warn("no link to the control plane", "error", error->message);
    str_set(&self.last_fault, error->message);
    call_after(RETRY_AFTER_S, on_connect_due, NULL);
}

static void on_channel_message(void *data, const cJSON *message)
{
    if (!self.accepted) {
        log_info("linked to the control plane");
        str_set(&self.last_fault, NULL);
    }
    self.accepted = true;
    self.on_message(message);
}

static void on_channel_close(void *data, const GError *error)
{
    retry(error);
    g_clear_pointer(&self.connect_limit, call_cancel);
    g_clear_pointer(&self.channel, channel_free);
    self.accepted = false;
}

/* A Service may have sent the attempt to a pod that is gone, where the kernel's retries would follow it. */
static void on_connect_limit(void *data, const GError *unused)
{
    g_autoptr(GError) error = error_new(ERROR_UNAVAILABLE, "its address does not answer");
    Address peer;

    self.connect_limit = NULL;
    if (getpeername(self.fd, &peer.any, &(socklen_t){sizeof peer}) != 0)
        on_channel_close(NULL, error);
}

static int dial(char **token, GError **error)
{
    Address address;

    if (!self.remote.any.sa_family)
        return g_file_get_contents(self.token_file, token, NULL, error) &&
                       address_parse(self.socket, &address, error)
                   ? net_connect(&address, error)
                   : -1;

    int fd = net_connect(&self.remote, error);
    if (fd >= 0)
        net_detect_loss(fd);
    *token = g_strdup(env_string(LINK_TOKEN_VARIABLE, ""));
    return fd;
}

static void on_connect_due(void *data, const GError *unused)
{
    static const ChannelHandler HANDLER = {.on_message = on_channel_message,
                                           .on_close = on_channel_close,
                                           .max_message_bytes = 4 * MIB,
                                           .max_unsent_bytes = 16 * MIB};
    g_autoptr(GError) error = NULL;
    g_autofree char *token = NULL;
    int fd = dial(&token, &error);

    if (fd < 0) {
        retry(error);
        return;
    }

    g_autoptr(cJSON) hello = link_message("hello");
    json_add_string(hello, "token", g_strstrip(token));
    json_add_string(hello, "instance", self.instance.text);
    self.channel = channel_new(fd, &HANDLER, NULL);
    self.fd = fd;
    self.connect_limit = call_after(CONNECT_TIMEOUT_S, on_connect_limit, NULL);
    link_send(hello);
    self.on_open();
}

bool link_read_settings(GError **error)
{
    const char *text = env_string(ADDRESS_VARIABLE, NULL);

    if (!text || address_parse(text, &self.remote, error))
        return true;
    g_prefix_error(error, ADDRESS_VARIABLE ": ");
    return false;
}

void link_locate(Address *address)
{
    if (self.remote.any.sa_family)
        address_from_ip(address_ip(&self.remote, (char[INET6_ADDRSTRLEN]){0}), address_port(address),
                        address);
}

void link_start(const char *data_dir, void (*on_open)(void), void (*on_message)(const cJSON *message))
{
    self.socket = g_strconcat("unix:", data_dir, "/" LINK_SOCKET, NULL);
    self.token_file = g_build_filename(data_dir, LINK_TOKEN_FILE, NULL);
    self.instance = id_new();
    self.on_open = on_open;
    self.on_message = on_message;
    call_later(NULL, on_connect_due, NULL);
}

bool link_is_up(void)
{
    return self.channel;
}

cJSON *link_message(const char *type)
{
    cJSON *message = cJSON_CreateObject();

    json_add_string(message, "type", type);
    return message;
}

void link_send(const cJSON *message)
{
    if (self.channel)
        channel_send(self.channel, message);
}
