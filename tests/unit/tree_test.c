#include "runtime/tree.h"

#include <stdio.h>
#include <sys/resource.h>

#include "scratch.h"

#define DEPTH 3000 /* far past PATH_MAX */

static struct stat status_of(const char *path)
{
    struct stat status;

    assert_int_equal(lstat(path, &status), 0);
    return status;
}

static int make_folder(int parent, const char *name)
{
    assert_int_equal(mkdirat(parent, name, 0700), 0);
    return folder_open(parent, name);
}

static void copy_from_to(void)
{
    autoclose int from = folder_open(AT_FDCWD, "from");
    autoclose int to = make_folder(AT_FDCWD, "to");
    autoclose int scratch = make_folder(AT_FDCWD, "scratch");

    assert_true(tree_copy(from, to, scratch, NULL));
    assert_true(tree_delete(AT_FDCWD, "scratch", NULL));
}

static int64_t size_of(const char *path)
{
    autoclose int top = folder_open(AT_FDCWD, path);
    int64_t bytes = 0;

    assert_true(tree_measure(top, &bytes, NULL));
    return bytes;
}

/* Leaves the working directory at the bottom. */
static void make_chain(const char *top, int depth)
{
    for (int level = 0; level <= depth; level++) {
        assert_int_equal(mkdir(level ? "down" : top, 0755), 0);
        assert_int_equal(chdir(level ? "down" : top), 0);
    }
}

static void a_copy_keeps_contents_and_attributes(void **state)
{
    write_file("from/bin/run", "#!/bin/sh\n");
    write_file("from/.git/\xff\n", "");
    assert_int_equal(chown("from/bin/run", 1234, 5678), 0);
    assert_int_equal(chmod("from/bin/run", 04751) | chmod("from/bin", 0510) | chmod("from", 0750), 0);
    assert_int_equal(link("from/bin/run", "from/again") | mkfifo("from/pipe", 0640), 0);
    assert_int_equal(utimensat(AT_FDCWD, "from/bin", (struct timespec[]){{1, 0}, {1000, 5}}, 0), 0);
    copy_from_to();

    assert_file("to/bin/run", "#!/bin/sh\n");
    assert_file("to/.git/\xff\n", "");
    assert_int_equal(status_of("to/bin/run").st_mode, S_IFREG | 04751);
    assert_int_equal(status_of("to/bin/run").st_uid, 1234);
    assert_int_equal(status_of("to/bin/run").st_gid, 5678);
    assert_int_equal(status_of("to/bin").st_mode, S_IFDIR | 0510);
    assert_int_equal(status_of("to/bin").st_mtime, 1000);
    assert_int_equal(status_of("to").st_mode, S_IFDIR | 0750);
    assert_true(S_ISFIFO(status_of("to/pipe").st_mode));
    assert_int_equal(status_of("to/again").st_ino, status_of("to/bin/run").st_ino);
    assert_int_equal(status_of("to/again").st_nlink, 2);
}

static void holes_stay_holes_and_hard_links_count_once(void **state)
{
    g_autofree char *data = g_strnfill(MIB, 'x');
    const off_t middle = (off_t)(512 * MIB);
    char bytes[5] = {0};

    write_file("from/data", data);
    assert_int_equal(link("from/data", "from/twin"), 0);
    autoclose int sparse = open("from/sparse", O_WRONLY | O_CREAT | O_CLOEXEC, 0644);
    assert_int_equal(pwrite(sparse, "mid", 3, middle), 3);
    assert_int_equal(ftruncate(sparse, 2 * middle), 0);
    copy_from_to();

    autoclose int copy = open("to/sparse", O_RDONLY | O_CLOEXEC);
    assert_int_equal(pread(copy, bytes, sizeof bytes, middle - 1), sizeof bytes);
    assert_memory_equal(bytes, "\0mid\0", sizeof bytes);
    assert_int_equal(status_of("to/sparse").st_size, 2 * middle);
    assert_file("to/twin", data);
    assert_in_range(size_of("to"), MIB, MIB + 256 * KIB);
}

static void no_link_is_followed(void **state)
{
    g_autofree char *data = g_strnfill(MIB, 'x');

    write_file("outside/secret", data);
    write_file("from/own", "");
    assert_int_equal(symlink("../outside", "from/folder") | symlink("../outside/secret", "from/file"), 0);
    copy_from_to();

    g_autofree char *target = g_file_read_link("to/folder", NULL);
    autoclose int copy = folder_open(AT_FDCWD, "to");
    assert_string_equal(target, "../outside");
    assert_true(S_ISLNK(status_of("to/file").st_mode));
    assert_in_range(size_of("to"), 0, 64 * KIB);
    assert_true(tree_set_owner(copy, 4321, 4321, NULL));
    assert_int_equal(status_of("to/own").st_uid, 4321);
    assert_int_equal(status_of("to").st_uid, 4321);

    assert_true(tree_delete(AT_FDCWD, "from/folder", NULL));
    assert_true(tree_delete(AT_FDCWD, "to", NULL));
    assert_true(tree_delete(AT_FDCWD, "to", NULL));
    assert_false(g_file_test("to", G_FILE_TEST_EXISTS));
    assert_file("outside/secret", data);
    assert_int_equal(status_of("outside/secret").st_mode, S_IFREG | 0644);
    assert_int_equal(status_of("outside/secret").st_uid, getuid());
}

static void very_deep_trees_need_few_descriptors(void **state)
{
    make_chain("from", DEPTH);
    write_file("leaf", "bottom");
    assert_int_equal(chdir(*state), 0);
    copy_from_to();

    for (int level = 0; level <= DEPTH; level++)
        assert_int_equal(chdir(level ? "down" : "to"), 0);
    assert_file("leaf", "bottom");
    assert_int_equal(chdir(*state), 0);
    assert_true(size_of("to") > 0);
    assert_true(tree_delete(AT_FDCWD, "to", NULL));
    assert_false(g_file_test("to", G_FILE_TEST_EXISTS));
}

static bool move_bottom_to_top(void *data, int folder, const char *name, const struct stat *status,
                               GError **error)
{
    return renameat(folder, "../down", *(int *)data, "moved") == 0;
}

static void a_folder_moved_meanwhile_does_not_lead_out(void **state)
{
    g_autoptr(GError) error = NULL;

    make_chain("from", 100);
    write_file("leaf", "");
    assert_int_equal(chdir(*state), 0);

    autoclose int top = folder_open(AT_FDCWD, "from");
    assert_false(walk_tree(top, &(Visitor){.on_file = move_bottom_to_top}, &top, &error));
    assert_true(error_is(error, ERROR_CONFLICT));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_copy_keeps_contents_and_attributes),
        scratch_test(holes_stay_holes_and_hard_links_count_once),
        scratch_test(no_link_is_followed),
        scratch_test(very_deep_trees_need_few_descriptors),
        scratch_test(a_folder_moved_meanwhile_does_not_lead_out),
    };

    umask(022);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){100, 100});
    return cmocka_run_group_tests(tests, NULL, NULL);
}
