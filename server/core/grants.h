/* Ways into a private preview: a caller's own access, and share links. Results are in the API's form. */
#pragma once

#include "core/auth.h"
#include "core/sandbox.h"

/* `fields` has `port`, `path` and `ttl_s`. The access ends with the caller's pass. */
cJSON *grant_access(const Principal *caller, const Sandbox *sandbox, const cJSON *fields, GError **error);

/* `fields` has `name` as well. A link belongs to the sandbox, and outlasts whoever made it. */
cJSON *grant_create_link(const Sandbox *sandbox, const cJSON *fields, GError **error);
cJSON *grant_list_links(const Sandbox *sandbox, GError **error);
bool grant_revoke_link(const Sandbox *sandbox, const char *id, GError **error);
