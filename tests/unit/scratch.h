/* A folder for one test, as cmocka's state. */
#pragma once

#include "guest/files/tree.h"
#include "unit.h"

#define scratch_test(test) cmocka_unit_test_setup_teardown(test, scratch_make, scratch_remove)

static inline int scratch_make(void **state)
{
    *state = g_dir_make_tmp("sandboxd-test-XXXXXX", NULL);
    return *state ? 0 : -1;
}

static inline int scratch_remove(void **state)
{
    g_autofree char *folder = *state;

    return tree_remove(folder) ? 0 : -1;
}

static inline void scratch_write(const char *folder, const char *path, const char *bytes, gssize length)
{
    g_autofree char *full = g_build_filename(folder, path, NULL);

    assert_true(tree_make_parents(full));
    assert_true(g_file_set_contents_full(full, bytes, length, G_FILE_SET_CONTENTS_NONE, 0644, NULL));
}

static inline void scratch_link(const char *folder, const char *path, const char *target)
{
    g_autofree char *full = g_build_filename(folder, path, NULL);

    assert_true(tree_make_parents(full));
    assert_int_equal(symlink(target, full), 0);
}
