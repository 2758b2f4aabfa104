/* A non-blocking socket, pipe or terminal with a write buffer. The owner bounds that buffer by watching
 * stream_pending and pausing its source. Any function here may be called from a callback. */
#pragma once

#include "lib/error.h"

typedef struct Stream Stream;

typedef struct {
    /* The bytes are borrowed for the call. NULL makes a write-only stream. */
    void (*on_read)(void *data, const char *bytes, size_t length);
    /* The write buffer, which held something, is empty. May be NULL. */
    void (*on_drain)(void *data);
    /* No error: the peer sends no more, and writing still works. An error: nothing works any more. */
    void (*on_end)(void *data, const GError *error);
} StreamHandler;

/* Takes `fd`, which may still be connecting. `handler` must outlive the stream. */
Stream *stream_new(int fd, const StreamHandler *handler, void *data);
void stream_set_handler(Stream *stream, const StreamHandler *handler, void *data);
/* Closes the descriptor and drops what is unwritten. No callback runs afterwards. */
void stream_free(Stream *stream);

/* Writes at once what the kernel takes and buffers the rest. A failure arrives later, through on_end. */
void stream_write(Stream *stream, const void *bytes, size_t length);
size_t stream_pending(const Stream *stream);
/* Drops what is unwritten, without a call of on_drain. */
void stream_discard(Stream *stream);
/* Half-closes a socket once the buffer is written. */
void stream_shutdown(Stream *stream);
void stream_pause(Stream *stream, bool paused);
int stream_fd(const Stream *stream);
