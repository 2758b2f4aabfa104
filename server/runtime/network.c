#include "runtime/network.h"

#define OPTION_BRIDGE "com.docker.network.bridge.name"
#define OPTION_ICC "com.docker.network.bridge.enable_icc"
#define OPTION_MTU "com.docker.network.driver.mtu"

static const char *option_of(const cJSON *network, const char *name)
{
    return json_string(json_item(network, "Options"), name);
}

static const cJSON *ranges_of(const cJSON *network)
{
    return json_item(json_item(network, "IPAM"), "Config");
}

static const char *fault_of(const cJSON *network, Subnet *subnet)
{
    if (!str_equal(json_string(json_item(network, "Labels"), LABEL_INSTALLATION),
                   docker.config->installation))
        return "was not made by this installation";
    /* Podman shows no options. It takes the bridge's name, and the firewall parts the containers. */
    if (!docker.is_podman && !str_equal(option_of(network, OPTION_ICC), "false"))
        return "lets its containers reach each other (enable_icc)";
    if ((!docker.is_podman && !str_equal(option_of(network, OPTION_BRIDGE), BRIDGE_NAME)) ||
        json_bool(network, "EnableIPv6") ||
        !subnet_parse(json_string(cJSON_GetArrayItem(ranges_of(network), 0), "Subnet"), subnet))
        return "is not an IPv4 bridge on the interface " BRIDGE_NAME;
    if (docker.wanted_subnet.bits &&
        (subnet->base != docker.wanted_subnet.base || subnet->bits != docker.wanted_subnet.bits))
        return "has another subnet than SANDBOXD_SUBNET";
    return NULL;
}

static bool adopt(const cJSON *network, GError **error)
{
    Subnet subnet = {0};
    const char *fault = fault_of(network, &subnet);

    if (fault)
        return FAIL(error, ERROR_CONFLICT,
                    "the Docker network '%s' %s; stop its containers and run 'docker network rm %s', or set "
                    "SANDBOXD_NETWORK to another name",
                    docker.network, fault, docker.network);
    str_set(&docker.network_id, json_string(network, "Id"));
    docker.subnet = subnet;
    return true;
}

static void add_range(GArray *used, const char *text)
{
    Subnet range;

    if (subnet_parse(text, &range))
        g_array_append_val(used, range);
}

static bool pick_subnet(const cJSON *networks, Subnet *out, GError **error)
{
    g_autoptr(GArray) used = g_array_new(false, false, sizeof(Subnet));
    g_autofree char *routes = NULL;
    const cJSON *network = NULL;
    const cJSON *range = NULL;

    *out = docker.wanted_subnet;
    if (out->bits)
        return true;
    if (!g_file_get_contents("/proc/net/route", &routes, NULL, error))
        return false;
    subnet_read_routes(routes, used);
    cJSON_ArrayForEach (network, networks) {
        const cJSON *ranges = ranges_of(network);

        cJSON_ArrayForEach (range, ranges)
            add_range(used, json_string(range, "Subnet"));
    }
    for (char **resolver = docker.resolvers; *resolver; resolver++)
        add_range(used, *resolver);
    return subnet_choose(used, out) ||
           FAIL(error, ERROR_CONFLICT, "every private range is in use on this host; set SANDBOXD_SUBNET");
}

static cJSON *creation_request(Subnet subnet, const char *mtu)
{
    g_autofree char *subnet_text = subnet_format(subnet);
    cJSON *request = cJSON_CreateObject();
    cJSON *options = cJSON_AddObjectToObject(request, "Options");
    cJSON *labels = cJSON_AddObjectToObject(request, "Labels");
    cJSON *range = cJSON_CreateObject();

    json_add_string(request, "Name", docker.network);
    json_add_string(request, "Driver", "bridge");
    json_add_bool(request, "CheckDuplicate", true);
    json_add_bool(request, "EnableIPv6", false);
    json_add_string(range, "Subnet", subnet_text);
    json_add_string(range, "Gateway", IP_TEXT(subnet_gateway(subnet)));
    json_add(cJSON_AddArrayToObject(cJSON_AddObjectToObject(request, "IPAM"), "Config"), NULL, range);
    json_add_string(options, OPTION_BRIDGE, BRIDGE_NAME);
    json_add_string(options, OPTION_ICC, "false");
    json_add_string(options, OPTION_MTU, mtu);
    json_add_string(labels, LABEL_MANAGED, "true");
    json_add_string(labels, LABEL_INSTALLATION, docker.config->installation);
    return request;
}

bool network_adopt(const cJSON *networks, cJSON **to_create, GError **error)
{
    const cJSON *network = NULL;
    const char *rival = NULL;
    const char *mtu = NULL;
    Subnet subnet;

    cJSON_ArrayForEach (network, networks) {
        const char *name = json_string(network, "Name");

        if (str_equal(name, docker.network))
            return adopt(network, error);
        if (str_equal(option_of(network, OPTION_BRIDGE), BRIDGE_NAME))
            rival = name;
        /* The engine's MTU setting reaches only its default network. */
        if (str_equal(name, "bridge"))
            mtu = option_of(network, OPTION_MTU);
    }
    if (rival)
        return FAIL(error, ERROR_CONFLICT,
                    "the Docker network '%s' holds the interface " BRIDGE_NAME
                    "; remove that network, or name it in SANDBOXD_NETWORK",
                    rival);
    if (!pick_subnet(networks, &subnet, error))
        return false;
    *to_create = creation_request(subnet, mtu);
    return true;
}
