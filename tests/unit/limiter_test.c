#include "lib/limiter.h"

#include "unit.h"

static bool take(Limiter *limiter, const char *key, Rate rate, double now_s)
{
    if (limiter_wait(limiter, key, rate, now_s) > 0)
        return false;
    limiter_spend(limiter, key, rate, now_s, 1);
    return true;
}

static void it_agrees_with_a_bucket_of_tokens(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(5);

    for (int round = 0; round < 200; round++) {
        /* Times are whole ticks, so that the model is exact. */
        const double tick_s = 0.001;
        int interval = g_rand_int_range(random, 1, 500);
        int burst = g_rand_int_range(random, 1, 30);
        Rate rate = {.interval_s = interval * tick_s, .burst = burst};
        Limiter limiter = {0};
        int level = burst * interval;
        int now = 86400000;

        for (int step = 0; step < 500; step++) {
            int passed = g_rand_boolean(random) ? 0 : g_rand_int_range(random, 0, 3 * interval);

            now += passed;
            level = MIN(level + passed, burst * interval);
            assert_float_equal(limiter_wait(&limiter, "a", rate, now * tick_s),
                               MAX(interval - level, 0) * tick_s, 1e-4);
            assert_int_equal(take(&limiter, "a", rate, now * tick_s), level >= interval);
            level -= level >= interval ? interval : 0;
        }
        limiter_clear(&limiter);
    }
}

static void a_refund_gives_back_one_use_and_keys_are_apart(void **state)
{
    Rate rate = {.interval_s = 10, .burst = 1};
    Limiter limiter = {0};

    assert_true(take(&limiter, "a", rate, 0));
    assert_false(take(&limiter, "a", rate, 0));
    assert_true(take(&limiter, "b", rate, 0));
    limiter_spend(&limiter, "a", rate, 0, -1);
    limiter_spend(&limiter, "a", rate, 0, -1);
    assert_true(take(&limiter, "a", rate, 0));
    assert_false(take(&limiter, "a", rate, 0));
    limiter_clear(&limiter);
}

static void keys_that_have_recovered_are_forgotten(void **state)
{
    Rate rate = {.interval_s = 10, .burst = 1};
    Limiter limiter = {0};

    for (int second = 0; second < 20000; second++) {
        g_autofree char *key = g_strdup_printf("%d", second);

        assert_true(take(&limiter, key, rate, second));
        assert_false(take(&limiter, key, rate, second));
    }
    assert_in_range(g_hash_table_size(limiter.whole_at), 10, 300);
    limiter_clear(&limiter);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_agrees_with_a_bucket_of_tokens),
        cmocka_unit_test(a_refund_gives_back_one_use_and_keys_are_apart),
        cmocka_unit_test(keys_that_have_recovered_are_forgotten),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
