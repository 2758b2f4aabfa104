/* The process between the guest and a command. It adopts the command's orphans, so the command's whole tree
 * stays below it, and it exits when the last of them is gone. */
#pragma once

#include "guest/child.h"

typedef struct {
    pid_t pid;
    pid_t command_pid;
    int report_fd; /* gives the command's wait status, an int, and ends when the reaper does */
} Reaper;

/* `spec` has its cwd and env. `stdio` become the command's 0, 1 and 2; `terminal` names them if they are one.
 */
bool reaper_start(const ChildSpec *spec, const int stdio[3], const char *terminal, Reaper *out,
                  GError **error);
