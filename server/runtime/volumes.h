/* Volumes, in the data directory's volumes/ folder: btrfs subvolumes with hard limits where it is btrfs, and
 * plain folders with watched limits elsewhere. runtime.h has the contracts. */
#pragma once

#include "runtime/runtime.h"

/* Begins to clear away what a crash left half made or half deleted. */
bool volumes_open(GError **error);
/* Closes the folder to all but root and the engine's remapped root: the host may have a user 1000 too. */
bool volumes_restrict(GError **error);
bool volumes_have_hard_limits(void);
/* Whether the container is frozen for a copy of its home. */
bool volumes_keep_frozen(const char *container_id);

Call *volume_create(const char *name, const char *source, int64_t disk_mb, DoneFn *done, void *data);
/* As volume_create. The container that writes to `source`, if not NULL, is frozen for the copy. */
Call *volume_capture(const char *name, const char *source, const char *container_id, int64_t disk_mb,
                     DoneFn *done, void *data);
/* Sets an existing volume's limit, and gives it to the sandbox's user if the engine's remapping changed. */
Call *volume_prepare(const char *name, int64_t disk_mb, DoneFn *done, void *data);
/* The same, for a sandbox that runs as a user of the host. */
Call *volume_prepare_for(const char *name, int64_t disk_mb, HostUser owner, DoneFn *done, void *data);
/* Only sets the limit. */
Call *volume_limit(const char *name, int64_t disk_mb, DoneFn *done, void *data);
Call *volume_delete(const char *name, SizeFn *done, void *data);
Call *volume_size(const char *name, bool fresh, SizeFn *done, void *data);
Call *volume_export(const char *name, const char *label, int fd, DoneFn *done, void *data);
Call *volume_import(const char *name, int fd, int64_t disk_mb, LabelFn *done, void *data);
char *volume_path(const char *name);

/* For the watcher. These block. */

/* The bytes in use on the volumes' filesystem, with a block for each file. */
int64_t volumes_used_bytes(void);
/* The volume's size if that is over its watched limit, else 0. */
int64_t volume_excessive_bytes(const char *name);
