/* What lasts of a sandbox outside its home: the changes to a writable root, and the Nix store. They lie in
 * the home's volume all the same, in SYSTEM_FOLDER, so that its limit, copies and backups cover them.
 *
 *   nix/                             mounted at /nix
 *   root/KEY/FOLDER/{upper,work}     an overlay on each top-level folder of the image
 *   image                            a link to where the engine mounts the container's own image
 *
 * The engine follows these paths on the host, and a tenant may have put anything there. So they are made
 * sound just before each container is created, and in the container a mount hides and pins SYSTEM_FOLDER. */
#pragma once

#include "runtime/runtime.h"

typedef struct SystemFolder SystemFolder;

/* NULL if the instance needs none. */
SystemFolder *system_folder_new(const InstanceSpec *spec);
void system_folder_free(SystemFolder *folder);

/* Before the container is created: makes the folders, and a copy of the blueprint with their mounts. */
typedef void SystemBlueprintFn(void *data, const cJSON *blueprint, const GError *error);
Call *system_folder_prepare(const SystemFolder *folder, const cJSON *blueprint, SystemBlueprintFn *done,
                            void *data);

/* Before it starts. `container` is the engine's description of it. */
Call *system_folder_link(const SystemFolder *folder, const cJSON *container, DoneFn *done, void *data);
