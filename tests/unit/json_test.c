#include "lib/json.h"

#include "unit.h"

static void assert_refused(const char *text, const char *cause)
{
    g_autoptr(GError) error = NULL;

    assert_null(json_parse(text, strlen(text), &error));
    assert_contains(error->message, cause);
}

static void refuses_what_cjson_would_mangle(void **state)
{
    g_autofree char *deep = g_strnfill(JSON_MAX_DEPTH + 1, '[');

    assert_refused("{\"a\":\"x\\u0000y\"}", "NUL");
    assert_refused("\"\\uZZZZ\"", "escape");
    assert_refused("\"\\ud800\"", "escape");
    assert_refused("\"\xff\"", "UTF-8");
    assert_refused("\"a\nb\"", "control character");
    assert_refused("{} x", "byte 3");
    assert_refused("{\"a\":{\"b\":1,\"b\":2}}", "'b' appears twice");
    assert_refused(deep, "nested");
    assert_refused("", "invalid JSON");
}

static void accepts_json_as_editors_save_it(void **state)
{
    const char *text = "\xef\xbb\xbf{\r\n\t\"a\": \"\\ud83d\\ude00 \\\\u0000\"\r\n}\r\n";
    g_autoptr(cJSON) json = json_parse(text, strlen(text), NULL);

    assert_string_equal(json_string(json, "a"), "😀 \\u0000");
}

static void repairs_other_programs_output(void **state)
{
    const char *text = "[\"a\\u0000b\\udc00c\xff\"]";
    g_autoptr(cJSON) json = json_parse_lossy(text, strlen(text), NULL);

    assert_string_equal(json->child->valuestring, "a�b�c�");
}

static void prints_large_integers_exactly(void **state)
{
    g_autoptr(cJSON) json = cJSON_CreateArray();

    json_add_int(json, NULL, 9007199254740993);
    json_add_int(json, NULL, 999999999999999);
    g_autofree char *text = json_print(json);
    assert_string_equal(text, "[9007199254740993,999999999999999]");
}

static void checked_reads_name_the_field(void **state)
{
    g_autoptr(cJSON) json = cJSON_Parse("{\"half\":1.5,\"huge\":1e999,\"none\":null}");
    g_autoptr(GError) error = NULL;
    int64_t value = 7;

    assert_true(json_read_int(json, "none", 0, 9, &value, NULL));
    assert_false(json_read_int(json, "huge", 0, INT64_MAX, &value, NULL));
    assert_false(json_read_int(json, "half", 0, 9, &value, &error));
    assert_contains(error->message, "'half'");
    assert_int_equal(value, 7);
}

/* Whatever is accepted prints as valid UTF-8 that parses to the same value. */
static void mutated_documents_round_trip_or_are_refused(void **state)
{
    static const char PIECES[] = "{}[]\",:\\u0d8 1e-\n\xc3\xa9\xff";
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int accepted = 0;

    for (int round = 0; round < 20000; round++) {
        char text[] = "{\"a\":[1,2,{\"b\":\"x\\u00e9\\ud83d\\ude00\\n\"}],\"c\":null,\"d\":\"text\"}";

        for (int edits = g_rand_int_range(random, 1, 4); edits; edits--)
            text[g_rand_int_range(random, 0, sizeof text - 1)] =
                PIECES[g_rand_int_range(random, 0, sizeof PIECES)];
        cJSON_Delete(json_parse_lossy(text, sizeof text - 1, NULL));

        g_autoptr(cJSON) json = json_parse(text, sizeof text - 1, NULL);
        if (!json)
            continue;
        g_autofree char *printed = json_print(json);
        g_autoptr(cJSON) again = json_parse(printed, strlen(printed), NULL);
        assert_true(cJSON_Compare(json, again, true));
        accepted++;
    }
    assert_in_range(accepted, 100, 19000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(refuses_what_cjson_would_mangle),
        cmocka_unit_test(accepts_json_as_editors_save_it),
        cmocka_unit_test(repairs_other_programs_output),
        cmocka_unit_test(prints_large_integers_exactly),
        cmocka_unit_test(checked_reads_name_the_field),
        cmocka_unit_test(mutated_documents_round_trip_or_are_refused),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
