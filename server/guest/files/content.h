/* Reading and writing a file's bytes, and naming their version. Blocks. */
#pragma once

#include "guest/files/path.h"

/* Up to this size a file is read whole, and its ETag is a hash: timestamps are too coarse to tell two quick
 * edits apart, and change when a sandbox is copied. */
#define CONTENT_SMALL_BYTES (2 * MIB)

typedef struct {
    int fd;
    int64_t size;
    GBytes *bytes; /* NULL for a large file */
    char *etag;    /* with its quotes */
} Content;

/* Opens the regular file at `full`; errors call it `path`. */
Content *content_open(const char *full, const char *path, GError **error);
void content_free(Content *content);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Content, content_free)

/* Whether an If-Match or If-None-Match value covers `etag`, which is NULL for a missing file. */
bool etag_matches(const char *header, const char *etag);

/* At most `size` bytes from the start, with a NUL after them. These two fail with errno set. */
GBytes *content_read(int fd, size_t size);
bool content_write(int fd, const void *bytes, size_t length, int64_t offset);
