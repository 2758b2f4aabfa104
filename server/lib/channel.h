/* JSON messages, one a line, both ways over a socket. */
#pragma once

#include "lib/json.h"

typedef struct Channel Channel;

typedef struct {
    void (*on_message)(void *data, const cJSON *message);
    /* The peer left, sent a line that is too long or not JSON, or stopped reading. Free the channel. */
    void (*on_close)(void *data, const GError *error);
    size_t max_message_bytes;
    size_t max_unsent_bytes;
} ChannelHandler;

/* Takes `fd`. `handler` must outlive the channel. */
Channel *channel_new(int fd, const ChannelHandler *handler, void *data);
/* May be called from a callback; none runs afterwards. */
void channel_free(Channel *channel);
void channel_send(Channel *channel, const cJSON *message);
