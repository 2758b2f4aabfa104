/* Addresses, subnets and the rule set, as numbers and text. Nothing here opens a socket. */
#include "runtime/network.h"
#include "runtime/rules.h"

#include "unit.h"

static Subnet subnet(const char *text)
{
    Subnet parsed;

    assert_true(subnet_parse(text, &parsed));
    return parsed;
}

static void *key(const char *ip)
{
    return GUINT_TO_POINTER(subnet(ip).base);
}

static void classifies_addresses(void **state)
{
    static const struct {
        bool public;
        const char *ips;
    } CASES[] = {
        {true, "9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 169.253.255.255 172.15.255.255 172.32.0.0 "
               "192.169.0.0 223.255.255.255 ::ffff:11.0.0.1 2001:db8::1"},
        {false, "0.0.0.0 10.255.255.255 100.64.0.0 100.100.100.200 127.0.0.1 168.63.129.16 169.254.169.254 "
                "172.16.0.0 172.31.255.255 192.0.0.192 192.168.1.1 198.19.0.1 224.0.0.1 255.255.255.255"},
        {false,
         ":: ::1 ::ffff:127.0.0.1 ::ffff:169.254.169.254 ::10.0.0.1 64:ff9b::a00:1 2001::1 2002:a00:1:: "
         "fd00:ec2::254 fe80::1 ff02::1"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_auto(GStrv) ips = g_strsplit(CASES[i].ips, " ", -1);

        for (char **ip = ips; *ip; ip++) {
            Address address;

            assert_true(address_from_ip(*ip, 0, &address));
            if (address_is_public(&address) != CASES[i].public)
                fail_msg("%s is classified wrongly", *ip);
        }
    }
}

static void allocation_hands_out_each_free_address_once(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (int bits = 24; bits <= 29; bits++) {
        g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
        Subnet range = {subnet("10.9.8.0").base, bits};
        uint32_t size = 1U << (32 - bits);
        uint32_t previous = g_rand_int(random);

        for (int round = 0; round < 3000; round++) {
            uint32_t ip = subnet_allocate(range, taken, previous);

            assert_int_equal(ip == 0, g_hash_table_size(taken) == size - 3);
            if (ip) {
                assert_in_range(ip, range.base + 2, range.base + size - 2);
                assert_true(ip != previous || g_hash_table_size(taken) == size - 4);
                assert_true(g_hash_table_add(taken, GUINT_TO_POINTER(ip)));
                previous = ip;
            }
            if (g_rand_boolean(random))
                g_hash_table_remove(taken, GUINT_TO_POINTER(range.base + g_rand_int(random) % size));
        }
    }
}

static void the_chosen_subnet_avoids_routes(void **state)
{
    g_autoptr(GArray) used = g_array_new(false, false, sizeof(Subnet));
    Subnet chosen;

    subnet_read_routes("Iface\tDestination\tGateway \tFlags\tRefCnt\tUse\tMetric\tMask\t\tMTU\n"
                       "eth0\t00000000\t0100A8C0\t0003\t0\t0\t0\t00000000\t0\n"
                       "tun0\t00000000\t00000000\t0001\t0\t0\t0\t00000080\t0\n"
                       "eth1\t0007D50A\t00000000\t0001\t0\t0\t0\t00FFFFFF\t0\n",
                       used);
    assert_true(subnet_choose(used, &chosen));
    assert_string_equal(IP_TEXT(chosen.base), "10.212.0.0");

    g_array_append_vals(used, (Subnet[]){subnet("10.0.0.0/8"), subnet("172.30.1.1")}, 2);
    assert_true(subnet_choose(used, &chosen));
    assert_string_equal(IP_TEXT(chosen.base), "172.29.0.0");

    g_array_append_vals(used, (Subnet[]){subnet("128.0.0.0/1")}, 1);
    assert_false(subnet_choose(used, &chosen));
}

static void assert_network_refused(const char *installation, const char *icc, const char *cause)
{
    g_autofree char *text =
        g_strdup_printf("[{\"Name\":\"net\",\"Labels\":{\"" LABEL_INSTALLATION "\":\"%s\"},"
                        "\"Options\":{\"com.docker.network.bridge.enable_icc\":\"%s\"}}]",
                        installation, icc);
    g_autoptr(cJSON) networks = json_parse(text, strlen(text), NULL);
    g_autoptr(GError) error = NULL;

    assert_false(network_adopt(networks, &(cJSON *){NULL}, &error));
    assert_contains(error->message, cause);
}

static void an_unfit_network_is_refused(void **state)
{
    static const RuntimeConfig CONFIG = {.installation = "ours"};

    docker.config = &CONFIG;
    docker.network = "net";
    assert_network_refused("theirs", "false", "'net' was not made by this installation");
    assert_network_refused("ours", "true", "enable_icc");
    assert_network_refused("ours", "false", BRIDGE_NAME);
}

static void both_tables_get_the_whole_rule_set(void **state)
{
    g_autoptr(GHashTable) access = g_hash_table_new(NULL, NULL);
    Rules rules = {.subnet = subnet("10.213.0.0/16"),
                   .egress_port = 9100,
                   .resolvers = (const char *[]){"192.0.2.53", NULL},
                   .private_allow = (const char *[]){"192.168.7.9/24", "fd00::/8", NULL},
                   .owned_copy = true,
                   .bridge_table = true,
                   .marker = "m"};

    g_hash_table_insert(access, key("10.213.0.2"), GUINT_TO_POINTER(ACCESS_GATEWAY));
    g_autofree char *text = rules_install(&rules, access);
    g_auto(GStrv) copies = g_strsplit(text, "delete table inet sandboxd_owned\n", -1);

    assert_int_equal(g_strv_length(copies), 2);
    for (char **copy = copies; *copy; copy++) {
        assert_contains(*copy, "169.254.0.0/16");
        assert_contains(*copy, "elements = { 192.168.7.0/24, }");
        assert_contains(*copy, "ip daddr 10.213.0.1 tcp dport 9100");
        assert_contains(*copy, "ct count over 2048");
        assert_contains(*copy, "ether saddr 02:5b:0a:d5:00:00-02:5b:0a:d5:ff:ff drop");
        assert_contains(*copy, "attached { 10.213.0.2, }");
        assert_null(strstr(*copy, "public { 10.213.0.2"));
    }
    assert_contains(copies[1], "table inet sandboxd_owned {\n  flags owner\n");

    rules.owned_copy = rules.bridge_table = false;
    g_autofree char *plain = rules_install(&rules, access);
    assert_null(strstr(plain, "owne"));
    assert_null(strstr(plain, "bridge"));
}

static void an_update_takes_away_what_a_mode_lacks(void **state)
{
    for (Access level = ACCESS_CLOSED; level <= ACCESS_PUBLIC; level++) {
        g_autoptr(GHashTable) changes = g_hash_table_new(NULL, NULL);

        g_hash_table_insert(changes, key("10.213.0.2"), GUINT_TO_POINTER(level));
        g_autofree char *text = rules_update(&(Rules){.owned_copy = true}, changes);

        assert_contains(text, "add element inet sandboxd public { 10.213.0.2, }");
        assert_int_equal(strstr(text, "delete element inet sandboxd_owned public") != NULL,
                         level < ACCESS_PUBLIC);
        assert_int_equal(strstr(text, "delete element inet sandboxd attached") != NULL,
                         level < ACCESS_GATEWAY);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(classifies_addresses),
        cmocka_unit_test(allocation_hands_out_each_free_address_once),
        cmocka_unit_test(the_chosen_subnet_avoids_routes),
        cmocka_unit_test(an_unfit_network_is_refused),
        cmocka_unit_test(both_tables_get_the_whole_rule_set),
        cmocka_unit_test(an_update_takes_away_what_a_mode_lacks),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
