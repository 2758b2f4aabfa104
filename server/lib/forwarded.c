#include "lib/forwarded.h"

#include <string.h>

bool forwarded_trusts(const Address *address, const char *const *proxies)
{
    return address_is_loopback(address) || (proxies && address_in_ranges(address, proxies));
}

bool forwarded_read(const char *list, size_t length, const char *const *proxies, char ip[INET6_ADDRSTRLEN])
{
    for (;;) {
        const char *comma = memrchr(list, ',', length);
        const char *start = comma ? comma + 1 : list;
        g_autofree char *entry = g_strndup(start, (size_t)(list + length - start));
        Address address;

        if (!address_from_ip(g_strstrip(entry), 0, &address))
            return false;
        address_ip(&address, ip);
        if (!forwarded_trusts(&address, proxies))
            return false;
        if (!comma)
            return true;
        length = (size_t)(comma - list);
    }
}
