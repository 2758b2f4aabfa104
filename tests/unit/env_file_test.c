#include "lib/env_file.h"

#include "unit.h"

static void test_every_way_to_write_a_value_reads_the_same(void **state)
{
    static const char *const FILES[] = {
        "KEY=a=b,c",
        "\xef\xbb\xbfKEY=a=b,c\r\nOTHER=1\r\n",
        "  export \tKEY = a=b,c  # a remark\n",
        "KEY=\"a=b,c\" # it's a remark\r\n",
        "KEY='a=b,c'\n#KEY=off\nKEYS=other\nMY_KEY=other\n",
        "KEY=$earlier\nKEY=a=b,c\n",
    };

    for (size_t i = 0; i < G_N_ELEMENTS(FILES); i++) {
        g_autofree char *value = env_file_value(FILES[i], "KEY", NULL);

        assert_string_equal(value, "a=b,c");
    }

    g_autofree char *literal = env_file_value("KEY='$a #\\b'", "KEY", NULL);
    g_autofree char *missing = env_file_value("#KEY=1", "KEY", NULL);
    assert_string_equal(literal, "$a #\\b");
    assert_string_equal(missing, "");
}

static void test_an_ambiguous_value_is_refused_and_not_shown(void **state)
{
    static const char *const FILES[] = {"KEY=$hidden", "KEY=\"hidden\\n\"", "KEY='hidden\n'", "KEY=\""};

    for (size_t i = 0; i < G_N_ELEMENTS(FILES); i++) {
        g_autoptr(GError) error = NULL;

        assert_null(env_file_value(FILES[i], "KEY", &error));
        assert_contains(error->message, "KEY");
        assert_null(strstr(error->message, "hidden"));
    }
}

static void test_any_text_gives_one_line_or_an_error(void **state)
{
    static const char *const PIECES[] = {"KEY", "=",  "export", " ", "\"", "'",
                                         "#",   "\n", "\r",     "$", "a",  "\xef\xbb\xbf"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (int round = 0; round < 20000; round++) {
        g_autoptr(GString) text = g_string_new(round % 2 ? "KEY=" : "");
        g_autoptr(GError) error = NULL;

        for (int i = g_rand_int_range(random, 0, 10); i > 0; i--)
            g_string_append(text, PIECES[g_rand_int_range(random, 0, G_N_ELEMENTS(PIECES))]);

        g_autofree char *value = env_file_value(text->str, "KEY", &error);
        assert_true(value ? !error && !strchr(value, '\n') && strstr(text->str, value) : error != NULL);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_way_to_write_a_value_reads_the_same),
        cmocka_unit_test(test_an_ambiguous_value_is_refused_and_not_shown),
        cmocka_unit_test(test_any_text_gives_one_line_or_an_error),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
