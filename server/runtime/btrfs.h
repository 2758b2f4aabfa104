/* Subvolumes and their quotas. These calls block, and give false with errno set. */
#pragma once

#include "lib/base.h"

bool btrfs_holds(int folder);
bool btrfs_is_subvolume(int folder);
bool btrfs_enable_quotas(int folder);

/* An empty subvolume or, unless `source` is -1, a writable snapshot of that one. */
bool btrfs_create(int parent, const char *name, int source);
/* Caps the bytes that the subvolume refers to, shared or not. 0 is no limit. */
bool btrfs_set_limit(int subvolume, int64_t bytes);
bool btrfs_delete(int parent, const char *name, int subvolume);
/* What its quota group refers to, as of the last commit. */
bool btrfs_read_size(int subvolume, int64_t *bytes);
