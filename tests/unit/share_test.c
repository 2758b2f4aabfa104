#include "gateway/share.h"

#include "unit.h"

static int take_all(Share *share, const char *tenant)
{
    int taken = 0;

    while (share_take(share, g_intern_string(tenant)))
        taken++;
    return taken;
}

static void greedy_tenants_leave_room_for_the_next(void **state)
{
    Share share = {.free = 1000};

    assert_int_equal(take_all(&share, "a"), 500);
    assert_int_equal(take_all(&share, "b"), 250);
    assert_int_equal(take_all(&share, NULL), 125);
    for (int i = 0; i < 500; i++)
        share_return(&share, g_intern_string("a"));
    assert_int_equal(take_all(&share, "b"), 188);
    g_hash_table_unref(share.held);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(greedy_tenants_leave_room_for_the_next)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
