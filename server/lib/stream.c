#include "lib/stream.h"

#include "lib/net.h"

#include <errno.h>
#include <glib-unix.h>
#include <sys/socket.h>

#define READ_BYTES (128 * KIB)

struct Stream {
    ev_io reader;
    ev_io writer;
    const StreamHandler *handler;
    void *data;
    GByteArray *buffer; /* NULL while nothing is pending */
    size_t written;     /* of the buffer */
    bool read_ended;
    bool shutdown_wanted;
    bool failed;
};

static bool would_block(void)
{
    return errno == EAGAIN || errno == EINTR;
}

static void stream_fail(Stream *stream, const char *action)
{
    g_autoptr(GError) error = error_new(ERROR_UNAVAILABLE, "%s: %s", action, g_strerror(errno));

    stream->failed = stream->read_ended = true;
    ev_io_stop(EV_DEFAULT, &stream->reader);
    ev_io_stop(EV_DEFAULT, &stream->writer);
    g_clear_pointer(&stream->buffer, g_byte_array_unref);
    stream->handler->on_end(stream->data, error);
}

static void on_readable(struct ev_loop *loop, ev_io *watcher, int events)
{
    static char bytes[READ_BYTES];
    Stream *stream = watcher->data;
    ssize_t length = read(watcher->fd, bytes, sizeof bytes);

    if (length > 0) {
        stream->handler->on_read(stream->data, bytes, (size_t)length);
    } else if (length == 0) {
        stream->read_ended = true;
        ev_io_stop(loop, watcher);
        stream->handler->on_end(stream->data, NULL);
    } else if (!would_block()) {
        stream_fail(stream, "read");
    } else {
        net_drop_queued_error(watcher->fd);
    }
}

static void on_writable(struct ev_loop *loop, ev_io *watcher, int events)
{
    Stream *stream = watcher->data;
    ssize_t length = write(watcher->fd, stream->buffer->data + stream->written, stream_pending(stream));

    if (length < 0) {
        if (!would_block())
            stream_fail(stream, "write");
        return;
    }
    stream->written += (size_t)length;
    if (stream->written >= stream_pending(stream)) {
        g_byte_array_remove_range(stream->buffer, 0, (guint)stream->written);
        stream->written = 0;
    }
    if (stream->buffer->len)
        return;

    g_clear_pointer(&stream->buffer, g_byte_array_unref);
    ev_io_stop(loop, watcher);
    if (stream->shutdown_wanted)
        shutdown(watcher->fd, SHUT_WR);
    if (stream->handler->on_drain)
        stream->handler->on_drain(stream->data);
}

Stream *stream_new(int fd, const StreamHandler *handler, void *data)
{
    Stream *stream = g_new0(Stream, 1);

    g_unix_set_fd_nonblocking(fd, true, NULL);
    ev_io_init(&stream->reader, on_readable, fd, EV_READ);
    ev_io_init(&stream->writer, on_writable, fd, EV_WRITE);
    stream->reader.data = stream->writer.data = stream;
    stream_set_handler(stream, handler, data);
    stream_pause(stream, false);
    return stream;
}

void stream_set_handler(Stream *stream, const StreamHandler *handler, void *data)
{
    stream->handler = handler;
    stream->data = data;
}

void stream_free(Stream *stream)
{
    ev_io_stop(EV_DEFAULT, &stream->reader);
    ev_io_stop(EV_DEFAULT, &stream->writer);
    close(stream->reader.fd);
    g_clear_pointer(&stream->buffer, g_byte_array_unref);
    g_free(stream);
}

void stream_write(Stream *stream, const void *bytes, size_t length)
{
    size_t taken = 0;

    if (stream->failed || !length)
        return;
    if (!stream->buffer) {
        /* A lasting failure repeats in on_writable, which reports it. */
        ssize_t result = write(stream->writer.fd, bytes, length);

        taken = (size_t)MAX(result, 0);
        if (taken == length)
            return;
        stream->buffer = g_byte_array_new();
        ev_io_start(EV_DEFAULT, &stream->writer);
    }
    g_byte_array_append(stream->buffer, (const uint8_t *)bytes + taken, (guint)(length - taken));
}

size_t stream_pending(const Stream *stream)
{
    return stream->buffer ? stream->buffer->len - stream->written : 0;
}

void stream_discard(Stream *stream)
{
    ev_io_stop(EV_DEFAULT, &stream->writer);
    g_clear_pointer(&stream->buffer, g_byte_array_unref);
    stream->written = 0;
}

void stream_shutdown(Stream *stream)
{
    stream->shutdown_wanted = true;
    if (!stream->buffer)
        shutdown(stream->writer.fd, SHUT_WR);
}

void stream_pause(Stream *stream, bool paused)
{
    if (paused || stream->read_ended || !stream->handler->on_read)
        ev_io_stop(EV_DEFAULT, &stream->reader);
    else
        ev_io_start(EV_DEFAULT, &stream->reader);
}

int stream_fd(const Stream *stream)
{
    return stream->reader.fd;
}
