/* Starts an agent's process from a `launch`: its row of settings, with all variables filled in. */
#pragma once

#include "guest/child.h"

/* Writes the row's files to the home and spawns its command in the app directory, with pipes. */
Child *agent_process_spawn(const cJSON *launch, ChildFds *fds, ChildExitFn *on_exit, void *data,
                           GError **error);
