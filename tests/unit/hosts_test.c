#include "lib/hosts.h"

#include "unit.h"

#define ID "01ARZ3NDEKTSV4RRFFQ69G5FAV"

/* `settings` is NAME=value pairs, separated by spaces. */
static bool configure(const char *settings, Hosts *hosts, GError **error)
{
    static const char *const NAMES[] = {
        "PREVIEW_DOMAIN",     "PREVIEW_HOST_STYLE", "PREVIEW_HOST_TAG", "PREVIEW_TLS",
        "PREVIEW_URL_SCHEME", "HTTP_PORT",          "CONSOLE_HOST",     NULL};
    g_auto(GStrv) words = g_strsplit_set(settings, " =", -1);

    for (const char *const *name = NAMES; *name; name++)
        g_unsetenv(*name);
    for (int i = 0; words[i]; i += 2)
        g_setenv(words[i], words[i + 1], true);
    return hosts_from_env(hosts, error);
}

static HostKind match(const Hosts *hosts, const char *host)
{
    return hosts_match(hosts, host, strlen(host), &(Id){0}, &(int){0});
}

static void urls_follow_the_settings_and_lead_back(void **state)
{
    static const char *const CASES[][2] = {
        {"", "http://s-" ID "-3000.preview.localhost"},
        {"HTTP_PORT=8080 PREVIEW_DOMAIN=Example.COM", "http://s-" ID "-3000.preview.example.com:8080"},
        {"HTTP_PORT=8080 PREVIEW_URL_SCHEME=https", "https://s-" ID "-3000.preview.localhost"},
        {"PREVIEW_TLS=true PREVIEW_HOST_STYLE=flat", "https://s-" ID "-3000.localhost"},
        {"PREVIEW_HOST_STYLE=flat PREVIEW_HOST_TAG=eu-1", "http://s-" ID "-3000--eu-1.localhost"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        Hosts hosts;
        Hosts copy;
        Id id;
        int port = 0;

        assert_true(configure(CASES[i][0], &hosts, NULL));

        g_autoptr(cJSON) json = hosts_to_json(&hosts);
        assert_true(hosts_from_json(json, &copy));

        g_autofree char *url = hosts_preview_url(&copy, ID, 3000);
        g_autofree char *host = g_ascii_strdown(strstr(url, "//") + 2, -1);
        assert_string_equal(url, CASES[i][1]);
        assert_int_equal(hosts_match(&copy, host, strlen(host), &id, &port), HOST_PREVIEW);
        assert_string_equal(id.text, ID);
        assert_int_equal(port, 3000);
    }
}

static void only_this_installations_names_match(void **state)
{
    static const char *const OTHERS[] = {"",
                                         "s-",
                                         "api.localhost",
                                         "console--eu.localhost",
                                         "s-" ID "-3000.localhost",
                                         "s-" ID "-3000--us.localhost",
                                         "s-" ID "-00--eu.localhost",
                                         "s-" ID "-03000--eu.localhost",
                                         "s-" ID "-65536--eu.localhost",
                                         "s-" ID "-4294970296--eu.localhost",
                                         "s-" ID "---eu.localhost",
                                         "s-" ID "-3000--eu.localhost.example",
                                         "x.s-" ID "-3000--eu.localhost"};
    Hosts hosts;

    assert_true(
        configure("PREVIEW_HOST_STYLE=flat PREVIEW_HOST_TAG=eu CONSOLE_HOST=my.example", &hosts, NULL));
    assert_int_equal(match(&hosts, "API--eu.localhost.:80"), HOST_API);
    assert_int_equal(match(&hosts, "my.example"), HOST_CONSOLE);
    assert_int_equal(match(&hosts, "S-" ID "-65535--EU.localhost."), HOST_PREVIEW);
    assert_int_equal(match(&hosts, "s-" ID "-0--eu.localhost"), HOST_ENTRY);
    for (size_t i = 0; i < G_N_ELEMENTS(OTHERS); i++)
        assert_int_equal(match(&hosts, OTHERS[i]), HOST_OTHER);
}

static void a_mutated_host_matches_only_if_it_is_canonical(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    Hosts hosts;
    int matches = 0;

    assert_true(configure("", &hosts, NULL));
    for (int round = 0; round < 20000; round++) {
        g_autoptr(GString) host = g_string_new("s-" ID "-3000.preview.localhost");
        int at = g_rand_int_range(random, 0, (int)host->len);
        int port = 0;
        Id id;

        g_string_erase(host, at, g_rand_int_range(random, 0, 2));
        g_string_insert_c(host, at, "-019azZ_ \xff"[g_rand_int_range(random, 0, 10)]);

        g_autofree char *unterminated = g_memdup2(host->str, host->len);
        if (hosts_match(&hosts, unterminated, host->len, &id, &port) != HOST_PREVIEW)
            continue;

        g_autofree char *url = hosts_preview_url(&hosts, id.text, port);
        assert_int_equal(g_ascii_strcasecmp(url + strlen("http://"), host->str), 0);
        matches++;
    }
    assert_true(matches > 1000);
}

static void a_bad_setting_is_named(void **state)
{
    static const char *const SETTINGS[] = {"PREVIEW_DOMAIN=https://example.com", "PREVIEW_HOST_STYLE=round",
                                           "PREVIEW_HOST_TAG=eu", "HTTP_PORT=0", "CONSOLE_HOST=a`b"};

    for (size_t i = 0; i < G_N_ELEMENTS(SETTINGS); i++) {
        g_autofree char *name = g_strndup(SETTINGS[i], strcspn(SETTINGS[i], "="));
        g_autoptr(GError) error = NULL;

        assert_false(configure(SETTINGS[i], &(Hosts){0}, &error));
        assert_contains(error->message, name);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(urls_follow_the_settings_and_lead_back),
        cmocka_unit_test(only_this_installations_names_match),
        cmocka_unit_test(a_mutated_host_matches_only_if_it_is_canonical),
        cmocka_unit_test(a_bad_setting_is_named),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
