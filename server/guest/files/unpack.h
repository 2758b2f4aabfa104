/* Unpacks a zip, tar or tar.gz file into a folder. Blocks. */
#pragma once

#include "guest/files/path.h"

/* An archive may hold this many files and folders, and grow to the allowance plus so many times its size. */
#define UNPACK_MAX_ENTRIES 200000
#define UNPACK_ALLOWANCE_BYTES (256 * MIB)
#define UNPACK_MAX_RATIO 20

/* Reads the archive from `bytes` or, if that is NULL, from `fd`, and drops the first `strip` names of each
 * path. The folder changes only once all is unpacked and found to fit: files of the same name are replaced
 * and others stay. Returns {path, files, size}. */
cJSON *unpack(GBytes *bytes, int fd, const Place *folder, int strip, GError **error);
