/* Starts an agent's process from a `launch`: its row of settings, with all variables filled in. */
#pragma once

#include "guest/child.h"

/* A variable that agents have, and so pass on to what they start. */
#define AGENT_MARK "SANDBOXD_STARTED_BY_AGENT"

/* Writes the row's files to the home and spawns its command in the app directory, with pipes. */
Child *agent_process_spawn(const cJSON *launch, ChildFds *fds, ChildExitFn *on_exit, void *data,
                           GError **error);
/* `files` maps paths below `root` to text, or to JSON. Without `replace`, a file that exists is kept. */
bool agent_write_files(const char *root, const cJSON *files, bool replace, GError **error);
