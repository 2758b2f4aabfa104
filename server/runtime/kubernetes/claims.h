/* Volumes, as PersistentVolumeClaims. runtime.h has the contracts. */
#pragma once

#include "runtime/runtime.h"

Call *claims_create(const char *name, const char *source, int64_t disk_mb, DoneFn *done, void *data);
/* Reports 0 bytes: measuring would take a pod. */
Call *claims_delete(const char *name, SizeFn *done, void *data);
Call *claims_measure(const char *name, bool fresh, SizeFn *done, void *data);
char *claims_display_path(const char *name);
/* ERROR_UNSUPPORTED if the storage class cannot do that. A missing volume is left alone. */
Call *claims_resize(const char *name, int64_t disk_mb, DoneFn *done, void *data);

/* Makes the volume from a folder of the control plane's data directory, as claims_create does from a source.
 */
Call *claims_import(const char *name, const char *folder, int64_t disk_mb, DoneFn *done, void *data);
