#include "config.h"

#include "lib/env.h"
#include "lib/wire.h"

Config config;

static bool read_address(const char *name, const char *fallback, const char **text, Address *address,
                         GError **error)
{
    *text = env_string(name, fallback);
    if (!address_parse(*text, address, error)) {
        g_prefix_error(error, "%s: ", name);
        return false;
    }
    if (address->any.sa_family == AF_UNIX || !address_port(address))
        return FAIL(error, ERROR_INVALID, "%s is '%s'; it needs an IP address and a port", name, *text);
    return true;
}

static bool read_ranges(const char *name, GStrv *ranges, GError **error)
{
    *ranges = env_list(name, "");
    for (char **range = *ranges; *range; range++)
        if (!range_is_valid(*range))
            return FAIL(error, ERROR_INVALID,
                        "%s holds '%s'; it takes addresses and ranges such as 10.0.0.0/24", name, *range);
    return true;
}

bool config_load(GError **error)
{
    static const char *const EDGES[] = {"traefik", "builtin", NULL};
    const char *http_bind = env_string("HTTP_BIND", "127.0.0.1");

    config = (Config){
        .data_dir = env_string("SANDBOXD_DATA_DIR", DEFAULT_DATA_DIR),
        .image = env_string("SANDBOXD_IMAGE", "sandboxd-base:latest"),
        .console = true,
        .egress_port = 9100,
        .wake_timeout_s = 120,
    };
    if (!g_path_is_absolute(config.data_dir))
        return FAIL(error, ERROR_INVALID, "SANDBOXD_DATA_DIR is '%s'; it must be an absolute path",
                    config.data_dir);
    if (!address_from_ip(http_bind, 0, &(Address){0}))
        return FAIL(error, ERROR_INVALID, "HTTP_BIND is '%s'; it must be an IP address", http_bind);
    return read_address("SANDBOXD_API_BIND", "127.0.0.1:9090", &config.api_bind, &config.api_address,
                        error) &&
           read_address("SANDBOXD_GATEWAY_BIND", DEFAULT_GATEWAY_BIND, &config.gateway_bind, &(Address){0},
                        error) &&
           hosts_from_env(&config.hosts, error) &&
           read_ranges("SANDBOXD_PRIVATE_ALLOW", &config.reach.opened, error) &&
           read_ranges("SANDBOXD_KUBERNETES_CLOSED_RANGES", &config.reach.closed, error) &&
           read_ranges("SANDBOXD_TRUSTED_PROXIES", &config.trusted_proxies, error) &&
           env_read_choice("SANDBOXD_EDGE", EDGES, &(int){0}, error) &&
           env_read_bool("SANDBOXD_CONSOLE", &config.console, error) &&
           env_read_int("SANDBOXD_EGRESS_PORT", 1024, UINT16_MAX, &config.egress_port, error) &&
           env_read_number("SANDBOXD_WAKE_TIMEOUT_SECONDS", 1, 3600, &config.wake_timeout_s, error);
}

char *config_path(const char *relative)
{
    return g_build_filename(config.data_dir, relative, NULL);
}

bool config_allows_address(const Address *address)
{
    return reach_allows_url(address, &config.reach);
}
