#include "runtime/setup.h"
#include "runtime/volumes.h"

#include "scratch.h"

#define SOURCE "starter-01HZZZZZZZZZZZZZZZZZZZZZZ0"
#define HOME "01HZZZZZZZZZZZZZZZZZZZZZZ1"

static void on_deleted(void *data, int64_t bytes, const GError *error)
{
    assert_null(error);
    *(int64_t *)data = bytes;
}

static void a_delete_waits_for_a_create_that_was_cancelled(void **state)
{
    RuntimeConfig config = {.data_dir = *state};
    int64_t freed_bytes = 0;

    for (int i = 0; i < 200; i++) {
        g_autofree char *path = g_strdup_printf("volumes/" SOURCE "/%d/folder", i);

        assert_int_equal(g_mkdir_with_parents(path, 0700), 0);
    }
    write_file("volumes/" SOURCE "/file", "text");
    docker.config = &config;
    docker.root_uid = geteuid() - SANDBOX_UID;
    docker.root_gid = getegid() - SANDBOX_UID;
    assert_true(volumes_open(NULL));

    call_cancel(volume_create(HOME, SOURCE, 0, NULL, NULL));
    volume_delete(HOME, on_deleted, &freed_bytes);
    ev_run(EV_DEFAULT, 0);
    assert_true(freed_bytes > 0);
    assert_false(g_file_test("volumes/" HOME, G_FILE_TEST_EXISTS));
}

int main(void)
{
    const struct CMUnitTest tests[] = {scratch_test(a_delete_waits_for_a_create_that_was_cancelled)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
