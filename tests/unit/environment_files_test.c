/* The readers of devcontainer.json and of Dockerfiles. */
#include "core/devcontainer.h"
#include "core/dockerfile.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#define ROUNDS 300

static cJSON *read_text(const char *text, GError **error)
{
    return devcontainer_read(text, strlen(text), "/work/shop", ".devcontainer/devcontainer.json", error);
}

static void test_comments_and_trailing_commas_change_nothing(void **state)
{
    static const char *const TOKENS[] = {"{",
                                         "\"postCreateCommand\"",
                                         ":",
                                         "[",
                                         "\"a//b\"",
                                         ",",
                                         "\"/*,]\\\"*/\\\\\"",
                                         "]",
                                         ",",
                                         "\"forwardPorts\"",
                                         ":",
                                         "[",
                                         "80",
                                         "]",
                                         "}",
                                         NULL};
    static const char *const NOISE[] = {"", " ", "\r\n", "/**/", "/* \" , } */", "// \" /* ]\n", "//\r\n"};
    g_autofree char *plain = g_strjoinv("", (char **)TOKENS);
    g_autoptr(cJSON) expected = read_text(plain, NULL);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    assert_non_null(expected);
    for (int round = 0; round < ROUNDS; round++) {
        g_autoptr(GString) text = g_string_new(g_rand_boolean(random) ? "\xef\xbb\xbf" : "");

        for (const char *const *token = TOKENS; *token; token++) {
            if (strchr("]}", **token) && g_rand_boolean(random))
                g_string_append_c(text, ',');
            g_string_append(text, NOISE[g_rand_int_range(random, 0, G_N_ELEMENTS(NOISE))]);
            g_string_append(text, *token);
        }

        g_autoptr(cJSON) plan = read_text(text->str, NULL);
        assert_true(cJSON_Compare(plan, expected, true));

        /* Any part of it is refused with a cause. */
        g_autoptr(GError) error = NULL;
        g_string_truncate(text, (gsize)g_rand_int_range(random, 0, (int)text->len));
        assert_null(read_text(text->str, &error));
        assert_true(error_is(error, ERROR_INVALID));
    }
}

static void test_paths_and_variables(void **state)
{
    g_autoptr(cJSON) plan = read_text("{\"build\":{\"dockerfile\":\"../ci/Dockerfile\",\"args\":{\"A\":"
                                      "\"${localWorkspaceFolderBasename} ${containerWorkspaceFolder} "
                                      "[${localEnv:HOME}] ${localEnv:X:y}\"}}}",
                                      NULL);

    assert_string_equal(json_string(plan, "dockerfile"), "ci/Dockerfile");
    assert_string_equal(json_string(plan, "context"), ".devcontainer");
    assert_string_equal(json_string(json_item(plan, "args"), "A"), "shop /work/shop [] y");
}

static void test_faults_are_named(void **state)
{
    static const char *const CASES[][2] = {
        {"[]", "JSON object"},
        {"{} /* open", "does not end"},
        {"{\"build\":{}}", "needs a 'dockerfile'"},
        {"{\"build\":{\"dockerfile\":\"../../shop2/Dockerfile\"}}", "outside"},
        {"{\"forwardPorts\":[1.5]}", "holds 1.5"},
        {"{\"onCreateCommand\":{\"a\":[1]}}", "onCreateCommand.a"},
        {"{\"containerEnv\":[]}", "containerEnv"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(GError) error = NULL;

        assert_null(read_text(CASES[i][0], &error));
        assert_non_null(strstr(error->message, CASES[i][1]));
    }
}

static void test_dockerfiles_name_only_what_they_may(void **state)
{
    static const char *const ALLOWED[] = {
        "\xef\xbb\xbf# note\r\nfrom --platform=linux/amd64 debian:12 as BEEF\r\nFROM beef\r\nCOPY --from=0 "
        "/a /b",
        "ARG V=\"3.12\"\nARG W\nFROM host:5000/python:${V}-${W:-slim}\nRUN echo FROM abc",
        "ARG GIVEN=abc\nFROM $GIVEN",
        "FROM scratch\nCOPY --chown=1 --from=ghcr.io/a/b@sha256:00ff /a /b",
    };
    static const char *const REFUSED[] = {
        "RUN true",
        "FROM",
        "FROM abc",
        "FROM debian\nFROM 0",
        "FROM \"sha256:ab\"",
        "ARG A=a\nARG B=${A}b\nFROM ${B}c",
        "FROM a\\\n# note\nb",
        "# escape=`\nFROM debian\nRUN dir \\\nCOPY `\n --from=ab / /",
        "FROM debian\nONBUILD COPY --from=sandboxd-custom-1:2 / /",
        "FROM debian\nCOPY --from=1 / /",
        "FROM ${A%b}",
    };
    g_autoptr(cJSON) args = cJSON_Parse("{\"GIVEN\":\"alpine\"}");

    for (size_t i = 0; i < G_N_ELEMENTS(ALLOWED); i++)
        if (!dockerfile_check(ALLOWED[i], args, NULL))
            fail_msg("refused: %s", ALLOWED[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(REFUSED); i++)
        if (dockerfile_check(REFUSED[i], args, NULL))
            fail_msg("allowed: %s", REFUSED[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_comments_and_trailing_commas_change_nothing),
        cmocka_unit_test(test_paths_and_variables),
        cmocka_unit_test(test_faults_are_named),
        cmocka_unit_test(test_dockerfiles_name_only_what_they_may),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
