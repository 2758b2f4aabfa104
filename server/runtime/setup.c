#include "runtime/setup.h"

#include "lib/env.h"
#include "runtime/resolvers.h"

#include <string.h>
#include <sys/resource.h>

#define MAX_OPEN_FILES 65536
#define UNIX_SCHEME "unix://"
#define NAME_PATTERN "[a-zA-Z0-9][a-zA-Z0-9_.-]*"

DockerSetup docker;

static bool read_name(const char *variable, const char *fallback, const char **out, GError **error)
{
    *out = env_string(variable, fallback);
    if (*out && !g_regex_match_simple("^" NAME_PATTERN "$", *out, 0, 0))
        return FAIL(error, ERROR_INVALID,
                    "%s is '%s'; it must be a name of letters, digits, '_', '.' and '-'", variable, *out);
    return true;
}

static bool read_socket(GError **error)
{
    const char *host = env_string("DOCKER_HOST", UNIX_SCHEME "/var/run/docker.sock");

    if (!g_str_has_prefix(host, UNIX_SCHEME "/"))
        return FAIL(
            error, ERROR_INVALID,
            "DOCKER_HOST is '%s'; it must be a socket on this host, such as unix:///var/run/docker.sock",
            host);
    docker.socket_path = host + strlen(UNIX_SCHEME);
    return true;
}

static bool read_subnet(GError **error)
{
    const char *text = env_string("SANDBOXD_SUBNET", NULL);
    Subnet *subnet = &docker.wanted_subnet;
    Address base;

    *subnet = (Subnet){0};
    if (text && (!subnet_parse(text, subnet) || subnet->bits < 12 || subnet->bits > 28 ||
                 !address_from_ip(IP_TEXT(subnet->base), 0, &base) || address_is_public(&base)))
        return FAIL(error, ERROR_INVALID,
                    "SANDBOXD_SUBNET is '%s'; it must be a private IPv4 range from /12 to /28, such as "
                    "10.213.0.0/16",
                    text);
    return true;
}

static bool read_middlewares(GError **error)
{
    g_strfreev(docker.middlewares);
    docker.middlewares = env_list("SANDBOXD_TRAEFIK_MIDDLEWARES", "");
    for (char **name = docker.middlewares; *name; name++) {
        if (!g_regex_match_simple("^" NAME_PATTERN "(@[a-z]+)?$", *name, 0, 0))
            return FAIL(error, ERROR_INVALID,
                        "SANDBOXD_TRAEFIK_MIDDLEWARES has '%s'; each must be a name such as compress@file",
                        *name);
        /* A bare name would mean one thing in a label and another in a file. */
        if (!strchr(*name, '@')) {
            g_autofree char *bare = *name;

            *name = g_strconcat(bare, "@file", NULL);
        }
    }
    return true;
}

bool setup_read_settings(GError **error)
{
    static const char *const USERNS_MODES[] = {"engine", "host", NULL};
    struct rlimit files = {0};
    struct rlimit processes = {0};
    int userns = 0;

    if (!read_socket(error) || !read_subnet(error) || !resolvers_read(&docker.resolvers, error) ||
        !read_middlewares(error) || !read_name("SANDBOXD_NETWORK", "sandboxd_net", &docker.network, error) ||
        !read_name("SANDBOXD_RUNTIME", NULL, &docker.oci_runtime, error) ||
        !read_name("SANDBOXD_ROUTE_KEY", NULL, &docker.route_key, error) ||
        !env_read_choice("SANDBOXD_USERNS", USERNS_MODES, &userns, error))
        return false;
    docker.host_userns = userns == 1;

    /* This process got its limit from the same engine, and a container that asks for more may not start. */
    getrlimit(RLIMIT_NOFILE, &files);
    docker.max_open_files = (int64_t)MIN(files.rlim_max, MAX_OPEN_FILES);
    getrlimit(RLIMIT_NPROC, &processes);
    docker.max_user_processes = (int64_t)MIN(processes.rlim_max, INT32_MAX);
    return true;
}

static bool has_security_option(const cJSON *info, const char *wanted)
{
    const cJSON *options = json_item(info, "SecurityOptions");
    const cJSON *option = NULL;

    cJSON_ArrayForEach (option, options)
        if (str_equal(cJSON_GetStringValue(option), wanted))
            return true;
    return false;
}

/* The API tells the remapped ids only through the name of the engine's folder: /var/lib/docker/UID.GID. */
static bool read_remapping(const char *root_dir, GError **error)
{
    g_autofree char *name = g_path_get_basename(root_dir ? root_dir : "");
    g_auto(GStrv) ids = g_strsplit(name, ".", -1);
    uint64_t uid = 0;
    uint64_t gid = 0;

    if (g_strv_length(ids) != 2 || !g_ascii_string_to_unsigned(ids[0], 10, 0, UINT32_MAX, &uid, NULL) ||
        !g_ascii_string_to_unsigned(ids[1], 10, 0, UINT32_MAX, &gid, NULL))
        return FAIL(error, ERROR_UNSUPPORTED,
                    "the engine remaps user ids, but its folder '%s' does not say to which; set "
                    "SANDBOXD_USERNS=host",
                    name);
    docker.root_uid = (uid_t)uid;
    docker.root_gid = (gid_t)gid;
    return true;
}

bool setup_read_info(const cJSON *info, GError **error)
{
    if (has_security_option(info, "name=rootless"))
        return FAIL(error, ERROR_UNSUPPORTED, "the engine is rootless, so sandboxes cannot be firewalled");
    if (docker.oci_runtime && !json_item(json_item(info, "Runtimes"), docker.oci_runtime))
        return FAIL(error, ERROR_INVALID, "SANDBOXD_RUNTIME is '%s', but the engine has no such runtime",
                    docker.oci_runtime);
    str_set(&docker.root_dir, json_string(info, "DockerRootDir"));
    docker.root_uid = 0;
    docker.root_gid = 0;
    return docker.host_userns || !has_security_option(info, "name=userns") ||
           read_remapping(docker.root_dir, error);
}
