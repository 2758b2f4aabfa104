#include "unit.h"

#include "lib/manifest.h"

static const char FULL[] = "version: 1\n"
                           "web:\n"
                           "  command: node server.js\n"
                           "  port: 8080\n"
                           "  health_path: /health\n"
                           "  restart_after_task: true\n"
                           "build:\n"
                           "  command: make\n"
                           "  timeout_seconds: 30\n"
                           "workers:\n"
                           "  - name: queue\n"
                           "    command: python worker.py\n";

static Manifest *parse(const char *text)
{
    return manifest_parse(text, strlen(text), NULL);
}

static void assert_message(const char *text, bool valid, const char *part)
{
    g_autoptr(Manifest) manifest = parse(text);
    const GPtrArray *messages = valid ? manifest->warnings : manifest->errors;

    assert_int_equal(manifest_is_valid(manifest), valid);
    assert_true(messages->len > 0);
    assert_contains((char *)messages->pdata[0], part);
}

static void reads_every_key(void **state)
{
    g_autoptr(Manifest) manifest = parse(FULL);

    assert_true(manifest_is_valid(manifest));
    assert_int_equal(manifest->warnings->len, 0);
    assert_string_equal(manifest->web->command, "node server.js");
    assert_int_equal(manifest->web->port, 8080);
    assert_string_equal(manifest->web->health_path, "/health");
    assert_true(manifest->web->restart_after_task);
    assert_string_equal(manifest->build_command, "make");
    assert_int_equal(manifest->build_timeout_s, 30);
    assert_string_equal(manifest_find(manifest, "queue")->command, "python worker.py");
    assert_false(manifest_find(manifest, "queue")->restart_after_task);
}

static void fills_in_defaults(void **state)
{
    g_autoptr(Manifest) missing = manifest_parse(NULL, 0, NULL);
    g_autoptr(Manifest) empty_build = parse("version: 1\nbuild: {}\n");
    g_autoptr(Manifest) no_build = parse("version: 1\nbuild: {command: ''}\n");
    g_autoptr(Manifest) workers_only = parse("version: 1\nworkers: [{name: web, command: true}]\n");

    assert_true(manifest_is_valid(missing) && missing->is_default);
    assert_string_equal(missing->web->command, MANIFEST_DEFAULT_WEB);
    assert_int_equal(missing->web->port, 3000);
    assert_string_equal(empty_build->build_command, "pnpm build");
    assert_string_equal(no_build->build_command, "");
    assert_true(manifest_is_valid(workers_only));
    assert_null(workers_only->web);
    assert_string_equal(manifest_find(workers_only, "web")->command, "true");
}

static void takes_defaults_from_the_environment(void **state)
{
    g_autoptr(cJSON) env = cJSON_Parse("{\"RUNTIMED_DEV_CMD\":\"serve\",\"RUNTIMED_PREVIEW_PORT\":\"81\"}");
    g_autoptr(cJSON) bad_env = cJSON_Parse("{\"RUNTIMED_PREVIEW_PORT\":\"x\"}");
    g_autoptr(Manifest) missing = manifest_parse(NULL, 0, env);
    g_autoptr(Manifest) full = manifest_parse(FULL, strlen(FULL), env);
    g_autoptr(Manifest) bad = manifest_parse(NULL, 0, bad_env);

    assert_string_equal(missing->web->command, "serve");
    assert_int_equal(missing->web->port, 81);
    assert_int_equal(full->web->port, 8080);
    assert_contains((char *)bad->errors->pdata[0], "RUNTIMED_PREVIEW_PORT");
}

static void refuses_with_the_line(void **state)
{
    assert_message("version: 2\n", false, "line 1: 'version' must be 1");
    assert_message("- a\n", false, "line 1: sandbox.yaml must be a mapping");
    assert_message("version: 1\nWeb: {}\n", false, "line 2: unknown key 'Web'");
    assert_message("web:\n  comand: x\n", false, "line 2: unknown key 'comand'");
    assert_message("web: npm start\n", false, "line 1: 'web' must be a mapping");
    assert_message("web:\n  port: 65536\n", false, "line 2: 'port' must be a whole number from 1 to 65535");
    assert_message("web:\n  command: [a, b]\n", false, "line 2: 'command' must be a single value");
    assert_message("web:\n  health_path: \"/a\\r\\nb\"\n", false, "line 2: 'health_path'");
    assert_message("web:\n  restart_after_task: maybe\n", false, "line 2: 'restart_after_task'");
    assert_message("workers:\n  name: a\n", false, "line 1: 'workers' must be a list");
    assert_message("workers:\n- command: x\n", false, "line 2: a worker needs a 'name'");
    assert_message("workers:\n- command: x\n  name: ../a\n", false, "line 3: a worker needs a 'name'");
    assert_message("workers:\n- name: a\n", false, "line 2: a worker needs a 'command'");
    assert_message("web: {}\nworkers:\n- {name: web, command: x}\n", false, "line 3: another process");

    g_autofree char *huge = g_strnfill(MANIFEST_MAX_BYTES + 1, '#');
    assert_message(huge, false, "over the limit");
}

static void warns_of_likely_mistakes(void **state)
{
    assert_message("web: {command: x, port: 1}\n", true, "no 'version'");
    assert_message("version: 1\nweb:\n  command: x\n", true, "line 3: 'web' has no 'port'");
    assert_message("version: 1\nweb: {command: vite --port 5173, port: 3000}\n", true, "names port 5173");
    assert_message("version: 1\nworkers: []\n", true, "nothing to run");
    assert_message("", true, "default web app");
}

static void assert_runnable(const Manifest *manifest)
{
    for (guint i = 0; i < manifest->processes->len; i++) {
        const ManifestProcess *process = manifest->processes->pdata[i];

        assert_true(manifest_is_name(process->name));
        assert_ptr_equal(manifest_find(manifest, process->name), process);
        assert_false(str_empty(process->command));
    }
    if (manifest->web) {
        assert_in_range(manifest->web->port, 1, 65535);
        assert_int_equal(manifest->web->health_path[0], '/');
    }
    assert_non_null(manifest->build_command);
}

static void a_damaged_file_is_runnable_or_refused_with_a_line(void **state)
{
    static const char NOISE[] = " \n\t:-[]{}#'\"*&!|0a\xff";
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int valid = 0;

    for (int round = 0; round < 5000; round++) {
        g_autoptr(GString) text = g_string_new(FULL);

        for (int edits = g_rand_int_range(random, 1, 4); edits > 0; edits--) {
            int at = g_rand_int_range(random, 0, (int)text->len - 8);

            g_string_erase(text, at, g_rand_int_range(random, 0, 8));
            g_string_insert_c(text, at, NOISE[g_rand_int_range(random, 0, sizeof NOISE)]);
        }

        g_autoptr(Manifest) manifest = manifest_parse(text->str, text->len, NULL);
        g_autoptr(cJSON) validation = manifest_to_validation(manifest);
        valid += manifest_is_valid(manifest);
        assert_int_equal(json_item(validation, "effective") != NULL, manifest_is_valid(manifest));
        if (manifest_is_valid(manifest))
            assert_runnable(manifest);
        for (guint i = 0; i < manifest->errors->len; i++)
            assert_true(g_str_has_prefix(manifest->errors->pdata[i], "line "));
    }
    assert_in_range(valid, 50, 4950);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_every_key),
        cmocka_unit_test(fills_in_defaults),
        cmocka_unit_test(takes_defaults_from_the_environment),
        cmocka_unit_test(refuses_with_the_line),
        cmocka_unit_test(warns_of_likely_mistakes),
        cmocka_unit_test(a_damaged_file_is_runnable_or_refused_with_a_line),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
