#include "cli/target.h"

#include "cli/worktree.h"
#include "lib/id.h"

#define MIN_PART_LENGTH 3

cJSON *sandboxes_list(const char *external_user_id)
{
    cJSON *all = cJSON_CreateArray();
    g_autofree char *cursor = g_strdup("");

    while (cursor) {
        g_autoptr(cJSON) page =
            api_get(SANDBOXES "?limit=200&external_user_id=%s&cursor=%s", external_user_id ?: "", cursor);
        const char *next = json_string(page, "next_cursor");

        for (cJSON *sandbox; (sandbox = cJSON_DetachItemFromArray(json_item(page, "sandboxes"), 0));)
            json_add(all, NULL, sandbox);
        g_free(cursor);
        cursor = next ? api_escape(next) : NULL;
    }
    return all;
}

char *target_resolve(const char *name)
{
    Id id;

    if (id_parse(name, strlen(name), &id))
        return g_strdup(id.text);
    if (str_equal(name, ".")) {
        g_autoptr(Repository) repository = worktree_require(".");

        return worktree_sandbox(repository);
    }
    if (strlen(name) < MIN_PART_LENGTH)
        die("'%s' is too short to name a sandbox; give at least %d characters of its id", name,
            MIN_PART_LENGTH);

    g_autofree char *part = g_ascii_strup(name, -1);
    g_autoptr(cJSON) all = sandboxes_list(NULL);
    const cJSON *sandbox = NULL;
    const char *found = NULL;

    cJSON_ArrayForEach (sandbox, all) {
        const char *candidate = text_of(sandbox, "id");

        if (!g_str_has_prefix(candidate, part) && !g_str_has_suffix(candidate, part))
            continue;
        if (found)
            die("'%s' fits both %s and %s", name, found, candidate);
        found = candidate;
    }
    if (!found)
        die("no sandbox's id starts or ends with '%s'; see 'sbx ls'", name);
    return g_strdup(found);
}

cJSON *target_get(const char *name)
{
    g_autofree char *id = target_resolve(name);

    return api_get(SANDBOXES "/%s", id);
}

cJSON *target_get_standalone(const char *name, const char *what)
{
    cJSON *sandbox = target_get(name);

    if (worktree_of(sandbox))
        die("%s needs a sandbox that holds its own files; those of this one are in %s", what,
            worktree_of(sandbox));
    return sandbox;
}
