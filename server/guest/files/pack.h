/* Packs a folder into an archive, a piece at a time, with no use of the disk. Blocks. */
#pragma once

#include "guest/files/walk.h"

typedef enum {
    PACK_ZIP,
    PACK_TAR,
    PACK_TAR_GZ,
} PackFormat;

typedef struct Pack Pack;

/* Takes `walk`. */
Pack *pack_new(Walk *walk, PackFormat format);
void pack_free(Pack *pack);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pack, pack_free)

/* Packs one header or block, appending to `out` whatever is ready. */
bool pack_step(Pack *pack, GString *out, bool *done, GError **error);
