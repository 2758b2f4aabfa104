#include "guest/agent/dependencies.h"

#include "dependencies.sh.h"
#include "guest/config.h"

#define TIMEOUT_S 120
#define TAIL_BYTES (2 * KIB)

EMBED(DEPENDENCIES_SCRIPT, "server/guest/agent/dependencies.sh");

static bool any_matches(const cJSON *paths, const char *pattern)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    const cJSON *path = NULL;

    cJSON_ArrayForEach (path, paths)
        if (g_regex_match(regex, path->valuestring, 0, NULL))
            return true;
    return false;
}

Call *dependencies_install(const cJSON *changed_paths, RunDoneFn *done, void *data)
{
    bool node =
        any_matches(changed_paths, "(^|/)(package(-lock)?\\.json|pnpm-lock\\.yaml|(yarn|bun)\\.lockb?)$");
    bool python = any_matches(changed_paths, "^requirements\\.txt$");
    if (!node && !python)
        return NULL;

    g_autofree char *script = g_strdup_printf("set -- '%s %s'\n%s", node ? "node" : "",
                                              python ? "python" : "", DEPENDENCIES_SCRIPT);
    g_auto(GStrv) argv = config_shell(script);
    return run_start(&(RunSpec){.child = {.argv = (const char **)argv, .io = CHILD_MERGED},
                                .timeout_s = TIMEOUT_S,
                                .max_output_bytes = TAIL_BYTES,
                                .keep_tail = true},
                     done, data);
}
