#include "guest/release/plan.h"

#include "guest/detect/detect.h"
#include "scratch_files.h"

/* In JSON, ' stands for ". */
#define SCRIPTS(list) "{'scripts':{" list "}}"
#define USES(name) "{'dependencies':{'" name "':'1'}}"
#define KIT(adapter) "{'devDependencies':{'@sveltejs/kit':'2','@sveltejs/adapter-" adapter "':'1'}}"
#define TYPESCRIPT "'build':'tsc','start':'node dist/index.js'"
#define SUGGESTED NULL
#define REFUSED "web.command runs a development server; set release.command or release.static*"

static const struct {
    const char *manifest;
    const char *package;
    const char *plan; /* a glob for "build|command|folder", or for the error */
    const char *file;
    const char *text;
} CASES[] = {
    {"", SCRIPTS("'dev':'vite --host','build':'x'"), .plan = "*pnpm run build||dist", "pnpm-lock.yaml", ""},
    {"", SCRIPTS("'dev':'next'"), .plan = "*.bin/next build|*next start|"},
    {"", SCRIPTS("'dev':'nodemon','start':'node .'"), .plan = "|*npm start|"},
    {"", SCRIPTS("'dev':'vite & node api.js','start':'node api.js'"), .plan = "|*npm start|"},
    {"", SCRIPTS("'dev':'vite','start':'npm run dev'"), .plan = "*.bin/vite build||dist"},
    {"", SCRIPTS("'dev':'node .'"), .plan = REFUSED "'start' script*"},
    {"", SCRIPTS("'dev':'npm run dev && npm run dev'"), .plan = REFUSED},
    {"", SCRIPTS("'dev':'nodemon','start':'nodemon'"), .plan = REFUSED},
    {"web: {command: pnpm --filter site dev}", NULL, .plan = REFUSED},
    {"web: {command: uvicorn a:b --reload --port 3000}", NULL, .plan = "|uvicorn a:b --port 3000|"},
    {"web: {command: node invite.js}", SCRIPTS("'build':'tsc'"), .plan = "*npm run build|node invite.js|"},
    {"web: {command: ./app}\nbuild: {command: make}", NULL, .plan = "make|./app|"},
    {"web: {command: rm -rf .next .vite; vite build && node .}", NULL, .plan = "|rm *node .|"},
    {"web: {command: vite}\nrelease: {command: node .}", NULL, .plan = "*vite build|node .|"},
    {"web: {command: vite}\nrelease: {build: '', static: ./out/}", NULL, .plan = "||out"},
    {"web: {command: exec python3 -m http.server 3000}", NULL, .plan = "||."},
    {"web: {command: python3 -m http.server $PORT -d site}", NULL, .plan = "||site"},
    {"web: {command: python3 -m http.server -d ../..}", NULL, .plan = REFUSED "static: FOLDER*"},
    {"web: {command: cd site && python3 -m http.server}", NULL, .plan = REFUSED "static: FOLDER*"},
    {"web: {command: flask --debug run}", NULL, .plan = REFUSED "uvicorn*"},
    {"web: {command: flask run}\nrelease: {command: gunicorn a:b}", NULL, .plan = "|gunicorn a:b|"},

    {SUGGESTED, NULL, "||.", "index.html", ""},
    {SUGGESTED, NULL, "|*ScriptInfo(\"main\")*'\n|", "main.py", "app = Flask(__name__)"},
    {SUGGESTED, NULL, "|*uvicorn main:app --host*|", "main.py", "app = FastAPI()"},
    {SUGGESTED, NULL, REFUSED "DEBUG*", "manage.py", "DJANGO_SETTINGS_MODULE"},
    {SUGGESTED, USES("next"), .plan = "*.bin/next build|*next start|"},
    {SUGGESTED, USES("nuxt"), .plan = "*.bin/nuxt build|exec node .output/server/index.mjs|"},
    {SUGGESTED, USES("astro"), .plan = "*.bin/astro build||dist"},
    {SUGGESTED, "{'dependencies':{'astro':'5','@astrojs/node':'9'}}", .plan = "*|*dist/server/entry.mjs|"},
    {SUGGESTED, KIT("node"), .plan = "*.bin/vite build|*node build/index.js|"},
    {SUGGESTED, KIT("static"), .plan = "*.bin/vite build||build"},
    {SUGGESTED, KIT("auto"), .plan = REFUSED "adapter-node*"},
    {SUGGESTED, "{'packageManager':'yarn@1.22.22','scripts':{'build':'x'},'dependencies':{'vite':'8'}}",
     .plan = "*yarn@1 install\n* npm run build||dist"},
    {SUGGESTED, SCRIPTS(TYPESCRIPT), .plan = "*\nnpm run build|*install\nexec npm run start\n|"},
    {SUGGESTED, SCRIPTS("'dev':'tsx watch .'," TYPESCRIPT), .plan = "*\nnpm run build|*exec npm start|"},
    {SUGGESTED, SCRIPTS("'start':'react-scripts start','build':'x'"), .plan = "*npm run build||build"},
    {SUGGESTED, SCRIPTS("'start':'ng serve'"), .plan = REFUSED},
};

static void a_plan_has_no_development_server(void **state)
{
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autofree char *folder = g_strdup_printf("%s/%zu", (char *)*state, i);
        g_autofree char *package = g_strdup(CASES[i].package);

        if (package)
            scratch_write(folder, "package.json", g_strdelimit(package, "'", '"'), -1);
        if (CASES[i].file)
            scratch_write(folder, CASES[i].file, CASES[i].text, -1);

        g_autoptr(cJSON) detected = detect_stack(folder);
        const cJSON *best = cJSON_GetArrayItem(json_item(detected, "suggestions"), 0);
        const char *text = CASES[i].manifest ?: json_string(best, "suggested_manifest");
        g_autoptr(Manifest) manifest = manifest_parse(text, strlen(text), NULL);
        g_autoptr(Project) project = project_open(folder);
        g_autoptr(GError) error = NULL;
        const ManifestRelease *release = &manifest->release;

        assert_true(manifest_is_valid(manifest));

        g_autofree char *plan =
            release_plan(manifest, project, &error)
                ? g_strjoin("|", release->build, release->command ?: "", release->folder ?: "", NULL)
                : g_strdup(error->message);
        if (!g_pattern_match_simple(CASES[i].plan, plan))
            fail_msg("case %zu: '%s' is not like '%s'", i, plan, CASES[i].plan);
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
        scratch_test(a_plan_has_no_development_server),
        cmocka_unit_test(a_bad_section_is_refused),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
