#include "lib/channel.h"

#include "lib/call.h"
#include "lib/lines.h"
#include "lib/stream.h"

struct Channel {
    Stream *stream;
    Lines lines;
    Call *closing;
    bool *freed; /* set while messages are being delivered */
    const ChannelHandler *handler;
    void *data;
};

static void on_closed(void *data, const GError *error)
{
    Channel *channel = data;

    channel->closing = NULL;
    channel->handler->on_close(channel->data, error);
}

static void channel_close(Channel *channel, GError *error)
{
    g_clear_pointer(&channel->stream, stream_free);
    channel->closing = call_later(error, on_closed, channel);
}

static bool on_line(void *data, const char *line, size_t length)
{
    Channel *channel = data;
    GError *error = NULL;
    bool freed = false;

    if (!length)
        return true;

    g_autoptr(cJSON) message = json_parse_lossy(line, length, &error);
    if (!message) {
        channel_close(channel, error);
        return false;
    }
    channel->freed = &freed;
    channel->handler->on_message(channel->data, message);
    if (freed)
        return false;
    channel->freed = NULL;
    return channel->stream != NULL;
}

static void on_read(void *data, const char *bytes, size_t length)
{
    Channel *channel = data;
    GError *error = NULL;

    if (!lines_feed(&channel->lines, bytes, length, on_line, channel, &error) && error)
        channel_close(channel, error);
}

static void on_end(void *data, const GError *error)
{
    channel_close(data, error ? g_error_copy(error)
                              : error_new(ERROR_UNAVAILABLE, "the peer closed the connection"));
}

Channel *channel_new(int fd, const ChannelHandler *handler, void *data)
{
    static const StreamHandler STREAM = {.on_read = on_read, .on_end = on_end};
    Channel *channel = g_new(Channel, 1);

    *channel = (Channel){.lines.max_bytes = handler->max_message_bytes, .handler = handler, .data = data};
    channel->stream = stream_new(fd, &STREAM, channel);
    return channel;
}

void channel_free(Channel *channel)
{
    if (channel->freed)
        *channel->freed = true;
    g_clear_pointer(&channel->stream, stream_free);
    g_clear_pointer(&channel->closing, call_cancel);
    lines_clear(&channel->lines);
    g_free(channel);
}

void channel_send(Channel *channel, const cJSON *message)
{
    if (!channel->stream)
        return;
    if (stream_pending(channel->stream) > channel->handler->max_unsent_bytes) {
        channel_close(channel, error_new(ERROR_UNAVAILABLE, "the peer stopped reading"));
        return;
    }

    g_autofree char *text = json_print(message);
    size_t length = strlen(text);

    text[length] = '\n';
    stream_write(channel->stream, text, length + 1);
}
