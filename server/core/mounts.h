/* Paths of the host, which the operator's sandboxes see at the same place. A record's `mounts` is NULL or a
 * list of {path, read_only, file, inode}. The last two tell which file was there when the sandbox last
 * started: `file` for us, across reboots, and `inode` for the launcher, which compares it with what is
 * mounted.
 *
 * When the host replaces a file that is a mount point in a sandbox, as git does with its config, the kernel
 * drops that mount, and a read-only file would become writable. So the sandbox is then killed, and its next
 * start mounts what is there now. */
#pragma once

#include "core/transition.h"

extern const Module MOUNTS_MODULE;

/* The folders under which mounts are allowed. */
cJSON *mounts_roots(void);
/* Reads `mounts` of a create request. */
bool mounts_read(SandboxRecord *record, const cJSON *fields, bool by_operator, GError **error);
/* Just before a start: checks the paths again, and gives the spec its mounts, borrowed, and its user. */
bool mounts_prepare(SandboxRecord *record, InstanceSpec *spec, GError **error);
/* As the API shows them; NULL if there are none. */
cJSON *mounts_to_json(const SandboxRecord *record);

/* After a start: configures the guest, and explains its absence if the launcher refused the mounts. */
StepFn step_confirm_mounts;
/* Kills the instance if the host has replaced one of its mounts. */
StepFn step_end_stale_mounts;
