/* sandbox.yaml, and the YAML reader under it. */
#include "fuzz.h"

#include "guest/release/plan.h"
#include "lib/yaml.h"

void fuzz_set_up(void)
{
}

static void check_runnable(Manifest *manifest)
{
    g_assert_cmpuint(manifest->processes->len, <=, MANIFEST_MAX_WORKERS + 1);
    for (size_t i = 0; i < manifest->processes->len; i++) {
        const ManifestProcess *process = manifest->processes->pdata[i];

        g_assert_true(manifest_is_name(process->name) && !str_empty(process->command));
        g_assert_true(manifest_find(manifest, process->name) == process);
    }
    if (!manifest->web)
        return;
    g_assert_true(manifest->web->port > 0 && manifest->web->port <= UINT16_MAX);
    /* It goes into a request line. */
    g_assert_true(manifest->web->health_path[0] == '/' && !strpbrk(manifest->web->health_path, " \r\n"));
    if (release_plan(manifest, &(Project){.folder = "/nonexistent"}, NULL))
        g_assert_true(!manifest->release.command != !manifest->release.folder);
}

void fuzz_one(const char *bytes, size_t length)
{
    g_autoptr(Manifest) manifest = manifest_parse(bytes, length, NULL);
    cJSON *yaml = yaml_parse(bytes, length, NULL);

    fuzz_check_json(manifest_to_validation(manifest));
    if (manifest_is_valid(manifest)) {
        g_assert_nonnull(yaml);
        check_runnable(manifest);
    }
    if (yaml)
        fuzz_check_json(yaml);
}
