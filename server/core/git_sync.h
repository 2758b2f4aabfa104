/* Pull and push. The sandbox must be awake. Replies are the API's, with a `reason` for what git or our rules
 * refuse. `folder` may be NULL for the first repository. They return NULL for input that is not valid. */
#pragma once

#include "core/guest.h"

typedef Call *GitSyncFn(Sandbox *sandbox, const char *folder, const cJSON *fields, GuestReplyFn *done,
                        void *data, GError **error);
GitSyncFn git_pull, git_push;
