#include "cli/files.h"

#include "cli/api.h"
#include "cli/worktree.h"

char *files_target(const cJSON *sandbox, const char *route, const char *path)
{
    g_autofree char *root = api_escape(*path == '/' ? "/" : worktree_of(sandbox) ?: "");
    g_autofree char *relative = api_escape(path[strspn(path, "/")] ? path + strspn(path, "/") : ".");

    return g_strdup_printf(SANDBOXES "/%s/%s%cpath=%s%s%s", text_of(sandbox, "id"), route,
                           strchr(route, '?') ? '&' : '?', relative, *root ? "&root=" : "", root);
}
