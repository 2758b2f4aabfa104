#include "core/task_run.h"

#include "unit.h"

static cJSON *result_of(const cJSON *outcome)
{
    g_autoptr(cJSON) row = cJSON_Parse("{\"agent\":\"codex\",\"prompt\":\"p\",\"created_at\":1000}");

    return task_result_new(&(Run){.row = row, .id = "TASK", .thread_id = "THREAD"}, outcome);
}

static void a_guest_cannot_set_what_is_not_its_own(void **state)
{
    g_autoptr(cJSON) outcome = cJSON_Parse(
        "{\"id\":\"OTHER\",\"prompt\":\"q\",\"checkpoint_id\":\"c\",\"extra\":1,\"status\":\"running\","
        "\"build_ok\":true,\"build_status\":7,\"preview_ok\":\"yes\",\"files_changed\":[1,\"a\",{}],"
        "\"duration_ms\":-5,\"tokens\":{\"input\":-1,\"total\":\"many\",\"cost\":1e300}}");
    g_autoptr(cJSON) result = result_of(outcome);
    g_autofree char *files = json_print(json_item(result, "files_changed"));
    g_autofree char *tokens = json_print(json_item(result, "tokens"));

    assert_string_equal(json_string(result, "id"), "TASK");
    assert_string_equal(json_string(result, "prompt"), "p");
    assert_string_equal(json_string(result, "status"), "failed");
    assert_string_equal(json_string(result, "build_status"), "skipped");
    assert_string_equal(files, "[\"a\"]");
    assert_string_equal(tokens,
                        "{\"input\":0,\"output\":0,\"reasoning\":0,\"cache_read\":0,\"cache_write\":0,"
                        "\"total\":0,\"cost\":1000000}");
    assert_false(json_bool(result, "build_ok"));
    assert_int_equal(json_int(result, "duration_ms"), 0);
    assert_null(json_item(result, "extra"));
    assert_null(json_item(result, "preview_ok"));
    assert_null(json_item(result, "checkpoint_id"));
}

static void a_huge_outcome_gives_a_bounded_result(void **state)
{
    g_autoptr(cJSON) outcome = cJSON_CreateObject();
    g_autofree char *text = g_strnfill(MIB, 'x');
    cJSON *files = cJSON_AddArrayToObject(outcome, "files_changed");

    json_add_string(outcome, "error_message", text);
    for (int i = 0; i < 10000; i++)
        json_add_string(files, NULL, text + MIB - 100);

    g_autoptr(cJSON) result = result_of(outcome);
    g_autofree char *printed = json_print(result);
    assert_in_range(strlen(printed), 200 * KIB, 300 * KIB);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_guest_cannot_set_what_is_not_its_own),
        cmocka_unit_test(a_huge_outcome_gives_a_bounded_result),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
