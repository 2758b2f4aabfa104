/* Finding the sandbox that a user means. */
#pragma once

#include "cli/api.h"

/* All of the tenant's, or of one external user, newest first. */
cJSON *sandboxes_list(const char *external_user_id);

/* The id for an id, the start or end of one, or "." for this worktree's sandbox, which is made if there is
 * none. */
char *target_resolve(const char *name);
/* The sandbox itself, as the API gives it. */
cJSON *target_get(const char *name);
/* The same, for work on a sandbox's own files: a worktree's sandbox is refused, with `what` in the message.
 */
cJSON *target_get_standalone(const char *name, const char *what);
