#include "guest/agent/tool_call.h"
#include "guest/agent/transcript.h"
#include "lib/task_limits.h"

#include "unit.h"

/* Every event, checked to be numbered in order and within the bounds that the control plane enforces. */
static cJSON *read_back(const Journal *journal)
{
    cJSON *events = cJSON_CreateArray();
    size_t total = 0;

    assert_true(journal_count(journal) <= TASK_MAX_EVENTS);
    for (size_t n = 0, length = 0; n < journal_count(journal); n++, total += length) {
        const char *line = journal_line(journal, n, &length);
        cJSON *event = json_parse(line, length, NULL);

        assert_non_null(event);
        assert_ptr_equal(strchr(line, '\n'), line + length - 1);
        assert_true(length <= TASK_MAX_EVENT_BYTES);
        assert_int_equal(json_int(event, "n"), n);
        json_add(events, NULL, event);
    }
    assert_true(total <= TASK_MAX_JOURNAL_BYTES);
    return events;
}

/* One field of the events of a type, joined. */
static char *join_field(const cJSON *events, const char *type, const char *field, const char *separator)
{
    GString *joined = g_string_new(NULL);
    const cJSON *event = NULL;

    cJSON_ArrayForEach (event, events)
        if (str_equal(json_string(event, "type"), type))
            g_string_append_printf(joined, "%s%s", json_string(json_item(event, "data"), field) ?: "-",
                                   separator);
    return g_string_free(joined, false);
}

static void assert_fields(const cJSON *events, const char *type, const char *field, const char *expected)
{
    g_autofree char *joined = join_field(events, type, field, "|");

    assert_string_equal(joined, expected);
}

/* The JSON is written with single quotes. */
static void update(Transcript *transcript, const char *quoted)
{
    g_autofree char *text = g_strdelimit(g_strdup(quoted), "'", '"');
    g_autoptr(cJSON) json = json_parse(text, strlen(text), NULL);

    assert_non_null(json);
    transcript_update(transcript, json);
}

static void say(Transcript *transcript, const char *text)
{
    g_autoptr(cJSON) json = cJSON_CreateObject();

    json_add_string(json, "sessionUpdate", "agent_message_chunk");
    json_add_string(cJSON_AddObjectToObject(json, "content"), "text", text);
    transcript_update(transcript, json);
}

static cJSON *finish(Journal *journal, Transcript *transcript)
{
    transcript_end_turn(transcript, NULL);
    transcript_free(transcript);
    journal_finish(journal, cJSON_CreateObject());

    cJSON *events = read_back(journal);
    journal_free(journal);
    return events;
}

static void a_flood_stays_within_bounds_and_still_ends(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);

    for (int largest = 2; largest <= 200000; largest += 199998) {
        Journal *journal = journal_new();

        for (int i = 0; i < (largest == 2 ? 3 * TASK_MAX_EVENTS : 600); i++) {
            g_autofree char *text = g_strnfill((size_t)g_rand_int_range(random, 1, largest), 'x');
            cJSON *data = cJSON_CreateObject();

            json_add_string(data, "text", text);
            (g_rand_boolean(random) ? journal_add : journal_add_detail)(journal, "text", data);
        }

        g_autoptr(cJSON) events = finish(journal, transcript_new(journal, "/app"));
        assert_fields(events, "notice", "text",
                      "This task has said too much: its further text and tool calls are left out.|");
        assert_fields(events, "done", "status", "-|");
    }
}

static void streamed_text_adds_up_to_the_message(void **state)
{
    static const char *const WORDS[] = {"a", " b", "\n", "é", "😀", "\"", "\\"};
    g_autoptr(GRand) random = g_rand_new_with_seed(3);

    for (int round = 0; round < 200; round++) {
        Journal *journal = journal_new();
        Transcript *transcript = transcript_new(journal, "/app");
        g_autoptr(GString) said = g_string_new(NULL);

        for (int words = g_rand_int_range(random, 1, 100); words >= 0; words--) {
            const char *word =
                words && said->len ? WORDS[g_rand_int_range(random, 0, G_N_ELEMENTS(WORDS))] : ".";
            g_string_append(said, word);
            say(transcript, word);
            if (g_rand_int_range(random, 0, 10) == 0)
                update(transcript, "{'sessionUpdate':'agent_thought_chunk','content':{'text':'hm'}}");
        }

        g_autoptr(cJSON) events = finish(journal, transcript);
        g_autofree char *streamed = join_field(events, "text", "text", "");
        g_autofree char *whole = join_field(events, "message", "text", "");
        assert_string_equal(streamed, said->str);
        assert_string_equal(whole, said->str);
    }
}

static void a_long_message_is_cut_between_characters(void **state)
{
    Journal *journal = journal_new();
    Transcript *transcript = transcript_new(journal, "/app");

    for (int i = 0; i < 30000; i++)
        say(transcript, "€");

    g_autoptr(cJSON) events = finish(journal, transcript);
    g_autofree char *message = join_field(events, "message", "text", "");
    g_autofree char *streamed = join_field(events, "text", "text", "");
    assert_true(g_str_has_suffix(message, "€…"));
    assert_int_equal(g_utf8_strlen(streamed, -1), 30000);
}

static void tool_calls_gather_their_updates(void **state)
{
    Journal *journal = journal_new();
    Transcript *transcript = transcript_new(journal, "/app");

    say(transcript, "First I look.");
    update(transcript, "{'sessionUpdate':'tool_call','toolCallId':'a','title':'bash','kind':'execute',"
                       "'rawInput':{'command':'ls'},'locations':[{'path':'/app'}]}");
    update(transcript, "{'sessionUpdate':'tool_call_update','toolCallId':'a',"
                       "'_meta':{'terminal_output_delta':{'data':'one '}}}");
    update(transcript, "{'sessionUpdate':'tool_call_update','toolCallId':'a','status':'completed',"
                       "'_meta':{'terminal_output_delta':{'data':'two'}}}");
    update(transcript, "{'sessionUpdate':'tool_call_update','toolCallId':'a','title':'late'}");
    update(transcript, "{'sessionUpdate':'tool_call','toolCallId':'b','name':'Edit','content':"
                       "[{'type':'diff','path':'/app/src/x','oldText':'1','newText':'2'}]}");

    g_autoptr(cJSON) events = finish(journal, transcript);
    g_autofree char *text = json_print(events);
    assert_fields(events, "message", "text", "First I look.|");
    assert_fields(events, "tool", "name", "bash|bash|Edit|Edit|");
    assert_fields(events, "tool", "path", "ls|ls|src/x|src/x|");
    assert_fields(events, "tool", "status", "pending|completed|pending|failed|");
    assert_fields(events, "tool", "output", "-|one two|-|-|");
    assert_contains(text, "\"diffs\":[{\"path\":\"src/x\",\"old_text\":\"1\",\"new_text\":\"2\"}]");
}

static void a_whole_file_or_a_patch_gives_a_diff(void **state)
{
    static const char *const CASES[][2] = {
        {"{\"kind\":\"edit\",\"rawInput\":{\"filePath\":\"/app/a\",\"content\":\"new\"}}",
         "[{\"path\":\"a\",\"new_text\":\"new\"}]"},
        {"{\"kind\":\"edit\",\"rawOutput\":{\"metadata\":{\"files\":[{\"filePath\":\"/app/a\","
         "\"patch\":\"--- a\\n+++ a\\n@@ -1,2 +1,2 @@\\n same\\n-old\\n+new\\n\"}]}}}",
         "[{\"path\":\"a\",\"old_text\":\"same\\nold\\n\",\"new_text\":\"same\\nnew\\n\"}]"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(cJSON) given = cJSON_Parse(CASES[i][0]);
        g_autoptr(cJSON) tool = cJSON_CreateObject();

        tool_call_merge(tool, given, "/app");
        g_autofree char *diffs = json_print(json_item(tool, "diffs"));
        assert_string_equal(diffs, CASES[i][1]);
    }
}

static void updates_of_any_shape_are_survived(void **state)
{
    static const char *const KINDS[] = {"tool_call", "tool_call_update", "plan", "usage_update",
                                        "agent_message_chunk"};
    static const char *const FIELDS[] = {"toolCallId", "content", "status",    "locations", "rawInput",
                                         "entries",    "used",    "rawOutput", "_meta",     "title"};
    static const char *const VALUES[] = {
        "null", "1e300",  "'completed'", "''",           "[]",
        "{}",   "[1,{}]", "{'text':3}",  "{'text':'t'}", "[{'type':'diff','newText':''}]"};
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    Journal *journal = journal_new();
    Transcript *transcript = transcript_new(journal, "/app");

    for (int i = 0; i < 5000; i++) {
        g_autoptr(GString) text = g_string_new(NULL);

        g_string_printf(text, "{'sessionUpdate':'%s'",
                        KINDS[g_rand_int_range(random, 0, G_N_ELEMENTS(KINDS))]);
        for (size_t field = 0; field < G_N_ELEMENTS(FIELDS); field++)
            g_string_append_printf(text, ",'%s':%s", FIELDS[field],
                                   VALUES[g_rand_int_range(random, 0, G_N_ELEMENTS(VALUES))]);
        update(transcript, g_string_append_c(text, '}')->str);
    }

    g_autoptr(cJSON) events = finish(journal, transcript);
    assert_true(cJSON_GetArraySize(events) > 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_flood_stays_within_bounds_and_still_ends),
        cmocka_unit_test(streamed_text_adds_up_to_the_message),
        cmocka_unit_test(a_long_message_is_cut_between_characters),
        cmocka_unit_test(tool_calls_gather_their_updates),
        cmocka_unit_test(a_whole_file_or_a_patch_gives_a_diff),
        cmocka_unit_test(updates_of_any_shape_are_survived),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
