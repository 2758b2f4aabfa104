/* Reads a devcontainer.json. */
#pragma once

#include "lib/json.h"

/* `path` is the file's own, in the project's folder `top`. The result has what applies of:
 *
 *   image, or dockerfile, context, args and target     as PUT .../environment takes them
 *   ports                                              numbers
 *   setup: {cwd, user, env, once, start}               for the guest; the last two are lists of {name, cmd}
 *   ignored: [{key, reason}]                           every key that has no effect
 */
cJSON *devcontainer_read(const char *text, size_t length, const char *top, const char *path, GError **error);

void devcontainer_ignore(cJSON *plan, const char *key, const char *reason);

/* `path`, taken from `folder`, as a path from `top`; "" is that itself. */
char *project_path_resolve(const char *top, const char *folder, const char *path, GError **error);
