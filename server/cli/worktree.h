/* The sandbox of a git worktree. The server knows it by its labels; a file under ~/.local/state/sbx remembers
 * it, so that a command costs no call but its own. */
#pragma once

#include "cli/repository.h"

/* Dies unless the folder is in a worktree. */
Repository *worktree_require(const char *folder);

/* The id of the worktree's sandbox, which is made if there is none. */
char *worktree_sandbox(const Repository *repository);
/* The same, but NULL if there is none. */
char *worktree_existing_sandbox(const Repository *repository);

/* As attach_run, for the folder's worktree. `cmd` is a list of arguments; `env` may be NULL. */
int worktree_run(const char *folder, const cJSON *cmd, const cJSON *env, bool with_stdin);

/* The external user id of this user's worktrees on this machine. */
char *worktree_owner(void);
/* Of a sandbox as the API gives it: its worktree's path, or NULL. */
const char *worktree_of(const cJSON *sandbox);
