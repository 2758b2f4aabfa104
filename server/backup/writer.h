/* Writes the archive that format.h describes. The trees may be tenants', and may be changing. It blocks. */
#pragma once

#include "backup/format.h"

/* No program could open a longer path. With these limits no tenant can make a backup endless or unreadable.
 */
#define MAX_PATH_BYTES 4096
#define MAX_FILE_BYTES ((int64_t)1 << 40)

typedef struct Writer Writer;

Writer *writer_new(int fd, GError **error);
void writer_free(Writer *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Writer, writer_free)

bool writer_add_text(Writer *writer, const char *path, const char *text, GError **error);
/* Adds `name` of `folder` as `path`, with all that is in it. Sockets and devices are left out, and so is what
 * is over the limits, with a warning. */
bool writer_add(Writer *writer, const char *path, int folder, const char *name, GError **error);
bool writer_finish(Writer *writer, GError **error);
