#include "guest/files/content.h"
#include "guest/files/glob.h"
#include "guest/files/range.h"
#include "guest/files/walk.h"
#include "scratch_files.h"

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Place, place_clear)

#define PICK(random, list) (list)[g_rand_int_range(random, 0, G_N_ELEMENTS(list))]

static char *random_text(GRand *random, const char *const *pieces, int count)
{
    GString *text = g_string_new(NULL);

    for (int i = g_rand_int_range(random, 0, 9); i > 0; i--)
        g_string_append(text, pieces[g_rand_int_range(random, 0, count)]);
    return g_string_free(text, false);
}

static void cleaning_agrees_with_glib(void **state)
{
    static const char *const pieces[] = {"a", "/", "/", ".", "..", "../", "\xff", " ", "\\"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (int round = 0; round < 20000; round++) {
        g_autofree char *path = random_text(random, pieces, G_N_ELEMENTS(pieces));
        g_autofree char *clean = path_clean(path, NULL);
        g_autofree char *expected = g_canonicalize_filename(path, "/root");
        g_autofree char *joined = clean ? g_build_filename("/root", clean, NULL) : NULL;

        assert_int_equal(clean != NULL, g_str_has_prefix(expected, "/root"));
        if (clean)
            assert_string_equal(joined, expected);
    }
}

static void paths_have_limits(void **state)
{
    g_autofree char *longest = g_strnfill(255, 'a');
    g_autofree char *too_long = g_strnfill(256, 'a');
    g_autofree char *kept = path_clean(longest, NULL);
    g_autoptr(GString) deep = g_string_new(NULL);

    for (int i = 0; i <= PATH_MAX_DEPTH; i++)
        g_string_append(deep, "a/");
    assert_string_equal(kept, longest);
    assert_null(path_clean(too_long, NULL));
    assert_null(path_clean(deep->str, NULL));
    assert_false(path_check_writable("", NULL));
    assert_false(path_check_writable(".runtimed/sock", NULL));
    assert_false(path_check_writable("lost+found", NULL));
    assert_true(path_check_writable(".runtimed2", NULL));
}

static void links_may_not_leave_the_root(void **state)
{
    static const struct {
        const char *path;
        bool follow;
        const char *result;
    } cases[] = {
        {"src/new/deep", true, "/app/src/new/deep"},
        {"inner/a", true, "/app/src/a"},
        {"inner/new", false, "/app/src/new"},
        {"out", false, "/app/out"},
        {"out", true, NULL},
        {"out/secret", false, NULL},
        {"out/new/deep", false, NULL},
        {"loop/a", false, NULL},
        {"src/a/b/c", false, NULL},
    };

    scratch_write(*state, "app/src/a", "", 0);
    scratch_write(*state, "app2/secret", "", 0);
    scratch_link(*state, "app/inner", "src");
    scratch_link(*state, "app/out", "../app2");
    scratch_link(*state, "app/loop", "loop");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Place) place = {g_build_filename(*state, "app", NULL), g_strdup(cases[i].path)};
        g_autoptr(GError) error = NULL;
        g_autofree char *full = place_resolve(&place, cases[i].follow, &error);

        if (cases[i].result ? !full || !g_str_has_suffix(full, cases[i].result)
                            : !error_is(error, ERROR_INVALID))
            fail_msg("%s gave %s", cases[i].path, full ? full : error->message);
    }
}

static void a_walk_gives_every_path_in_order(void **state)
{
    static const char *const names[] = {"a", "a.b", "a-", "a0", "\xff", "a b", "B"};
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    g_autoptr(GHashTable) files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (int i = 0; i < 300; i++) {
        char *path = g_strdup_printf("%s/%s%s%s!", PICK(random, names), PICK(random, names), i % 2 ? "/" : "",
                                     PICK(random, names));

        scratch_write(*state, path, "", 0);
        g_hash_table_add(files, path);
    }
    scratch_write(*state, "a/node_modules/left-out", "", 0);
    scratch_link(*state, "link", ".");

    g_autoptr(Walk) walk = walk_new(&(Place){*state, ""}, (WalkOptions){0}, NULL);
    g_autofree char *previous = g_strdup("");
    const WalkEntry *entry = NULL;
    while (walk_next(walk, &entry, NULL) && entry) {
        assert_true(strcmp(previous, entry->path) < 0);
        assert_true(S_ISDIR(entry->info.st_mode) || g_hash_table_remove(files, entry->path));
        str_set(&previous, entry->path);
    }
    assert_int_equal(g_hash_table_size(files), 0);
}

static void globs_match(void **state)
{
    static const struct {
        const char *glob;
        const char *yes;
        const char *no;
    } cases[] = {
        {"*.ts", "src/a.ts", "a.tsx"},
        {"src/*.ts", "src/a.ts", "src/b/a.ts"},
        {"**/*.ts", "a.ts", "a.js"},
        {"src/**", "src/b/c", "lib/src/c"},
        {"*.{ts,tsx}", "a.tsx", "a.t"},
        {"?.md", "é.md", "ab.md"},
        {"[a-c]x", "bx", "dx"},
        {"[!a]x", "bx", "ax"},
        {"\\[id\\].tsx", "[id].tsx", "i.tsx"},
        {"a+(b).c", "a+(b).c", "aab.c"},
        {"*.txt", "\xff\n.txt", "a.txt\n"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GRegex) glob = glob_compile(cases[i].glob, NULL);

        if (!glob || !glob_matches(glob, cases[i].yes) || glob_matches(glob, cases[i].no))
            fail_msg("%s", cases[i].glob);
    }
}

static void any_glob_compiles_or_is_refused(void **state)
{
    static const char *const pieces[] = {"*",  "?", "[", "]", "{", "}", ",",
                                         "\\", "!", "-", "/", "é", "(", "a"};
    g_autoptr(GRand) random = g_rand_new_with_seed(3);

    for (int round = 0; round < 5000; round++) {
        g_autofree char *pattern = random_text(random, pieces, G_N_ELEMENTS(pieces));
        g_autoptr(GError) error = NULL;
        g_autoptr(GRegex) glob = glob_compile(pattern, &error);

        assert_true(glob || error_is(error, ERROR_INVALID));
    }
}

static void range_headers_parse(void **state)
{
    static const struct {
        const char *header;
        Range range;
    } good[] = {{"bytes=0-0", {0, 1}},
                {"bytes=2-", {2, 8}},
                {"Bytes=-3", {7, 3}},
                {"bytes=-99", {0, 10}},
                {"bytes=9-9223372036854775807", {9, 1}}};
    static const char *const bad[] = {"",
                                      "bytes=-",
                                      "bytes=3-2",
                                      "bytes=0-1,3-4",
                                      "lines=0-1",
                                      "bytes=1--2",
                                      "bytes-1=2",
                                      "bytes=1=2",
                                      "bytes=99999999999999999999-"};
    static const char *const outside[] = {"bytes=10-", "bytes=-0"};
    Range range;

    for (size_t i = 0; i < G_N_ELEMENTS(good); i++) {
        assert_true(range_parse(good[i].header, 10, &range, NULL));
        assert_memory_equal(&range, &good[i].range, sizeof range);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(bad) + G_N_ELEMENTS(outside); i++) {
        bool is_bad = i < G_N_ELEMENTS(bad);
        g_autoptr(GError) error = NULL;

        assert_false(range_parse(is_bad ? bad[i] : outside[i - G_N_ELEMENTS(bad)], 10, &range, &error));
        assert_true(error_is(error, is_bad ? ERROR_INVALID : ERROR_RANGE));
    }
}

static void joined_ranges_agree_with_a_bitmap(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(4);

    for (int round = 0; round < 2000; round++) {
        g_autoptr(GArray) ranges = g_array_new(false, false, sizeof(Range));
        char expected[64] = {0};
        char got[64] = {0};
        int64_t end = -1;

        for (int i = 0; i < 8; i++) {
            Range range = {g_rand_int_range(random, 0, 50), g_rand_int_range(random, 1, 10)};

            memset(expected + range.offset, 1, (size_t)range.length);
            ranges_add(ranges, range);
        }
        for (unsigned i = 0; i < ranges->len; i++) {
            Range range = g_array_index(ranges, Range, i);

            assert_true(range.offset > end);
            end = range.offset + range.length;
            memset(got + range.offset, 1, (size_t)range.length);
        }
        assert_memory_equal(got, expected, sizeof got);
    }
}

static void etags_match_as_clients_send_them(void **state)
{
    assert_true(etag_matches("\"x\", W/\"ab\"", "\"ab\""));
    assert_true(etag_matches("ab", "\"ab\""));
    assert_true(etag_matches("*", "\"ab\""));
    assert_false(etag_matches("*", NULL));
    assert_false(etag_matches("\"abc\"", "\"ab\""));
    assert_false(etag_matches("", "\"ab\""));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cleaning_agrees_with_glib),
        cmocka_unit_test(paths_have_limits),
        scratch_test(links_may_not_leave_the_root),
        scratch_test(a_walk_gives_every_path_in_order),
        cmocka_unit_test(globs_match),
        cmocka_unit_test(any_glob_compiles_or_is_refused),
        cmocka_unit_test(range_headers_parse),
        cmocka_unit_test(joined_ranges_agree_with_a_bitmap),
        cmocka_unit_test(etags_match_as_clients_send_them),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
