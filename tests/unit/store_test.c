#include "store/sql.h"
#include "store/tenants.h"

#include "lib/crypto.h"

#include "unit.h"

#include <glib/gstdio.h>

static char *folder;
static char *path;

static int open_store(void **state)
{
    folder = g_dir_make_tmp(NULL, NULL);
    path = g_build_filename(folder, "test.db", NULL);
    return !store_open(path, NULL);
}

static int remove_store(void **state)
{
    store_close();
    g_unlink(path);
    g_rmdir(folder);
    g_free(path);
    g_free(folder);
    return 0;
}

static void add_tenant(const char *id)
{
    g_autoptr(cJSON) row =
        cJSON_Parse("{\"name\":\"\",\"status\":\"active\",\"policy\":{},\"created_at\":1}");

    json_add_string(row, "id", id);
    assert_true(store_save_tenant(row, NULL));
}

static int count_tenants(void)
{
    g_autoptr(cJSON) tenants = store_list_tenants(NULL);

    return cJSON_GetArraySize(tenants);
}

static void on_synced(void *data, const GError *error)
{
    assert_null(error);
    ++*(int *)data;
}

static void only_committed_work_is_there_after_reopening(void **state)
{
    int before = count_tenants();
    int synced = 0;
    Txn *outer = txn_begin(NULL);

    add_tenant("kept");
    Txn *inner = txn_begin(NULL);
    add_tenant("dropped");
    txn_free(inner);
    assert_true(txn_commit(outer, NULL));
    txn_free(outer);
    store_sync(on_synced, &synced);
    store_sync(on_synced, &synced);
    ev_run(EV_DEFAULT, 0);
    assert_int_equal(synced, 2);

    store_close();
    assert_true(store_open(path, NULL));
    assert_int_equal(count_tenants(), before + 1);
}

static void a_newer_schema_is_refused(void **state)
{
    g_autoptr(GError) error = NULL;

    assert_true(sql_script("PRAGMA user_version = 9999", NULL));
    store_close();
    assert_false(store_open(path, &error));
    assert_contains(error->message, "a newer sandboxd wrote it");
}

static void a_sealed_value_opens_only_with_its_key_and_context(void **state)
{
    Key key = {{1}};
    g_autofree char *sealed = key_seal(&key, "tenant a", "secret");
    g_autofree char *opened = key_open(&key, "tenant a", sealed, NULL);

    assert_string_equal(opened, "secret");
    assert_null(key_open(&key, "tenant b", sealed, NULL));
    assert_null(key_open(&(Key){{2}}, "tenant a", sealed, NULL));
    assert_null(key_open(&key, "tenant a", "c2hvcnQ=", NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(only_committed_work_is_there_after_reopening, open_store,
                                        remove_store),
        cmocka_unit_test_setup_teardown(a_newer_schema_is_refused, open_store, remove_store),
        cmocka_unit_test(a_sealed_value_opens_only_with_its_key_and_context),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
