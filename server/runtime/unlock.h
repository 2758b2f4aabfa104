/* Lets a user other than root past the modes of its own files, as on a cluster, where nothing runs as root.
 * The mode is widened for as short a time as it takes. For root, and for other users' files, this does
 * nothing. */
#pragma once

#include "lib/base.h"

#include <sys/stat.h>

typedef struct {
    int fd; /* borrowed; -1 if nothing was changed */
    mode_t mode;
} Unlocked;

/* Gives the owner these permissions on a file or folder, until `relock`. `fd` may be O_PATH, or -1. */
Unlocked unlock(int fd, mode_t needed);
void relock(Unlocked *unlocked);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Unlocked, relock)

/* Opens an entry for reading, whatever its mode and its folder's, but not a link. -1 with errno set. */
int unlock_open(int folder, const char *name, int flags);
