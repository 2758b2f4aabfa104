#include "guest/files/content.h"

#include <fcntl.h>
#include <string.h>

GBytes *content_read(int fd, size_t size)
{
    g_autofree char *bytes = g_malloc(size + 1);
    size_t length = 0;

    while (length < size) {
        ssize_t count = TEMP_FAILURE_RETRY(pread(fd, bytes + length, size - length, (off_t)length));

        if (count < 0)
            return NULL;
        if (count == 0)
            break;
        length += (size_t)count;
    }
    bytes[length] = '\0';
    return g_bytes_new_take(g_steal_pointer(&bytes), length);
}

bool content_write(int fd, const void *bytes, size_t length, int64_t offset)
{
    for (size_t done = 0; done < length;) {
        ssize_t count =
            TEMP_FAILURE_RETRY(pwrite(fd, (const char *)bytes + done, length - done, offset + (off_t)done));

        if (count < 0)
            return false;
        done += (size_t)count;
    }
    return true;
}

Content *content_open(const char *full, const char *path, GError **error)
{
    g_autoptr(Content) content = g_new0(Content, 1);
    struct stat info;

    /* O_NONBLOCK, or a FIFO would hold the thread. */
    content->fd = open(full, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (content->fd < 0 || fstat(content->fd, &info) < 0) {
        error_set_errno(error, "path '%s'", path);
        return NULL;
    }
    if (!S_ISREG(info.st_mode))
        return FAIL_NULL(error, ERROR_INVALID, "path '%s' is %s", path,
                         S_ISDIR(info.st_mode) ? "a folder" : "not a regular file");

    if ((size_t)info.st_size > CONTENT_SMALL_BYTES) {
        content->size = info.st_size;
        content->etag =
            g_strdup_printf("\"%jx-%jx-%jx.%lx\"", (uintmax_t)info.st_ino, (uintmax_t)info.st_size,
                            (uintmax_t)info.st_mtime, info.st_mtim.tv_nsec);
        return g_steal_pointer(&content);
    }

    content->bytes = content_read(content->fd, (size_t)info.st_size);
    if (!content->bytes) {
        error_set_errno(error, "read '%s'", path);
        return NULL;
    }
    g_autofree char *hash = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, content->bytes);
    content->size = (int64_t)g_bytes_get_size(content->bytes);
    content->etag = g_strdup_printf("\"%.32s\"", hash);
    return g_steal_pointer(&content);
}

void content_free(Content *content)
{
    fd_clear(&content->fd);
    g_bytes_unref(content->bytes);
    g_free(content->etag);
    g_free(content);
}

bool etag_matches(const char *header, const char *etag)
{
    if (!etag)
        return false;

    /* A shell eats the quotes, and a compressing proxy adds W/; neither changes which version is meant. */
    g_autofree char *bare = g_strndup(etag + 1, strlen(etag) - 2);
    g_auto(GStrv) given = g_strsplit_set(header, ", \t\"", -1);
    return str_index((const char *const *)given, bare) >= 0 ||
           str_index((const char *const *)given, "*") >= 0;
}
