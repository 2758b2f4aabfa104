/* The repositories that an app or a sandbox comes from: a list of
 *
 *   {repo_url, branch, path, depth, commit?, credential_id?, last_import_at?, pushed?, attached?}
 *
 * in which one at "." comes first. `pushed` maps each branch that the sandbox has made to the commits at
 * which it may have left it, with spaces between: the last that is known to have arrived, and those sent
 * since with no answer. */
#pragma once

#include "core/transition.h"

/* Reads `git`, which is one repository or a list. Replaces *list only if the field is there. */
bool repositories_read(const char *tenant, const cJSON *fields, cJSON **list, GError **error);
/* Adds `git`, the first, and `repositories`, all, in the API's form. */
void repositories_describe(const cJSON *list, cJSON *into);
/* The one in this folder or, for NULL, the first; else NULL. */
cJSON *repositories_find(const cJSON *list, const char *folder);
/* Makes these the ones that a sandbox pulls from and pushes to. Nothing is cloned, and no file changes. Not
 * for a sandbox that is being created. */
void repositories_attach(Sandbox *sandbox, const cJSON *given);

/* Makes the list's record of a branch have the commit `add` and not those of `drop`; either may be NULL.
 * `repository` may be a copy. Nothing happens if its folder has another by now. */
void repositories_note_push(cJSON *list, const cJSON *repository, const char *branch, const char *add,
                            const char *drop);
/* Adds to a list what another knows of pushes to the same repositories. */
void repositories_merge_pushes(cJSON *list, const cJSON *other);

/* Clones those of a sandbox's repositories that are neither imported nor attached. Its guest must be running.
 */
StepFn step_import_repositories;
