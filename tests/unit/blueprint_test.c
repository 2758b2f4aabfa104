#include "runtime/blueprint.h"
#include "runtime/setup.h"
#include "runtime/traefik.h"

#include "scratch.h"

#define ID "01HZX3K9ABCDEFGHJKMNPQRSTV"
#define LOWER_ID "01hzx3k9abcdefghjkmnpqrstv"
#define ROUTER "traefik.http.routers.s-" LOWER_ID
#define IP 0x0ad50102

static RuntimeConfig config = {
    .installation = "one", .data_dir = ".", .gateway_url = "http://127.0.0.1:9091"};
static const InstanceSpec SPEC = {.id = ID, .image = "base", .guest_token = "t", .limits = {1.5, 512, 100}};

/* With one variable set, or none. */
static bool configure(const char *variable, const char *value, GError **error)
{
    g_auto(GStrv) names = g_listenv();

    /* cmocka reads its output format anew for each line. */
    for (char **name = names; *name; name++)
        if (!g_str_has_prefix(*name, "CMOCKA_"))
            g_unsetenv(*name);
    if (variable)
        g_setenv(variable, value, true);
    docker.config = &config;
    docker.network_id = "n";
    return hosts_from_env(&config.hosts, error) && setup_read_settings(error);
}

static const char *label(const cJSON *blueprint, const char *name)
{
    return json_string(json_item(blueprint, "Labels"), name);
}

static void labels_route_every_port_to_the_gateway(void **state)
{
    assert_true(configure(NULL, NULL, NULL));
    g_autoptr(cJSON) blueprint = blueprint_new(&SPEC, IP);

    assert_string_equal(label(blueprint, ROUTER ".rule"),
                        "HostRegexp(`^s-" LOWER_ID "-[0-9]+\\.preview\\.localhost$`)");
    assert_string_equal(label(blueprint, ROUTER ".service"), "sandboxd-gateway@file");
    assert_string_equal(label(blueprint, ROUTER ".priority"), "100");
    assert_string_equal(label(blueprint, "traefik.docker.allownonrunning"), "true");
    assert_string_equal(label(blueprint, LABEL_INSTALLATION), "one");
    assert_null(label(blueprint, ROUTER ".tls"));
    assert_null(label(blueprint, ROUTER ".middlewares"));
}

static void tls_and_middlewares_reach_labels_and_routes_alike(void **state)
{
    g_autofree char *routes = NULL;

    assert_true(configure("SANDBOXD_TRAEFIK_MIDDLEWARES", " zip , limit@docker,", NULL));
    config.hosts.tls = true;
    g_autoptr(cJSON) blueprint = blueprint_new(&SPEC, IP);
    assert_string_equal(label(blueprint, ROUTER ".middlewares"), "zip@file,limit@docker");
    assert_string_equal(label(blueprint, ROUTER ".tls"), "true");

    assert_true(traefik_write_files(NULL));
    assert_true(g_file_get_contents("traefik/gateway.yml", &routes, NULL, NULL));
    assert_contains(routes, "middlewares: ['zip@file', 'limit@docker']");
    assert_contains(routes, "tls: {}");
    assert_contains(routes, "priority: 1\n");
}

static void the_name_hides_the_id_and_differs_between_installations(void **state)
{
    assert_true(configure(NULL, NULL, NULL));
    g_autofree char *name = blueprint_name(ID);
    docker.config = &(RuntimeConfig){.installation = "two"};
    g_autofree char *other = blueprint_name(ID);
    docker.config = &config;

    assert_null(strcasestr(name, ID + 16));
    assert_string_not_equal(name, other);
}

static void only_what_cannot_change_in_place_changes_the_hash(void **state)
{
    InstanceSpec larger = SPEC;

    larger.limits = (Limits){2, 1024, 200};
    larger.egress = EGRESS_NONE;
    assert_true(configure(NULL, NULL, NULL));
    g_autoptr(cJSON) first = blueprint_new(&SPEC, IP);
    g_autoptr(cJSON) resized = blueprint_new(&larger, IP);
    g_autoptr(cJSON) moved = blueprint_new(&SPEC, IP + 1);
    assert_true(configure("PREVIEW_DOMAIN", "example.com", NULL));
    g_autoptr(cJSON) renamed = blueprint_new(&SPEC, IP);

    assert_string_equal(label(first, LABEL_CONFIGURATION), label(resized, LABEL_CONFIGURATION));
    assert_string_not_equal(label(first, LABEL_CONFIGURATION), label(moved, LABEL_CONFIGURATION));
    assert_string_not_equal(label(first, LABEL_CONFIGURATION), label(renamed, LABEL_CONFIGURATION));
    assert_true(blueprint_has_limits(json_item(first, "HostConfig"), &SPEC.limits));
    assert_false(blueprint_has_limits(json_item(first, "HostConfig"), &larger.limits));
}

static void the_mac_goes_where_each_api_version_wants_it(void **state)
{
    assert_true(configure(NULL, NULL, NULL));
    docker.api_minor = 43;
    g_autoptr(cJSON) before = blueprint_new(&SPEC, IP);
    docker.api_minor = 44;
    g_autoptr(cJSON) after = blueprint_new(&SPEC, IP);
    const cJSON *endpoints = json_item(json_item(after, "NetworkingConfig"), "EndpointsConfig");

    assert_string_equal(json_string(before, "MacAddress"), "02:5b:0a:d5:01:02");
    assert_null(json_item(after, "MacAddress"));
    assert_string_equal(json_string(json_item(endpoints, "sandboxd_net"), "MacAddress"), "02:5b:0a:d5:01:02");
}

static void homes_follow_the_engines_remapping_unless_told_not_to(void **state)
{
    const char *text = "{\"SecurityOptions\":[\"name=userns\"],\"DockerRootDir\":\"/docker/231072.231073\"}";
    g_autoptr(cJSON) info = json_parse(text, strlen(text), NULL);

    assert_true(configure(NULL, NULL, NULL) && setup_read_info(info, NULL));
    assert_int_equal(docker.root_uid, 231072);
    assert_int_equal(docker.root_gid, 231073);
    assert_true(configure("SANDBOXD_USERNS", "host", NULL) && setup_read_info(info, NULL));
    assert_int_equal(docker.root_uid, 0);
}

static void a_bad_setting_is_named(void **state)
{
    static const char *const BAD[][2] = {
        {"DOCKER_HOST", "tcp://docker.example:2375"},
        {"SANDBOXD_DNS", "127.0.0.53"},
        {"SANDBOXD_DNS", "dns.example"},
        {"SANDBOXD_DNS", ","},
        {"SANDBOXD_NETWORK", "a/b"},
        {"SANDBOXD_SUBNET", "10.0.0.0/30"},
        {"SANDBOXD_SUBNET", "11.0.0.0/16"},
        {"SANDBOXD_TRAEFIK_MIDDLEWARES", "a'b"},
        {"SANDBOXD_USERNS", "yes"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(BAD); i++) {
        g_autoptr(GError) error = NULL;

        assert_false(configure(BAD[i][0], BAD[i][1], &error));
        assert_contains(error->message, BAD[i][0]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(labels_route_every_port_to_the_gateway),
        scratch_test(tls_and_middlewares_reach_labels_and_routes_alike),
        cmocka_unit_test(the_name_hides_the_id_and_differs_between_installations),
        cmocka_unit_test(only_what_cannot_change_in_place_changes_the_hash),
        cmocka_unit_test(the_mac_goes_where_each_api_version_wants_it),
        cmocka_unit_test(homes_follow_the_engines_remapping_unless_told_not_to),
        cmocka_unit_test(a_bad_setting_is_named),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
