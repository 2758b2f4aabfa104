/* The operations of runtime.h that act on a container through the engine. */
#pragma once

#include "runtime/runtime.h"

Call *container_start(const InstanceSpec *spec, DoneFn *done, void *data);
Call *container_pause(const char *id, DoneFn *done, void *data);
Call *container_resume(const char *id, DoneFn *done, void *data);
Call *container_stop(const char *id, DoneFn *done, void *data);
Call *container_remove(const char *id, DoneFn *done, void *data);
Call *container_set_limits(const char *id, const Limits *limits, DoneFn *done, void *data);
Call *container_state(const char *id, StateFn *done, void *data);
Call *container_describe(const char *id, DescribeFn *done, void *data);
