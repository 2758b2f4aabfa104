#include "unit.h"

#include "guest/replay.h"

static void assert_replays_as(const char *output, const char *expected)
{
    g_autoptr(Replay) replay = replay_new();

    replay_feed(replay, output, strlen(output));

    g_autoptr(GString) rendered = replay_render(replay);
    assert_string_equal(rendered->str, expected);
}

static void keeps_what_draws(void **state)
{
    static const char DRAWING[] = "\033[1;38:5:9mé\033[0m\r\n\033[2J\033[3;4H\0337\033(0q\033(B\0338\b\t";

    assert_replays_as(DRAWING, DRAWING);
}

static void drops_what_would_be_answered(void **state)
{
    assert_replays_as("a\033[6nb\033[cc\033[>cd\033]11;?\ae\033P+q544e\033\\f\033[?2026$pg\033[18th\033[?ui"
                      "\033[?4mj\033Zk\005l\033]52;c;eA==\am\a",
                      "abcdefghijklm");
}

static void sends_modes_as_they_stand(void **state)
{
    assert_replays_as("\033[?1004;2004ha\033[?1004l\033=", "\033[?1004l\033[?2004h\033=a");
    assert_replays_as("\033[?1h$ \033cnew", "new");
}

static void forgets_a_full_screen_program_that_has_left(void **state)
{
    assert_replays_as("$ vim\033[?1049htext", "$ vim\033[?1049htext");
    assert_replays_as("$ vim\033[?1049htext\033[?1049l$ ", "$ vim$ ");
}

static void ends_with_the_unfinished_sequence(void **state)
{
    assert_replays_as("a\033[3", "a\033[3");
    assert_replays_as("a\033]0;a title", "a\033]");
}

static void keeps_a_bounded_and_whole_tail(void **state)
{
    static const char LINE[] = "\033[32m✓✓✓✓✓✓✓✓\033[0m\r\n";
    g_autoptr(Replay) replay = replay_new();

    replay_feed(replay, "\033[?1049h", 8);
    assert_false(replay_needs_redraw(replay));
    for (int i = 0; i < 50000; i++)
        replay_feed(replay, LINE, strlen(LINE));

    g_autoptr(GString) rendered = replay_render(replay);
    assert_true(replay_needs_redraw(replay));
    assert_in_range(rendered->len, REPLAY_KEPT_BYTES, 2 * REPLAY_KEPT_BYTES + 8);
    assert_true(g_str_has_prefix(rendered->str, "\033[?1049h\033["));
    assert_true(g_utf8_validate(rendered->str, -1, NULL));
}

static void any_output_in_any_pieces_replays_alike(void **state)
{
    static const char *const PARTS[] = {"\033", "[", "]",  "?", ";",  "6",    "n",
                                        "1049", "h", "l",  "m", "c",  "\a",   "\\",
                                        "P",    "é", "\n", "(", "25", "\030", "\033[6n"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (int round = 0; round < 3000; round++) {
        g_autoptr(GString) output = g_string_new(NULL);
        g_autoptr(Replay) whole = replay_new();
        g_autoptr(Replay) pieces = replay_new();

        for (int i = 0; i < 60; i++)
            g_string_append(output, PARTS[g_rand_int_range(random, 0, G_N_ELEMENTS(PARTS))]);
        replay_feed(whole, output->str, output->len);
        for (size_t at = 0, length = 0; at < output->len; at += length) {
            length = (size_t)g_rand_int_range(random, 1, (int)MIN(output->len - at, 8) + 1);
            replay_feed(pieces, output->str + at, length);
        }

        g_autoptr(GString) expected = replay_render(whole);
        g_autoptr(GString) actual = replay_render(pieces);
        assert_string_equal(actual->str, expected->str);
        assert_null(strstr(actual->str, "\033[6n"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keeps_what_draws),
        cmocka_unit_test(drops_what_would_be_answered),
        cmocka_unit_test(sends_modes_as_they_stand),
        cmocka_unit_test(forgets_a_full_screen_program_that_has_left),
        cmocka_unit_test(ends_with_the_unfinished_sequence),
        cmocka_unit_test(keeps_a_bounded_and_whole_tail),
        cmocka_unit_test(any_output_in_any_pieces_replays_alike),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
