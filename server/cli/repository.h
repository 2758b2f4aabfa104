/* A git worktree on this machine, and what its sandbox may see and write. */
#pragma once

#include "cli/ui.h"

/* All paths are real ones. */
typedef struct {
    char *root;
    char *git_dir;    /* this worktree's HEAD and index */
    char *common_dir; /* objects, refs, config and hooks; the same as git_dir in the main worktree */
} Repository;

/* The worktree that holds the folder, or NULL. A submodule counts as part of the worktree around it. No git
 * is run. */
Repository *repository_find(const char *folder);
void repository_free(Repository *repository);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Repository, repository_free)

/* Reads git's configuration and makes the files that must exist to be mounted read-only. Returns {mounts,
 * env, default_image}, and adds the paths that those depend on to `inputs`. */
cJSON *repository_plan(const Repository *repository, GPtrArray *inputs);
