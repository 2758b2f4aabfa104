/* A snapshot from an archive, which arrives in parts. They wait in a file with no name, so a restart or a
 * long silence leaves nothing behind. */
#pragma once

#include "core/core.h"

/* From the fields `name`, `size`, `app_id` and `disk_mb`. Gives the row, whose status is `uploading`. */
cJSON *import_begin(const char *tenant, const cJSON *fields, GError **error);

/* A part may be sent again, but none may leave a gap. The last one is done when the snapshot is ready, or
 * erased. A cancel only drops the callback. */
Call *import_add_part(const cJSON *snapshot, int64_t offset, const char *bytes, size_t length, DoneFn *done,
                      void *data);

int64_t import_received_bytes(const char *id);
/* For a snapshot that is being erased. */
void import_abandon(const char *id);
