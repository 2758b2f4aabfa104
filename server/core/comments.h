/* Review comments on a sandbox's files. A `comment` is a row of store/comments.h. */
#pragma once

#include "core/sandbox.h"

/* `author` may be NULL. */
cJSON *comment_create(const Sandbox *sandbox, const char *author, const cJSON *fields, GError **error);
cJSON *comment_find(const Sandbox *sandbox, const char *id, GError **error);
cJSON *comment_list(const Sandbox *sandbox, bool sent, GError **error);
/* Changes `body`, in `comment` too. */
bool comment_update(const Sandbox *sandbox, cJSON *comment, const cJSON *fields, GError **error);
bool comment_delete(const Sandbox *sandbox, const cJSON *comment, GError **error);
cJSON *comment_to_json(const cJSON *comment);

/* Makes one task of the open comments, or of those in `comment_ids`. The other fields are a task's, and its
 * `prompt` is optional. Returns the task. */
cJSON *comments_send(Sandbox *sandbox, const cJSON *fields, GError **error);
