#include "guest/files/pack.h"
#include "guest/files/stage.h"
#include "guest/files/unpack.h"
#include "scratch_files.h"

#include <archive.h>
#include <archive_entry.h>
#include <stdlib.h>

typedef struct {
    const char *path;
    mode_t type;        /* 0 for a hard link */
    const char *target; /* or a file's text */
    int64_t zeros;      /* a file's size, if it has no text */
} Entry;

static void *staging;

static GBytes *make_tar(const Entry *entries)
{
    size_t size = 0;
    char *bytes = g_malloc(2 * MIB);
    struct archive *writer = archive_write_new();

    archive_write_set_format_pax_restricted(writer);
    archive_write_add_filter_gzip(writer);
    archive_write_set_options(writer, "compression-level=1");
    archive_write_open_memory(writer, bytes, 2 * MIB, &size);
    for (const Entry *entry = entries; entry->path; entry++) {
        struct archive_entry *header = archive_entry_new();
        bool has_text = entry->type == S_IFREG && entry->target;

        archive_entry_set_pathname(header, entry->path);
        archive_entry_set_mode(header, (entry->type ? entry->type : S_IFREG) | 04777);
        archive_entry_set_size(header, has_text ? (int64_t)strlen(entry->target) : entry->zeros);
        if (entry->type == S_IFLNK)
            archive_entry_set_symlink(header, entry->target);
        if (!entry->type)
            archive_entry_set_hardlink(header, entry->target);
        assert_true(archive_write_header(writer, header) >= ARCHIVE_WARN);
        if (has_text)
            archive_write_data(writer, entry->target, strlen(entry->target));
        archive_entry_free(header);
    }
    assert_int_equal(archive_write_close(writer), ARCHIVE_OK);
    archive_write_free(writer);
    return g_bytes_new_take(bytes, size);
}

static GBytes *pack_folder(char *root, char *path, PackFormat format)
{
    g_autoptr(Pack) pack = pack_new(walk_new(&(Place){root, path}, (WalkOptions){.all = true}, NULL), format);
    GString *out = g_string_new(NULL);

    for (bool done = false; !done;)
        assert_true(pack_step(pack, out, &done, NULL));
    return g_string_free_to_bytes(out);
}

/* One line for each entry: its path, mode, and text or target. */
static char *describe(char *root, char *path)
{
    g_autoptr(Walk) walk = walk_new(&(Place){root, path}, (WalkOptions){.all = true}, NULL);
    GString *text = g_string_new(NULL);

    for (const WalkEntry *entry; walk && walk_next(walk, &entry, NULL) && entry;) {
        g_autofree char *full = g_build_filename(root, entry->path, NULL);
        g_autofree char *content = g_file_read_link(full, NULL);

        if (!content)
            g_file_get_contents(full, &content, NULL, NULL);
        g_string_append_printf(text, "%s %o %s\n", entry->inner, entry->info.st_mode, content ? content : "");
    }
    return g_string_free(text, false);
}

/* Unpacks into "app", and checks that a failure changes nothing and that no stage is left. */
static GError *try_unpack(char *root, GBytes *archive, int strip)
{
    g_autofree char *before = describe(root, "");
    GError *error = NULL;
    g_autoptr(cJSON) result = unpack(archive, -1, &(Place){root, "app"}, strip, &error);
    g_autofree char *after = describe(root, "");
    g_autoptr(GDir) stages = g_dir_open(staging, 0, NULL);

    assert_true(!stages || !g_dir_read_name(stages));
    if (!result)
        assert_string_equal(before, after);
    return error;
}

static void every_format_round_trips(void **state)
{
    g_autofree char *large = g_strnfill(200 * KIB, 'x');
    g_autofree char *long_name = g_strnfill(255, 'n');
    g_autofree char *source = g_build_filename(*state, "source", NULL);
    g_autofree char *script = g_build_filename(source, "run.sh", NULL);
    g_autofree char *empty = g_build_filename(source, "empty", NULL);
    g_autofree char *app = g_build_filename(*state, "app", NULL);
    const char *names[] = {"run.sh", "a/b/c", "é ü/日本語 🎉", "caf\xe9", "line\nbreak", "-rf", long_name};

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        scratch_write(source, names[i], names[i], -1);
    scratch_write(source, "large", large, -1);
    scratch_write(source, "zero", "", 0);
    scratch_link(source, "a/link", "../é ü");
    assert_int_equal(chmod(script, 0755) | mkdir(empty, 0755), 0);

    g_autofree char *expected = describe(*state, "source");
    for (PackFormat format = PACK_ZIP; format <= PACK_TAR_GZ; format++) {
        g_autoptr(GBytes) archive = pack_folder(*state, "source", format);
        g_autoptr(GError) error = try_unpack(*state, archive, 0);
        g_autofree char *got = describe(*state, "app");

        assert_string_equal(error ? error->message : got, expected);
        assert_true(tree_remove(app));
    }
}

static void a_pack_can_be_dropped_midway(void **state)
{
    g_autofree char *large = g_strnfill(MIB, 'x');

    scratch_write(*state, "large", large, -1);
    for (PackFormat format = PACK_ZIP; format <= PACK_TAR_GZ; format++) {
        g_autoptr(Pack) pack = pack_new(walk_new(&(Place){*state, ""}, (WalkOptions){0}, NULL), format);
        g_autoptr(GString) out = g_string_new(NULL);
        bool done = false;

        for (int i = 0; i < 3; i++)
            assert_true(pack_step(pack, out, &done, NULL));
        assert_false(done);
    }
}

static void a_file_that_shrinks_fails_a_tar(void **state)
{
    g_autofree char *large = g_strnfill(8 * MIB, 'x');
    g_autofree char *path = g_build_filename(*state, "large", NULL);
    g_autoptr(GString) out = g_string_new(NULL);
    g_autoptr(GError) error = NULL;
    bool done = false;

    scratch_write(*state, "large", large, -1);

    g_autoptr(Pack) pack = pack_new(walk_new(&(Place){*state, ""}, (WalkOptions){0}, NULL), PACK_TAR);
    assert_true(pack_step(pack, out, &done, NULL));
    assert_int_equal(truncate(path, 1), 0);
    while (!done && pack_step(pack, out, &done, &error))
        ;
    assert_true(error_is(error, ERROR_CONFLICT));
}

static void unpacking_merges(void **state)
{
    g_autoptr(GBytes) archive = make_tar((Entry[]){{"top", S_IFDIR, NULL, 0},
                                                   {"top/src/a", S_IFREG, "first", 0},
                                                   {"./top/src/a", S_IFREG, "new", 0},
                                                   {"top/twin", 0, "top/src/a", 0},
                                                   {"top/src/a", 0, "./top/src/a", 0},
                                                   {0}});

    scratch_write(*state, "app/src/a", "old", -1);
    scratch_write(*state, "app/src/b", "kept", -1);
    assert_null(try_unpack(*state, archive, 1));

    g_autofree char *got = describe(*state, "app");
    assert_string_equal(got, "src 40755 \nsrc/a 100755 new\nsrc/b 100644 kept\ntwin 100755 new\n");
}

static void bad_archives_change_nothing(void **state)
{
    static const struct {
        Entry entries[4];
        ErrorCode code;
        const char *message;
    } cases[] = {
        {{{"ok", S_IFREG, "x", 0}, {"../up", S_IFREG, "x", 0}}, ERROR_INVALID, "escapes"},
        {{{"/absolute", S_IFREG, "x", 0}}, ERROR_INVALID, "relative"},
        {{{"link", S_IFLNK, "/tmp", 0}}, ERROR_INVALID, "escapes"},
        {{{"a/link", S_IFLNK, "../..", 0}}, ERROR_INVALID, "escapes"},
        {{{"self", S_IFLNK, ".", 0}, {"link", S_IFLNK, "self/..", 0}}, ERROR_INVALID, "escapes"},
        {{{"link", S_IFLNK, "src", 0}, {"link/a", S_IFREG, "x", 0}}, ERROR_INVALID, "clashes"},
        {{{"twin", 0, "../outside/a", 0}}, ERROR_INVALID, "escapes"},
        {{{"twin", 0, "missing", 0}}, ERROR_INVALID, "hard link"},
        {{{"pipe", S_IFIFO, NULL, 0}}, ERROR_INVALID, "not a file"},
        {{{"ok", S_IFREG, "x", 0}, {"src", S_IFREG, "x", 0}}, ERROR_CONFLICT, "'app/src' is a dir"},
        {{{"out/a", S_IFREG, "x", 0}}, ERROR_CONFLICT, "'app/out' is a symlink"},
        {{{"bomb", S_IFREG, NULL, 300 * MIB}}, ERROR_TOO_LARGE, "256 MiB"},
    };

    scratch_write(*state, "app/src/a", "old", -1);
    scratch_write(*state, "outside/a", "old", -1);
    scratch_link(*state, "app/out", "../outside");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GBytes) archive = make_tar(cases[i].entries);
        g_autoptr(GError) error = try_unpack(*state, archive, 0);

        assert_true(error_is(error, cases[i].code));
        assert_contains(error->message, cases[i].message);
    }
}

static void entries_are_limited(void **state)
{
    g_autofree Entry *entries = g_new0(Entry, UNPACK_MAX_ENTRIES + 2);

    for (int i = 0; i <= UNPACK_MAX_ENTRIES; i++)
        entries[i] = (Entry){".", S_IFDIR, NULL, 0};

    g_autoptr(GBytes) archive = make_tar(entries);
    g_autoptr(GError) error = try_unpack(*state, archive, 0);
    assert_true(error_is(error, ERROR_TOO_LARGE));
    assert_contains(error->message, "200000 entries");
}

static void assert_links_stay_inside(char *root)
{
    g_autofree char *app = g_build_filename(root, "app", NULL);
    g_autoptr(Walk) walk = walk_new(&(Place){root, ""}, (WalkOptions){.all = true}, NULL);

    for (const WalkEntry *entry; walk_next(walk, &entry, NULL) && entry;) {
        g_autofree char *full = g_build_filename(root, entry->path, NULL);
        char resolved[PATH_MAX];

        assert_true(g_str_has_prefix(realpath(full, resolved) ? resolved : full, app));
    }
}

static void no_mix_of_links_leads_outside(void **state)
{
    static const char *const paths[] = {"a", "b", "a/b", "b/a", "a/b/c", "a/../b", "c"};
    static const char *const targets[] = {".",    "..",      "a",   "../a",  "../..",
                                          "a/..", "b/../..", "a/b", "./../b"};
    static const mode_t types[] = {S_IFLNK, S_IFLNK, S_IFLNK, S_IFREG, S_IFDIR, 0};
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    g_autofree char *app = g_build_filename(*state, "app", NULL);
    int accepted = 0;

    for (int round = 0; round < 1500; round++) {
        Entry entries[4] = {0};

        for (int i = 0; i < round % 3 + 1; i++)
            entries[i] = (Entry){paths[g_rand_int_range(random, 0, G_N_ELEMENTS(paths))],
                                 types[g_rand_int_range(random, 0, G_N_ELEMENTS(types))],
                                 targets[g_rand_int_range(random, 0, G_N_ELEMENTS(targets))], 0};
        g_autoptr(GBytes) archive = make_tar(entries);
        g_autoptr(GError) error = try_unpack(*state, archive, 0);

        assert_true(!error || error_status(error) < 500);
        accepted += !error;
        assert_links_stay_inside(*state);
        if (round % 5 == 0)
            assert_true(tree_remove(app));
    }
    assert_true(accepted > 100);
}

static void damaged_archives_are_never_our_fault(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(6);

    scratch_write(*state, "source/a/b", "some text, some text, some text", -1);
    scratch_write(*state, "source/c", "more", -1);
    for (int round = 0; round < 600; round++) {
        g_autoptr(GByteArray) bytes = g_bytes_unref_to_array(pack_folder(*state, "source", round % 3));
        int at = g_rand_int_range(random, 0, (int)bytes->len);
        bool cut = round % 2;

        bytes->data[at] ^= g_rand_int_range(random, 1, 256);
        g_autoptr(GBytes) archive = g_bytes_new(bytes->data, cut ? (size_t)at : bytes->len);
        g_autoptr(GError) error = try_unpack(*state, archive, 0);
        assert_true(!error || error_status(error) < 500);
        if (cut && round % 3 == PACK_ZIP)
            assert_non_null(error);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(every_format_round_trips),        scratch_test(a_pack_can_be_dropped_midway),
        scratch_test(a_file_that_shrinks_fails_a_tar), scratch_test(unpacking_merges),
        scratch_test(bad_archives_change_nothing),     scratch_test(entries_are_limited),
        scratch_test(no_mix_of_links_leads_outside),   scratch_test(damaged_archives_are_never_our_fault),
    };

    umask(022);
    scratch_enter(&staging);
    stage_use_folder(staging);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    scratch_leave(&staging);
    return failures;
}
