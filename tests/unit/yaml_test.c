#include "unit.h"

#include "lib/yaml.h"

static void assert_reads_as(const char *yaml, const char *json)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(cJSON) value = yaml_parse(yaml, strlen(yaml), &error);

    if (!value)
        fail_msg("%s", error->message);

    g_autofree char *printed = json_print(value);
    assert_string_equal(printed, json);
}

static void assert_refused(const char *yaml, const char *message)
{
    g_autoptr(GError) error = NULL;

    assert_null(yaml_parse(yaml, strlen(yaml), &error));
    assert_true(error_is(error, ERROR_INVALID));
    assert_contains(error->message, message);
}

static void types_plain_scalars_only(void **state)
{
    assert_reads_as(
        "[1, -2.5, 1e3, true, False, ~, null, no, 1.2.3, '1', \"true\", !!str 5, e, 1e999]",
        "[1,-2.5,1000,true,false,null,null,\"no\",\"1.2.3\",\"1\",\"true\",\"5\",\"e\",\"1e999\"]");
    assert_reads_as("200: a\nb:\nc: |\n  x\n  y\n", "{\"200\":\"a\",\"b\":null,\"c\":\"x\\ny\\n\"}");
}

static void reads_files_as_people_save_them(void **state)
{
    assert_reads_as("\xef\xbb\xbf# note\r\na: |\r\n  x\r\n  y\r\n", "{\"a\":\"x\\ny\\n\"}");
    assert_reads_as("---\na: 1\n---\n", "{\"a\":1}");
    assert_reads_as("", "null");
    assert_reads_as("# nothing\n", "null");
}

static void names_the_line_of_a_fault(void **state)
{
    assert_refused("a: 1\nb: 2\na: 3\n", "line 3: the key 'a' is given twice");
    g_autoptr(GString) directives = g_string_new(NULL);

    for (int i = 0; i < 20000; i++)
        g_string_append_printf(directives, "%%TAG !t%d! a\n", i);
    assert_refused(g_string_append(directives, "---\na: 1\n")->str, "%TAG directives");
    assert_refused("a: &x [1]\nb: *x\n", "line 2: aliases");
    assert_refused("a:\n\tb: 1\n", "line 2: YAML is indented with spaces");
    assert_refused("a: 1\nb: \"x\\0y\"\n", "line 2: text must not hold NUL");
    assert_refused("a: 1\n\nb: \xff\n", "line 3: not UTF-8");
    assert_refused("a: 1\n---\nb: 2\n", "line 3: a second document");
    assert_refused("a:\u00a01\nb: 2\n", "line 1: a no-break space");
    assert_refused("```yaml\na: 1\n```\n", "Markdown fence");
    assert_refused("a: echo b: c\n", "quote text");
    assert_refused("a: ! test -f x\n", "line 1: tags");
    assert_refused("? [a]\n: 1\n", "line 1: a key must be text");
    assert_refused("a: 1\nb: 'open\n", "from line 2");

    g_autofree char *deep = g_strnfill(100000, '[');
    assert_refused(deep, "nested more than");
}

static void remembers_lines_and_spelling(void **state)
{
    static const char TEXT[] = "\na:\n  - 007\n  - b: true\n";
    g_autoptr(YamlSource) source = yaml_source_parse(TEXT, strlen(TEXT), NULL);
    const cJSON *list = json_item(yaml_source_root(source), "a");

    assert_int_equal(yaml_source_line(source, list), 2);
    assert_null(yaml_source_text(source, list));
    assert_string_equal(yaml_source_text(source, list->child), "007");
    assert_int_equal(yaml_source_line(source, json_item(list->child->next, "b")), 4);
}

static cJSON *random_value(GRand *random, int depth)
{
    static const char *const TEXTS[] = {"", "true", "12", "a: b", "# c", "\n\t\"", "null", "é ✓", "- *x"};
    int kind = g_rand_int_range(random, 0, depth ? 6 : 4);

    if (kind == 0)
        return cJSON_CreateNull();
    if (kind == 1)
        return cJSON_CreateBool(g_rand_boolean(random));
    if (kind == 2)
        return cJSON_CreateNumber(g_rand_int_range(random, -4000, 4000) / 4.0);
    if (kind == 3)
        return cJSON_CreateString(TEXTS[g_rand_int_range(random, 0, G_N_ELEMENTS(TEXTS))]);

    cJSON *parent = kind == 4 ? cJSON_CreateArray() : cJSON_CreateObject();
    for (int i = g_rand_int_range(random, 0, 5); i > 0; i--)
        json_add(parent, kind == 4 ? NULL : TEXTS[i], random_value(random, depth - 1));
    return parent;
}

static void reads_any_json_as_itself(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (int round = 0; round < 1000; round++) {
        g_autoptr(cJSON) value = random_value(random, 4);
        g_autofree char *text = json_print(value);

        assert_reads_as(text, text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(types_plain_scalars_only),  cmocka_unit_test(reads_files_as_people_save_them),
        cmocka_unit_test(names_the_line_of_a_fault), cmocka_unit_test(remembers_lines_and_spelling),
        cmocka_unit_test(reads_any_json_as_itself),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
