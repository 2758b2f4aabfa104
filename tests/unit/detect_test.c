#include "guest/detect/detect.h"
#include "lib/manifest.h"
#include "lib/recipes.h"
#include "scratch_files.h"

#define VITE "package.json", "{\"devDependencies\":{\"vite\":\"8\"}}"

typedef struct {
    const char *files[9]; /* names and texts */
    const char *best;     /* "recipe confidence package_manager" */
    const char *command;  /* a part of the suggested manifest */
} Case;

static const Case CASES[] = {
    {{VITE, "pnpm-lock.yaml", ""}, "vite high pnpm", "|| pnpm install"},
    {{VITE}, "vite high npm", "|| npm install"},
    {{VITE, "bun.lock", ""}, "vite high bun", "|| bun install"},
    {{VITE, "yarn.lock", ""}, "vite high yarn", "yarn@1 install"},
    {{VITE, "yarn.lock", "", ".yarnrc.yml", ""}, "vite high yarn", "@yarnpkg/cli-dist"},
    {{"package.json", "\uFEFF{\r\n\"packageManager\":\"bun@1\",\"dependencies\":{\"next\":\"16\"}}\r\n",
      "package-lock.json", ""},
     "nextjs high bun",
     "next dev"},
    {{"package.json", "{\"dependencies\":{\"@sveltejs/kit\":\"2\",\"vite\":\"8\"}}"},
     "sveltekit high npm",
     "vite dev"},
    {{"package.json", "{\"dependencies\":{\"astro\":\"5\"}}", "index.html", ""},
     "astro high npm",
     "astro dev"},
    {{"nuxt.config.ts", ""}, "nuxt low npm", "nuxt dev"},
    {{"package.json", "{\"dependencies\":{\"express\":\"5\"}}", "src/index.js", "app.listen(1)"},
     "express high npm",
     "exec node src/index.js"},
    {{"package.json", "{\"scripts\":{\"start\":\"x\"},\"dependencies\":{\"express\":\"5\"}}", "bun.lock", ""},
     "express high bun",
     "exec bun run start"},
    {{"package.json", "{\"dependencies\":{\"express\":\"5\"}}"}, "express medium npm", "node server.js"},
    {{"package.json", "{\"scripts\":{\"start\":\"x\"}}"}, "node low npm", "exec npm run start"},
    {{"package.json", "{\"scripts\":{\"start\":\"x\",\"dev\":\"y\"},\"dependencies\":{\"express\":\"5\"}}"},
     "express high npm",
     "exec npm run dev"},
    {{"package.json", "{\"scripts\":{\"build\":\"tsc\",\"start\":\"node dist/index.js\"}}"},
     "node low npm",
     "npm run build && exec npm run start"},
    {{"requirements.txt", "# flask\r\nFastAPI[all]>=0.1\r\n", "app/main.py",
      "import x\r\napi: FastAPI = FastAPI()"},
     "fastapi high pip",
     "uvicorn app.main:api "},
    {{"pyproject.toml", "dependencies = [\"x\", 'Flask>=3']", "uv.lock", "", "app/__init__.py",
      " a = Flask(x)"},
     "flask high uv",
     "&& uv sync &&"},
    {{"pyproject.toml", "[tool.poetry.dependencies]\nDjango = \"^5\"", "poetry.lock", "", "manage.py",
      "DJANGO_SETTINGS_MODULE"},
     "django high poetry",
     "poetry install"},
    {{"main.py", "app = Flask(__name__)"}, "flask medium pip", ".venv && touch"},
    {{"index.html", ""}, "static low", "serve.mjs ."},
    {{"requirements.txt", "flask-cors\ndjango_filters\n# , 'fastapi'"}, NULL, NULL},
    {{"package.json", "[1]", "main.py", "\xff"}, NULL, NULL},
};

static void assert_valid_manifest(const char *text)
{
    g_autoptr(Manifest) manifest = manifest_parse(text, strlen(text), NULL);

    if (manifest->errors->len || manifest->warnings->len)
        fail_msg("%s\n%s", (char *)(manifest->errors->len ? manifest->errors : manifest->warnings)->pdata[0],
                 text);
}

static void every_recipe_has_a_valid_manifest(void **state)
{
    g_autoptr(cJSON) data = recipes_load();
    const cJSON *recipe = NULL;

    assert_true(cJSON_GetArraySize(json_item(data, "recipes")) >= 9);
    cJSON_ArrayForEach (recipe, json_item(data, "recipes")) {
        const char *manifest = json_string(recipe, "suggested_manifest");
        const char *replaces = json_string(json_item(json_item(recipe, "detect"), "entry"), "replaces");

        assert_valid_manifest(manifest);
        if (replaces)
            assert_contains(manifest, replaces);
    }
}

static void projects_are_recognised(void **state)
{
    for (const Case *test = CASES; test < CASES + G_N_ELEMENTS(CASES); test++) {
        g_autofree char *folder = g_strdup_printf("%s/%td", (char *)*state, test - CASES);

        for (const char *const *file = test->files; *file; file += 2)
            scratch_write(folder, file[0], file[1], -1);

        g_autoptr(cJSON) result = detect_stack(folder);
        const cJSON *best = cJSON_GetArrayItem(json_item(result, "suggestions"), 0);
        assert_int_equal(cJSON_GetArraySize(json_item(result, "suggestions")), test->best != NULL);
        if (!test->best)
            continue;

        g_autofree char *got = g_strjoin(" ", json_string(best, "recipe"), json_string(best, "confidence"),
                                         json_string(best, "package_manager"), NULL);
        assert_string_equal(got, test->best);
        assert_string_equal(json_string(result, "default_suggestion"), json_string(best, "preset"));
        assert_contains(json_string(best, "suggested_manifest"), test->command);
        assert_valid_manifest(json_string(best, "suggested_manifest"));
    }
}

static char *detect_as_text(const char *folder)
{
    g_autoptr(cJSON) result = detect_stack(folder);

    return json_print(result);
}

static void doubts_are_reported(void **state)
{
    scratch_write(*state, "package.json", "{\"dependencies\":", -1);
    g_autofree char *broken = detect_as_text(*state);
    assert_contains(broken, "\"warnings\":[\"package.json: ");

    scratch_write(*state, "package.json",
                  "{\"scripts\":{\"dev\":\"x\"},\"dependencies\":{\"vite\":\"8\",\"express\":\"5\"}}", -1);
    scratch_write(*state, "pnpm-lock.yaml", "", 0);
    scratch_write(*state, "package-lock.json", "", 0);
    g_autofree char *torn = detect_as_text(*state);
    assert_contains(torn, "several stacks");
    assert_contains(torn, "package-lock.json belongs to another package manager; pnpm was chosen");
    assert_null(strstr(torn, "default_suggestion"));
}

static void requirements_may_be_utf16(void **state)
{
    static const char text[] = "\xff\xfe"
                               "F\0l\0a\0s\0k\0=\0=\0"
                               "3\0\r\0\n\0";

    scratch_write(*state, "requirements.txt", text, sizeof text - 1);
    g_autofree char *result = detect_as_text(*state);
    assert_contains(result, "requirements.txt lists flask");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_recipe_has_a_valid_manifest),
        scratch_test(projects_are_recognised),
        scratch_test(doubts_are_reported),
        scratch_test(requirements_may_be_utf16),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
