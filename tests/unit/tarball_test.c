#include "runtime/tarball.h"

#include <sys/xattr.h>
#include <zlib.h>

#include "scratch.h"

#define ROUNDS 150
#define CHECKSUM_AT 148
#define OLD_ROOT 100
#define NEW_ROOT 5000
#define KEY TARBALL_ROOTS "key"

static struct stat status_of(const char *path)
{
    struct stat status;

    assert_int_equal(lstat(path, &status), 0);
    return status;
}

static void pack(void)
{
    autoclose int top = folder_open(AT_FDCWD, "from");
    autoclose int out = open("archive", O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);

    assert_true(tarball_write(top, "a label", out, NULL));
}

static bool unpack(const char *path, GError **error)
{
    assert_true(tree_delete(AT_FDCWD, "to", NULL));
    assert_int_equal(mkdir("to", 0700), 0);

    autoclose int top = folder_open(AT_FDCWD, "to");
    autoclose int in = open(path, O_RDONLY | O_CLOEXEC);
    g_autofree char *label =
        tarball_read(in, top, &(Unpacking){getuid(), getgid(), MIB, 512, NEW_ROOT, NEW_ROOT}, error);

    return label != NULL;
}

static void make_sample(void)
{
    write_file("outside/file", "untouched");
    write_file("from/a/b/file", "text");
    write_file("from/caf\xe9", "bytes");
    write_file("from/sparse", "start");
    assert_int_equal(truncate("from/sparse", INT64_C(1) << 33), 0);
    assert_int_equal(link("from/a/b/file", "from/second"), 0);
    assert_int_equal(symlink("../outside", "from/c"), 0);
    write_file("from/d/file", "other");
    pack();
}

static void keeps_what_an_overlay_needs(void **state)
{
    char opaque = 0;

    write_file("from/replaced/file", "new");
    assert_int_equal(mknod("from/deleted", S_IFCHR, 0), 0);
    assert_int_equal(setxattr("from/replaced", TARBALL_OPAQUE, "y", 1, 0), 0);
    make_sample();
    assert_true(unpack("archive", NULL));
    assert_true(S_ISCHR(status_of("to/deleted").st_mode));
    assert_int_equal(getxattr("to/replaced", TARBALL_OPAQUE, &opaque, 1), 1);
    assert_file("to/caf\xe9", "bytes");
    assert_int_equal(status_of("to/second").st_ino, status_of("to/a/b/file").st_ino);
    assert_int_equal(status_of("to/sparse").st_size, INT64_C(1) << 33);
}

static void owners_travel_in_a_writable_root_only(void **state)
{
    write_file("from/" KEY "/file", "a service's");
    write_file("from/plain", "the user's");
    assert_int_equal(chown("from/" KEY, OLD_ROOT, OLD_ROOT), 0);
    assert_int_equal(chown("from/" KEY "/file", OLD_ROOT + 7, OLD_ROOT + 8), 0);
    assert_int_equal(chmod("from/" KEY "/file", 06755), 0);
    assert_int_equal(chown("from/plain", OLD_ROOT + 7, OLD_ROOT + 8), 0);
    pack();
    assert_true(unpack("archive", NULL));
    assert_int_equal(status_of("to/" KEY).st_uid, NEW_ROOT);
    assert_int_equal(status_of("to/" KEY "/file").st_uid, NEW_ROOT + 7);
    assert_int_equal(status_of("to/" KEY "/file").st_gid, NEW_ROOT + 8);
    assert_int_equal(status_of("to/" KEY "/file").st_mode & ALLPERMS, 0755);
    assert_int_equal(status_of("to/plain").st_uid, getuid());
}

static void notices_any_cut_or_damage(void **state)
{
    g_autofree char *bytes = NULL;
    size_t length = 0;

    make_sample();
    assert_true(g_file_get_contents("archive", &bytes, &length, NULL));
    for (size_t cut = 0; cut < length; cut += cut + 16 < length ? 13 : 1) {
        assert_true(
            g_file_set_contents_full("cut", bytes, (gssize)cut, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
        assert_false(unpack("cut", NULL));
    }
    bytes[length - 6] ^= 1;
    assert_true(g_file_set_contents("cut", bytes, (gssize)length, NULL));
    assert_false(unpack("cut", NULL));
}

static void sign_header(char *header)
{
    unsigned sum = 0;

    memset(header + CHECKSUM_AT, ' ', 8);
    for (int i = 0; i < 512; i++)
        sum += (unsigned char)header[i];
    g_snprintf(header + CHECKSUM_AT, 7, "%06o", sum);
}

static void no_changed_header_reaches_outside(void **state)
{
    static const char *const NAMES[] = {"home/c",   "home/c/file", "home/c/new", "home/../outside/file",
                                        "home/a/b", "../outside",  "home",       "home/d/../../outside/new"};
    static char plain[64 * KIB];
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    int accepted = 0;

    make_sample();

    gzFile in = gzopen("archive", "rb");
    int length = gzread(in, plain, sizeof plain);
    struct stat before = status_of("outside/file");
    struct stat folder_before = status_of("outside");

    gzclose(in);
    for (int round = 0; round < ROUNDS; round++) {
        g_autofree char *changed = g_memdup2(plain, (size_t)length);

        for (char *header = changed + 1024; header < changed + length; header += 512) {
            if (!g_str_has_prefix(header, "home/") || g_rand_int_range(random, 0, 8))
                continue;
            g_strlcpy(header, NAMES[g_rand_int_range(random, 0, G_N_ELEMENTS(NAMES))], 100);
            g_strlcpy(header + 157, NAMES[g_rand_int_range(random, 0, G_N_ELEMENTS(NAMES))], 100);
            header[156] = (char)g_rand_int_range(random, '0', '7');
            sign_header(header);
        }
        assert_true(
            g_file_set_contents_full("changed", changed, length, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
        accepted += unpack("changed", NULL);
    }
    assert_in_range(accepted, 1, ROUNDS - 1);

    struct stat after = status_of("outside/file");
    struct stat folder_after = status_of("outside");
    assert_memory_equal(&before.st_ctim, &after.st_ctim, sizeof before.st_ctim);
    assert_memory_equal(&folder_before.st_ctim, &folder_after.st_ctim, sizeof before.st_ctim);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(keeps_what_an_overlay_needs),
        scratch_test(owners_travel_in_a_writable_root_only),
        scratch_test(notices_any_cut_or_damage),
        scratch_test(no_changed_header_reaches_outside),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
