/* A container's control group, version 1 or 2, and the host's memory. These calls block. */
#pragma once

#include "runtime/runtime.h"

#define CPU_SHARES 100 /* a sandbox's; other containers have 1,024 */

/* Where the host's tree is mounted. */
const char *cgroup_root(void);

/* Both give ERROR_NOT_FOUND for a container that is neither running nor paused. */
bool cgroup_read_usage(const char *root, const char *container_id, InstanceUsage *out, GError **error);
bool cgroup_page_out(const char *root, const char *container_id, GError **error);
/* ERROR_CONFLICT if that would lower the limit to less than the container holds. Version 2 would not refuse
 * it, but kill processes. */
bool cgroup_check_memory_limit(const char *root, const char *container_id, int64_t limit_mb, GError **error);

typedef struct {
    int64_t usec;
    bool gives_way;
} CgroupCpu;

/* All zero for a container that has no group. */
CgroupCpu cgroup_read_cpu(const char *root, const char *container_id);
/* Puts it in the scheduler's idle class, or back at the weight that it had. Does nothing before Linux 5.15.
 */
void cgroup_give_way(const char *root, const char *container_id, bool gives_way);

/* Whether it has processes, and they are not frozen. */
bool cgroup_is_active(const char *root, const char *container_id);
/* Whether it has processes, and they are. */
bool cgroup_is_frozen(const char *root, const char *container_id);
/* What it has written that is not on disk yet. */
int64_t cgroup_dirty_bytes(const char *root, const char *container_id);
/* Far quicker than the engine's pause, which does not learn of it. Thaw after a failed freeze too. */
bool cgroup_freeze(const char *root, const char *container_id, GError **error);
void cgroup_thaw(const char *root, const char *container_id);

/* From a file in the form of /proc/meminfo. */
bool meminfo_read(const char *path, HostMemory *out, GError **error);
