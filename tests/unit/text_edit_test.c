#include "cli/text_edit.h"

#include "unit.h"

#define KEYS(...) ((const char *[]){__VA_ARGS__, NULL})

static const char *const JSON_SAMPLES[] = {
    "{}",
    "{\n  \"a\": 1\n}\n",
    "\xEF\xBB\xBF{\r\n\t\"env\": {\r\n\t\t\"A\": \"}\\\"\"\r\n\t},\r\n}\r\n",
    "// first\n{ // \"env\": 1\n  \"list\": [1, {\"env\": 2},], /* , */ \"env\": { \"B\": null } // last\n}",
    "{\"big\":12345678901234567890,\"\\u0065nv\":{\"C\":1e3}}",
};

static const char *const TOML_SAMPLES[] = {
    "",
    "# only a comment\n",
    "\xEF\xBB\xBF# marked\r\na = 1\r\n\r\n[env]\r\nA = 'x' # why\r\n",
    "text = \"\"\"\n[env]\nkey = 1\\\"\"\"\"\nlist = [\n  [\"]\"], # ]\n]\n[[many]]\nkey = 2\n",
    "[ env . 'sub' ]\nkey = { a = \"}\" }\n",
};

static void assert_value(const TextFormat *format, const GString *text, const char *const *keys,
                         const char *expected)
{
    g_autofree char *value = NULL;

    if (!format->get(text, keys, &value, NULL) || !str_equal(value, expected))
        fail_msg("expected %s, not %s, in: %s", expected ?: "nothing", value ?: "nothing", text->str);
}

static void assert_round_trips(const TextFormat *format, const char *const *samples, size_t count)
{
    const char *const *paths[] = {KEYS("key"), KEYS("env", "key"), KEYS("new", "deep", "key")};

    for (size_t i = 0; i < count * G_N_ELEMENTS(paths); i++) {
        const char *const *keys = paths[i / count];
        g_autoptr(GString) text = g_string_new(samples[i % count]);

        assert_value(format, text, keys, NULL);
        assert_true(format->set(text, keys, "\"one\"", NULL));
        assert_value(format, text, keys, "\"one\"");
        assert_true(format->set(text, keys, "false", NULL));
        assert_value(format, text, keys, "false");
        assert_true(format->set(text, keys, NULL, NULL));
        assert_string_equal(text->str, samples[i % count]);
    }
}

static void a_setting_added_and_removed_leaves_the_same_bytes(void **state)
{
    assert_round_trips(&JSONC_FORMAT, JSON_SAMPLES, G_N_ELEMENTS(JSON_SAMPLES));
    assert_round_trips(&TOML_FORMAT, TOML_SAMPLES, G_N_ELEMENTS(TOML_SAMPLES));
}

static void a_member_goes_with_one_comma(void **state)
{
    static const char *const CASES[][2] = {{"{\"a\":1,\"key\":2}", "{\"a\":1}"},
                                           {"{\"a\":1, \"key\":2, \"b\":3}", "{\"a\":1, \"b\":3}"},
                                           {"{\"a\":1, // c\n\"key\":2}", "{\"a\":1 // c\n}"}};

    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(GString) text = g_string_new(CASES[i][0]);

        assert_true(JSONC_FORMAT.set(text, KEYS("key"), NULL, NULL));
        assert_string_equal(text->str, CASES[i][1]);
    }
}

static void assert_refused(const TextFormat *format, const char *sample, const char *message)
{
    g_autoptr(GString) text = g_string_new(sample);
    g_autoptr(GError) error = NULL;

    assert_false(format->set(text, KEYS("env", "key"), "1", &error));
    assert_contains(error->message, message);
    assert_string_equal(text->str, sample);
}

static void what_is_broken_or_ambiguous_is_refused(void **state)
{
    g_autofree char *deep = g_strnfill(100000, '[');

    assert_refused(&JSONC_FORMAT, "{\n\"a\": 1\n\"b\": 2}", "line 3");
    assert_refused(&JSONC_FORMAT, "{\"env\": {}, \"env\": {}}", "twice");
    assert_refused(&JSONC_FORMAT, "{\"env\": []}", "an object");
    assert_refused(&JSONC_FORMAT, deep, "line 1");
    assert_refused(&TOML_FORMAT, "a = 1\nb = [1,\n", "line 2");
    assert_refused(&TOML_FORMAT, "env = { a = 1 }\n", "[table]");
    assert_refused(&TOML_FORMAT, "env.a = 1\n", "[table]");
}

static void after_any_damage_a_setting_is_refused_or_reads_back(void **state)
{
    static const char NOISE[] = "{}[]\"'\\,:=#/*.\n\r ae1";
    g_autoptr(GRand) random = g_rand_new_with_seed(11);

    for (int round = 0; round < 20000; round++) {
        const TextFormat *format = round % 2 ? &JSONC_FORMAT : &TOML_FORMAT;
        g_autoptr(GString) text = g_string_new((round % 2 ? JSON_SAMPLES : TOML_SAMPLES)[round / 2 % 5]);

        for (int edits = g_rand_int_range(random, 1, 4); edits; edits--) {
            int at = g_rand_int_range(random, 0, (int)text->len + 1);

            if (g_rand_boolean(random) && at < (int)text->len)
                g_string_erase(text, at, 1);
            else
                g_string_insert_c(text, at, NOISE[g_rand_int_range(random, 0, sizeof NOISE - 1)]);
        }
        if (!format->set(text, KEYS("env", "key"), "true", NULL))
            continue;
        assert_value(format, text, KEYS("env", "key"), "true");
        assert_true(format->set(text, KEYS("env", "key"), NULL, NULL));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_setting_added_and_removed_leaves_the_same_bytes),
        cmocka_unit_test(a_member_goes_with_one_comma),
        cmocka_unit_test(what_is_broken_or_ambiguous_is_refused),
        cmocka_unit_test(after_any_damage_a_setting_is_refused_or_reads_back),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
