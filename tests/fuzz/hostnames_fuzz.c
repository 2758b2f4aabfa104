/* Host headers, egress destinations, addresses, and the server name in a ClientHello. */
#include "fuzz.h"

#include "gateway/hello.h"
#include "lib/host_pattern.h"
#include "lib/hosts.h"
#include "lib/net.h"

static Hosts styles[2];
static cJSON *patterns;

void fuzz_set_up(void)
{
    g_setenv("PREVIEW_DOMAIN", "example.com", true);
    g_assert_true(hosts_from_env(&styles[0], NULL));
    g_setenv("PREVIEW_HOST_STYLE", "flat", true);
    g_setenv("PREVIEW_HOST_TAG", "eu", true);
    g_assert_true(hosts_from_env(&styles[1], NULL));
    patterns = fuzz_json("['*.example.com']");
}

/* A preview has one name, but for letter case and what follows it. */
static void check_match(const Hosts *hosts, const char *bytes, size_t length)
{
    Id id;
    int port = 0;

    if (hosts_match(hosts, bytes, length, &id, &port) != HOST_PREVIEW)
        return;

    g_autofree char *url = hosts_preview_url(hosts, id.text, port);
    const char *name = url + strlen("http://");
    size_t size = strlen(name);

    g_assert_true(port > 0 && port <= UINT16_MAX);
    g_assert_true(length >= size && g_ascii_strncasecmp(name, bytes, size) == 0);
    g_assert_true(length == size || bytes[size] == '.' || bytes[size] == ':');
}

static void check_normalized(const char *host)
{
    g_autofree char *again = host_normalize(host);

    g_assert_cmpstr(again, ==, host);
    g_assert_null(strpbrk(host, " \t\r\n/@\\*"));
    g_assert_true(host_matches(patterns, host) == g_str_has_suffix(host, ".example.com"));
}

void fuzz_one(const char *bytes, size_t length)
{
    g_autofree char *text = g_strndup(bytes, length);
    g_autofree char *host = host_normalize(text);
    g_autofree char *server_name = NULL;
    Address address;

    for (size_t i = 0; i < G_N_ELEMENTS(styles); i++)
        check_match(&styles[i], bytes, length);
    if (host)
        check_normalized(host);
    if (length && hello_read(bytes, length, &server_name) == HELLO_TLS && server_name)
        check_normalized(server_name);
    if (address_parse(text, &address, NULL) || address_from_ip(text, 80, &address))
        g_assert_false(address_is_loopback(&address) && address_is_public(&address));
    if (range_is_valid(text) && address_from_ip(text, 0, &address))
        address_in_ranges(&address, (const char *[]){text, NULL});
}
