/* A container's control group, version 1 or 2, and the host's memory. These calls block. */
#pragma once

#include "runtime/runtime.h"

/* Where the host's tree is mounted. */
const char *cgroup_root(void);

/* Both give ERROR_NOT_FOUND for a container that is neither running nor paused. */
bool cgroup_read_usage(const char *root, const char *container_id, InstanceUsage *out, GError **error);
bool cgroup_page_out(const char *root, const char *container_id, GError **error);

/* From a file in the form of /proc/meminfo. */
bool meminfo_read(const char *path, HostMemory *out, GError **error);
