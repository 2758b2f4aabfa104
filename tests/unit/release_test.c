#include "guest/release/plan.h"

#include "unit.h"

#define SCRIPTS(list) "{\"scripts\":{" list "}}"

static void a_plan_has_no_development_server(void **state)
{
    static const struct {
        const char *manifest;
        const char *package;
        const char *plan; /* the end of "build|command|folder" */
    } CASES[] = {
        {"", SCRIPTS("\"dev\":\"vite --host\""), "pnpm build||dist"},
        {"", SCRIPTS("\"dev\":\"next dev\""), "next start|"},
        {"", SCRIPTS("\"dev\":\"nodemon\",\"start\":\"node .\""), "npm start|"},
        {"", SCRIPTS("\"dev\":\"nodemon\""), "||"},
        {"web: {command: uvicorn a:b --reload --port 3000}", NULL, "|uvicorn a:b --port 3000|"},
        {"web: {command: node invite.js}", SCRIPTS("\"build\":\"tsc\""), "pnpm build|node invite.js|"},
        {"web: {command: vite}\nrelease: {command: node .}", NULL, "pnpm build|node .|"},
        {"web: {command: vite}\nrelease: {build: '', static: ./out/}", NULL, "||out"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(Manifest) manifest = manifest_parse(CASES[i].manifest, strlen(CASES[i].manifest), NULL);
        g_autoptr(cJSON) package = cJSON_Parse(CASES[i].package);
        const ManifestRelease *release = &manifest->release;

        assert_true(manifest_is_valid(manifest));
        release_plan(manifest, package);

        g_autofree char *plan =
            g_strjoin("|", release->build, release->command ?: "", release->folder ?: "", NULL);
        if (!g_str_has_suffix(plan, CASES[i].plan))
            fail_msg("'%s' does not end in '%s'", plan, CASES[i].plan);
    }
}

static void a_bad_section_is_refused(void **state)
{
    static const char *const BAD[] = {
        "release: {data: .}",
        "release: {data: ./}",
        "release: {data: a/../..}",
        "release: {data: /data}",
        "release: {static: ../a}",
        "release: {migrate: a}",
        "release: {command: a, static: b}",
    };

    for (size_t i = 0; i < G_N_ELEMENTS(BAD); i++) {
        g_autoptr(Manifest) manifest = manifest_parse(BAD[i], strlen(BAD[i]), NULL);

        assert_false(manifest_is_valid(manifest));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_plan_has_no_development_server),
        cmocka_unit_test(a_bad_section_is_refused),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
