#include "runtime/cgroup.h"

#include "scratch.h"

#define V1(controller) "v1/" controller "/docker/abc/" controller
#define V2 "v2/system.slice/docker-abc.scope/"

static void make_v1(void)
{
    write_file(V1("memory") ".usage_in_bytes", "9000\n");
    write_file(V1("memory") ".stat", "cache 1\nswap 2\ninactive_file 3\ntotal_swapcached 4\ntotal_swap 700\n"
                                     "total_inactive_file 2000\ntotal_active_file 1000\n");
    write_file(V1("memory") ".oom_control", "oom_kill_disable 1\nunder_oom 0\noom_kill 2\n");
    write_file(V1("memory") ".force_empty", "");
    write_file(V1("cpuacct") ".usage", "5000000000000\n");
    write_file(V1("pids") ".current", "7\n");
}

static void make_v2(void)
{
    write_file("v2/cgroup.controllers", "cpu memory pids\n");
    write_file(V2 "memory.current", "9000\n");
    write_file(V2 "memory.stat",
               "anon 5000\nfile 3500\ninactive_file 2000\nactive_file 600\nslab_reclaimable 400\n");
    write_file(V2 "memory.swap.current", "700\n");
    write_file(V2 "memory.max", "268435456\n");
    write_file(V2 "memory.swap.max", "max\n");
    write_file(V2 "memory.events", "low 0\nmax 9\noom 3\noom_kill 2\noom_group_kill 0\n");
    write_file(V2 "cpu.stat", "usage_usec 5000000000\nuser_usec 1\n");
    write_file(V2 "pids.current", "7\n");
}

static void both_versions_give_the_same_usage(void **state)
{
    const InstanceUsage expected = {
        .memory_bytes = 6000, .swap_bytes = 700, .cpu_usec = 5000000000, .pids = 7, .oom_kills = 2};
    InstanceUsage usage;

    make_v1();
    make_v2();
    assert_true(cgroup_read_usage("v1", "abc", &usage, NULL));
    assert_memory_equal(&usage, &expected, sizeof usage);
    assert_true(cgroup_read_usage("v2", "abc", &usage, NULL));
    assert_memory_equal(&usage, &expected, sizeof usage);
}

static void a_container_without_a_group_is_not_found(void **state)
{
    g_autoptr(GError) error = NULL;

    make_v2();
    assert_false(cgroup_read_usage("v2", "other", &(InstanceUsage){0}, &error));
    assert_true(error_is(error, ERROR_NOT_FOUND));
    assert_false(cgroup_page_out("v2", NULL, NULL));
}

static void paging_out_uses_each_versions_file(void **state)
{
    g_autoptr(GError) error = NULL;

    make_v1();
    assert_true(cgroup_page_out("v1", "abc", NULL));
    assert_file(V1("memory") ".force_empty", "0");

    make_v2();
    assert_false(cgroup_page_out("v2", "abc", &error));
    assert_contains(error->message, "5.19");
    write_file(V2 "memory.reclaim", "");
    assert_true(cgroup_page_out("v2", "abc", NULL));
    assert_file(V2 "memory.reclaim", "9000\n");
    assert_file(V2 "memory.swap.max", "0");
}

static void a_limit_is_not_lowered_below_use(void **state)
{
    g_autoptr(GError) error = NULL;

    make_v2();
    write_file(V2 "memory.current", "104857600\n");
    write_file(V2 "memory.swap.current", "209715200\n");
    assert_false(cgroup_check_memory_limit("v2", "abc", 128, &error));
    assert_contains(error->message, "holds 300 MB");
    /* What is in swap can be more than the limit that stays. */
    assert_true(cgroup_check_memory_limit("v2", "abc", 256, NULL));
    write_file(V2 "memory.swap.current", "0\n");
    assert_true(cgroup_check_memory_limit("v2", "abc", 128, NULL));
    assert_true(cgroup_check_memory_limit("v2", "stopped", 1, NULL));
}

static void giving_way_ends_at_the_runtimes_weight(void **state)
{
    make_v2();
    write_file(V2 "cpu.idle", "0\n");
    write_file(V2 "cpu.weight", "17\n");
    cgroup_give_way("v2", "abc", true);
    assert_file(V2 "cpu.idle", "1");

    write_file(V2 "cpu.weight", "1\n"); /* as the kernel shows it meanwhile */
    cgroup_give_way("v2", "abc", true);
    cgroup_give_way("v2", "abc", false);
    assert_file(V2 "cpu.idle", "0");
    assert_file(V2 "cpu.weight", "17\n");
}

static void reads_the_hosts_memory(void **state)
{
    HostMemory memory;

    write_file("meminfo", "MemTotal:        4194304 kB\nMemFree:  1024 kB\nMemAvailable:    2097152 kB\n"
                          "SwapTotal: 9999999 kB\nSwapFree:        1048576 kB\n");
    assert_true(meminfo_read("meminfo", &memory, NULL));
    assert_memory_equal(&memory, &((HostMemory){4096, 2048, 1024}), sizeof memory);
    write_file("meminfo", "");
    assert_false(meminfo_read("meminfo", &memory, NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(both_versions_give_the_same_usage),
        scratch_test(a_container_without_a_group_is_not_found),
        scratch_test(paging_out_uses_each_versions_file),
        scratch_test(a_limit_is_not_lowered_below_use),
        scratch_test(giving_way_ends_at_the_runtimes_weight),
        scratch_test(reads_the_hosts_memory),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
