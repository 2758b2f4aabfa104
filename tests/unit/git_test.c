#include "gateway/git_push.h"
#include "guest/git/status.h"
#include "lib/git_names.h"

#include "unit.h"

#define NONE "0000000000000000000000000000000000000000"
#define OLD "1111111111111111111111111111111111111111"
#define NEW "2222222222222222222222222222222222222222"
#define ALLOWED "{\"ref\":\"refs/heads/mine\",\"commit\":\"" NEW "\",\"previous\":\"abc " OLD "\"}"

/* Frames the lines, in which '|' stands for NUL, and ends them with a flush. */
static GString *commands(const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, ";", -1);
    GString *body = g_string_new(NULL);

    for (char **line = lines; *line; line++)
        g_string_append_printf(body, "%04zx%s", strlen(*line) + 4, *line);
    for (size_t i = 0; i < body->len; i++)
        if (body->str[i] == '|')
            body->str[i] = '\0';
    return g_string_append(body, "0000");
}

static void only_the_approved_push_passes_however_it_is_cut(void **state)
{
    static const struct {
        const char *lines;
        PushVerdict verdict;
    } CASES[] = {
        {"", PUSH_ALLOWED},
        {NONE " " NEW " refs/heads/mine| report-status", PUSH_ALLOWED},
        {"shallow " OLD "\n;" OLD " " NEW " refs/heads/mine| report-status", PUSH_ALLOWED},
        {NEW " " NEW " refs/heads/mine|", PUSH_REFUSED},
        {OLD " " NONE " refs/heads/mine|", PUSH_REFUSED},
        {NONE " " NEW " refs/heads/mine2|", PUSH_REFUSED},
        {NONE " " NEW " refs/heads/mine| push-options", PUSH_REFUSED},
        {NONE " " NEW " refs/heads/mine|;" OLD " " NEW " refs/heads/main", PUSH_REFUSED},
        {"push-cert| report-status", PUSH_REFUSED},
    };
    g_autoptr(cJSON) allowed = cJSON_Parse(ALLOWED);

    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(GString) body = commands(CASES[i].lines);

        assert_int_equal(git_push_judge(body->str, body->len, allowed), CASES[i].verdict);
        for (size_t length = 1; length < body->len; length++) {
            g_autofree char *start = g_memdup2(body->str, length);

            assert_int_not_equal(git_push_judge(start, length, allowed), PUSH_ALLOWED);
        }
    }
}

static void a_damaged_command_is_never_allowed(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    g_autoptr(cJSON) allowed = cJSON_Parse(ALLOWED);

    for (int round = 0; round < 2000; round++) {
        g_autoptr(GString) body = commands(NONE " " NEW " refs/heads/mine|");
        char *byte = &body->str[g_rand_int_range(random, 4, (int)body->len)];

        *byte = (char)(*byte ^ g_rand_int_range(random, 1, 256));
        assert_int_not_equal(git_push_judge(body->str, body->len, allowed), PUSH_ALLOWED);
    }
}

static void a_status_that_is_cut_short_lists_only_whole_paths(void **state)
{
    static const char STATUS[] = "# branch.head main\0# branch.ab +2 -1\0"
                                 "1 .M N... 100644 100644 100644 " OLD " " OLD " a b\0"
                                 "2 R. N... 100644 100644 100644 " OLD " " OLD " R100 new\0? old\0"
                                 "? web/node_modules/x";
    static const char *const PATHS[] = {"a b", "new", NULL};

    for (size_t length = 0; length <= sizeof STATUS; length++) {
        g_autoptr(GString) output = g_string_new_len(STATUS, (gssize)length);
        g_autoptr(GString) chosen = git_status_choose(output, NULL, NULL, &(size_t){0});
        g_autoptr(cJSON) json = cJSON_CreateObject();
        const cJSON *file = NULL;

        git_status_parse(output, json);
        cJSON_ArrayForEach (file, json_item(json, "files"))
            assert_true(str_index(PATHS, json_string(file, "path")) >= 0);
        if (length < sizeof STATUS)
            continue;
        assert_int_equal(chosen->len, sizeof "a b\0new\0? old");
        assert_int_equal(json_int(json, "ahead"), 2);
        assert_int_equal(json_int(json, "behind"), 1);
        assert_int_equal(cJSON_GetArraySize(json_item(json, "runtime_files")), 1);
    }
}

static void folders_stay_inside_the_app(void **state)
{
    static const char *const BAD[] = {"", "..", "/a", "a/", "a/../b", "-a", ".git", "a/.git", "a\n"};

    assert_true(git_check_folder(".", NULL) && git_check_folder("libs/a.js", NULL));
    for (size_t i = 0; i < G_N_ELEMENTS(BAD); i++)
        assert_false(git_check_folder(BAD[i], NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_approved_push_passes_however_it_is_cut),
        cmocka_unit_test(a_damaged_command_is_never_allowed),
        cmocka_unit_test(a_status_that_is_cut_short_lists_only_whole_paths),
        cmocka_unit_test(folders_stay_inside_the_app),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
