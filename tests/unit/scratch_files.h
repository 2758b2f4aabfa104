/* Files and links below a folder, for the tests of the guest. */
#pragma once

#include "guest/files/tree.h"
#include "scratch.h"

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
