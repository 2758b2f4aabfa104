/* A temporary folder for each test, which is also its working directory. */
#pragma once

#include "runtime/tree.h"

#include <fcntl.h>

#include "unit.h"

static inline int scratch_enter(void **state)
{
    *state = g_dir_make_tmp("sandboxd-test-XXXXXX", NULL);
    return *state ? chdir(*state) : -1;
}

static inline int scratch_leave(void **state)
{
    g_autofree char *path = *state;

    return tree_delete(AT_FDCWD, path, NULL) ? chdir("/") : -1;
}

#define scratch_test(test) cmocka_unit_test_setup_teardown(test, scratch_enter, scratch_leave)

/* Makes the folders on the way too. */
static inline void write_file(const char *path, const char *text)
{
    g_autofree char *folder = g_path_get_dirname(path);

    assert_int_equal(g_mkdir_with_parents(folder, 0755), 0);
    assert_true(g_file_set_contents(path, text, -1, NULL));
}

static inline void assert_file(const char *path, const char *expected)
{
    g_autofree char *text = NULL;

    assert_true(g_file_get_contents(path, &text, NULL, NULL));
    assert_string_equal(text, expected);
}
