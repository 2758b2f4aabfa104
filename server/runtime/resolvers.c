#include "runtime/resolvers.h"

#include "lib/env.h"
#include "lib/net.h"

bool resolvers_read(GStrv *resolvers, GError **error)
{
    g_strfreev(*resolvers);
    *resolvers = env_list("SANDBOXD_DNS", "1.1.1.1,8.8.8.8");
    /* Given none, Docker would resolve names from the host's side of the firewall. */
    if (!**resolvers)
        return FAIL(error, ERROR_INVALID, "SANDBOXD_DNS must name at least one resolver");
    for (char **resolver = *resolvers; *resolver; resolver++) {
        Address address;

        if (!address_from_ip(*resolver, 0, &address) || address.any.sa_family != AF_INET ||
            address_is_loopback(&address))
            return FAIL(error, ERROR_INVALID,
                        "SANDBOXD_DNS has '%s'; each resolver must be an IPv4 address other than loopback",
                        *resolver);
    }
    return true;
}
