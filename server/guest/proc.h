/* What the kernel says about this sandbox's processes. */
#pragma once

#include "lib/base.h"

/* Signals every live descendant of `root` and counts them. Signal 0 only counts. */
size_t proc_signal_descendants(pid_t root, int signal);

/* A process that has one of these sockets (inodes, as uint32_t) open and does not descend from `except`; else
 * 0. Other users' processes are not seen. */
pid_t proc_find_socket_holder(const GArray *sockets, pid_t except);
/* Whether it was started with this variable. */
bool proc_has_variable(pid_t pid, const char *name);
/* Its start, as UTF-8. */
char *proc_command_line(pid_t pid);

/* How many processes the memory limit has killed; 0 where the kernel does not say. */
int64_t proc_oom_kills(void);
