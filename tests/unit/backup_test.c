#include "backup/backup.h"
#include "backup/writer.h"
#include "store/sql.h"

#include "scratch.h"

#include <sys/xattr.h>

/* Every name, type, mode, owner, time, link count, size and content under a folder's volumes. */
#define LISTING                                                                                              \
    "cd %s/volumes && find . -mindepth 1 -printf '%%p %%y %%m %%U %%G %%T@ %%l\\n' ! -type d -printf '%%p "  \
    "%%n %%s\\n' | sort"                                                                                     \
    " && find . -type f -size -9M -print0 | sort -z | xargs -0 sha256sum"

static char *shell(const char *line)
{
    char *output = NULL;
    int status = 1;

    g_spawn_sync(NULL, (char *[]){"/bin/bash", "-ec", (char *)line, NULL}, NULL, 0, NULL, NULL, &output, NULL,
                 &status, NULL);
    if (status)
        fail_msg("%s: status %d", line, status);
    return output;
}

static char *listing(const char *folder)
{
    g_autofree char *line = g_strdup_printf(LISTING, folder);

    return shell(line);
}

static void make_installation(const char *sql)
{
    write_file("old/secrets.key", "the key");
    write_file("old/acme/dns.json", "a certificate");
    write_file("old/run/link.token", "made at each start");
    write_file("old/volumes/home/note", "a note");
    write_file("old/db/.keep", "");
    assert_true(store_open("old/db/sandboxd.db", NULL));
    assert_true(sql_script(sql, NULL));
    store_close();
}

static void save(void)
{
    autoclose int fd = open("backup", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    g_autoptr(GError) error = NULL;

    if (!backup_save(&(Installation){.data_dir = "old"}, fd, &error))
        fail_msg("%s", error->message);
}

/* With a cause, it must fail for that and leave nothing. */
static void restore(const char *cause)
{
    autoclose int fd = open("backup", O_RDONLY);
    g_autoptr(GError) error = NULL;

    backup_restore("new", fd, &error);
    if (!cause) {
        assert_string_equal(error ? error->message : "", "");
        return;
    }

    g_autofree char *left = shell("cd new; find . | sort | xargs");
    assert_contains(error ? error->message : "success", cause);
    assert_string_equal(left, ". ./db ./volumes\n");
}

static void test_every_kind_of_file_comes_back(void **state)
{
    char attribute[8] = {0};

    make_installation("INSERT INTO settings VALUES ('kept', '1')");
    g_free(shell(
        "cd old/volumes/home; mkdir -p empty a/b $'caf\\xe9' $(printf 'long%.0s/' {1..300});"
        "head -c 1000000 /dev/urandom >a/big; ln a/big $'a/b/\\xff\\nlinked'; cp a/big $'caf\\xe9/é';"
        "ln -s /etc/passwd out; ln -s $'\\xfe' odd; mkfifo pipe; mknod whiteout c 0 0; touch -d 1969-01-01 "
        "nothing;"
        "truncate -s 500G hole; for f in holes $'h\\xffé'; do echo a >$f; truncate -s 3M $f; echo b >>$f;"
        "truncate -s 5M $f; done; truncate -s 3G late; echo c >>late;"
        "chown -hR 1000:1001 .; chmod 4750 a/big; chmod 0 a/b; cp -a ../home ../snapshot"));
    assert_int_equal(setxattr("old/volumes/snapshot/a/big", "user.a=b", "\0x", 2, 0), 0);
    save();
    restore(NULL);

    g_autofree char *before = listing("old");
    g_autofree char *after = listing("new");
    assert_string_equal(after, before);
    assert_int_equal(getxattr("new/volumes/snapshot/a/big", "user.a=b", attribute, sizeof attribute), 2);
    assert_file("new/secrets.key", "the key");
    assert_file("new/acme/dns.json", "a certificate");
    /* Four files have that megabyte, which is stored once, and holes stay holes. */
    g_free(
        shell("test $(stat -c %s backup) -lt 1200000; test $(du -sm new | cut -f1) -lt 20; test ! -e new/run;"
              "test $(tail -c 2 new/volumes/home/late) = c; test ! -e old/.backup"));

    assert_true(store_open("new/db/sandboxd.db", NULL));
    g_autoptr(cJSON) row = sql_one(NULL, "setting", "SELECT name FROM settings");
    store_close();
    assert_string_equal(json_string(row, "name"), "kept");
}

/* As on a cluster. */
static void test_a_user_restores_copies_and_deletes_what_modes_close(void **state)
{
    make_installation("");
    g_free(shell("cd old/volumes/home; mkdir -p shut/in cache; head -c 9000 /dev/urandom >shut/in/file;"
                 "ln shut/in/file shut/twin; echo a >cache/a; chown -R 1000:1000 .; chmod 555 cache;"
                 "chmod 0 shut/in/file shut/in shut .; cp -a ../home ../snapshot;"
                 "cd ../../..; chown 1000 .; install -d -o 1000 scratch copy/volumes/{home,snapshot}"));
    save();
    assert_int_equal(chown("backup", 1000, 1000) | setegid(1000) | seteuid(1000), 0);
    restore(NULL);
    for (const char *const *name = (const char *[]){"home", "snapshot", NULL}; *name; name++) {
        autoclose int volumes = folder_open(AT_FDCWD, "new/volumes");
        autoclose int copies = folder_open(AT_FDCWD, "copy/volumes");
        autoclose int from = folder_open(volumes, *name);
        autoclose int to = folder_open(copies, *name);
        autoclose int scratch = folder_open(AT_FDCWD, "scratch");

        assert_true(tree_copy(from, to, scratch, NULL));
    }
    assert_true(tree_delete(AT_FDCWD, "scratch", NULL));
    assert_int_equal(seteuid(0), 0);

    g_autofree char *before = listing("old");
    g_autofree char *restored = listing("new");
    g_autofree char *copied = listing("copy");
    assert_string_equal(restored, before);
    assert_string_equal(copied, before);
    assert_int_equal(seteuid(1000), 0);
    assert_true(tree_delete(AT_FDCWD, "new", NULL));
    assert_int_equal(seteuid(0) | setegid(0), 0);
}

static void test_a_tree_past_the_limits_does_not_spoil_the_rest(void **state)
{
    make_installation("");
    g_free(shell("cd old/volumes/home; truncate -s 2T huge; for i in {1..60}; do mkdir $(printf %0200d 0); "
                 "cd 0*; done"));
    save();
    restore(NULL);
    assert_file("new/volumes/home/note", "a note");
    assert_false(g_file_test("new/volumes/home/huge", G_FILE_TEST_EXISTS));
}

static void test_damage_is_found_wherever_it_is(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autofree char *whole = NULL;
    size_t length = 0;

    make_installation("");
    g_free(shell("head -c 900000 /dev/urandom >old/volumes/home/noise"));
    save();
    assert_true(g_file_get_contents("backup", &whole, &length, NULL));
    for (int round = 0; round < 10; round++) {
        int at = g_rand_int_range(random, 300000, 800000);

        whole[at] ^= 1;
        assert_true(g_file_set_contents("backup", whole, round % 2 ? at : (gssize)length, NULL));
        whole[at] ^= 1;
        restore("damaged or cut short");
    }
    write_file("backup", "some other file");
    restore("not a backup");
}

static void test_an_archive_cannot_write_outside(void **state)
{
    static const char *const PATHS[] = {"data/../../outside/file", "volumes/home/out/file", "outside/file"};

    g_free(shell("mkdir outside home; ln -s $PWD/outside home/out"));
    for (size_t i = 0; i < G_N_ELEMENTS(PATHS); i++) {
        autoclose int fd = open("backup", O_WRONLY | O_CREAT | O_TRUNC, 0600);
        g_autoptr(Writer) writer = writer_new(fd, NULL);

        assert_true(writer_add(writer, "volumes/home", AT_FDCWD, "home", NULL) &&
                    writer_add_text(writer, PATHS[i], "text", NULL) && writer_finish(writer, NULL));
        restore(PATHS[i]);
        assert_false(g_file_test("outside/file", G_FILE_TEST_EXISTS));
    }
}

#define OLD "0000000000000000000000000A"
#define NEW "0000000000000000000000000B"
#define HALF_MADE "0000000000000000000000000C"
#define UNKNOWN "0000000000000000000000000D"
#define SNAPSHOT(id, status)                                                                                 \
    "INSERT INTO snapshots (id, tenant_id, status, kind, name, size_bytes, created_at, base_image, "         \
    "settings_json) VALUES ('" id "', 't', '" status "', 'named', '', 0, 0, '', '{}');"

static void *save_into(void *pipe_end)
{
    autoclose int fd = *(int *)pipe_end;

    return GINT_TO_POINTER(backup_save(&(Installation){.data_dir = "old"}, fd, NULL));
}

static void test_rows_and_volumes_agree_whatever_changes_meanwhile(void **state)
{
    int ends[2];
    char bytes[4096];

    make_installation("INSERT INTO tenants VALUES ('t', '', 'active', '{}', 0);" SNAPSHOT(OLD, "ready")
                          SNAPSHOT(HALF_MADE, "creating"));
    g_free(shell("cd old/volumes; mkdir snap-" OLD " snap-" HALF_MADE " " UNKNOWN
                 "; for i in 1 2 3; do head -c 3M /dev/urandom >snap-" OLD "/$i; done"));
    assert_int_equal(pipe2(ends, O_CLOEXEC), 0);

    /* The backup stalls on the full pipe, in the middle of that snapshot, which is then replaced. */
    GThread *saving = g_thread_new(NULL, save_into, &ends[1]);
    g_autoptr(GString) archive = g_string_new(NULL);
    while (archive->len < MIB)
        g_string_append_len(archive, bytes, read(ends[0], bytes, sizeof bytes));
    assert_true(store_open("old/db/sandboxd.db", NULL));
    assert_true(sql_script("DELETE FROM snapshots WHERE id = '" OLD "';" SNAPSHOT(NEW, "ready"), NULL));
    store_close();
    write_file("old/volumes/snap-" NEW "/note", "the newer one");
    g_free(shell("rm -r old/volumes/snap-" OLD));
    for (ssize_t length; (length = read(ends[0], bytes, sizeof bytes)) > 0;)
        g_string_append_len(archive, bytes, length);
    close(ends[0]);
    assert_non_null(g_thread_join(saving));
    assert_true(g_file_set_contents("backup", archive->str, (gssize)archive->len, NULL));
    restore(NULL);

    g_autofree char *volumes = shell("ls new/volumes | xargs");
    assert_string_equal(volumes, "home snap-" NEW "\n");
    assert_file("new/volumes/snap-" NEW "/note", "the newer one");
    assert_true(store_open("new/db/sandboxd.db", NULL));
    g_autoptr(cJSON) row =
        sql_one(NULL, "row", "SELECT group_concat(id) AS ids FROM snapshots WHERE status = 'ready'");
    store_close();
    assert_string_equal(json_string(row, "ids"), NEW);
}

static void test_a_newer_database_is_refused(void **state)
{
    make_installation("PRAGMA user_version = 9999");
    save();
    restore("a newer sandboxd wrote it");
}

static void test_an_installation_is_never_overwritten(void **state)
{
    g_autoptr(GError) error = NULL;

    make_installation("");
    save();
    write_file("old/volumes/home/note", "a later note");

    autoclose int fd = open("backup", O_RDONLY);
    assert_false(backup_restore("old", fd, &error));
    assert_contains(error->message, "already holds an installation");
    assert_file("old/volumes/home/note", "a later note");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_every_kind_of_file_comes_back),
        scratch_test(test_a_user_restores_copies_and_deletes_what_modes_close),
        scratch_test(test_a_tree_past_the_limits_does_not_spoil_the_rest),
        scratch_test(test_damage_is_found_wherever_it_is),
        scratch_test(test_an_archive_cannot_write_outside),
        scratch_test(test_rows_and_volumes_agree_whatever_changes_meanwhile),
        scratch_test(test_a_newer_database_is_refused),
        scratch_test(test_an_installation_is_never_overwritten),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
