/* `git worktree` is the one command that runs on the host: a worktree's place is outside every sandbox until
 * it exists. */
#pragma once

#include "cli/ui.h"

/* Whether the arguments are `git [-C FOLDER] worktree ...`. */
bool host_git_matches(char *const *argv);

/* Runs them in `folder` with no hooks, and returns git's exit code. Dies for a place or an option that is not
 * allowed. */
int host_git_run(const char *folder, char *const *argv);
