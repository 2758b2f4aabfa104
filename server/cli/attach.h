/* Joins this process's stdin, output, terminal and signals to a program in a sandbox. */
#pragma once

#include "cli/ui.h"

/* Runs the command that `fields` describe (cmd, cwd and env) to its end, and returns its exit code. If a
 * signal ended it, that ends sbx too. Returns -1, with an error, only if the server refused before anything
 * ran. */
int attach_run(const char *sandbox_id, const cJSON *fields, bool with_stdin, GError **error);

/* The same for a login shell in a terminal. `name` and `cwd` may be NULL. */
int attach_terminal(const char *sandbox_id, const char *name, const char *cwd);
