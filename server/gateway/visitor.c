#include "gateway/visitor.h"

/* Each proxy appends its peer, so a list is read from its end, past the proxies on this host. */
static void read_addresses(const char *list, size_t length, Visitor *visitor)
{
    for (const char *comma = list; comma;) {
        char ip[INET6_ADDRSTRLEN] = "";
        Address address;

        comma = memrchr(list, ',', length);

        const char *start = comma ? comma + 1 : list;
        size_t size = (size_t)(list + length - start);
        if (size >= sizeof ip)
            return;
        memcpy(ip, start, size);
        if (!address_from_ip(g_strstrip(ip), 0, &address))
            return;
        memcpy(visitor->ip, ip, sizeof ip);
        if (!comma || !address_is_loopback(&address))
            return;
        length = (size_t)(comma - list);
    }
}

Visitor visitor_identify(const Head *request, const char *peer_ip, bool trusted)
{
    Visitor visitor = {0};
    const Header *addresses = NULL;

    g_strlcpy(visitor.ip, peer_ip, sizeof visitor.ip);
    for (size_t i = 0; trusted && i < request->count; i++) {
        const Header *header = &request->headers[i];

        if (header_is(header, "x-forwarded-for"))
            addresses = header;
        else if (header_is(header, "x-forwarded-proto"))
            visitor.https = strcasecmp(header->value, "https") == 0 || strcasecmp(header->value, "wss") == 0;
    }
    if (addresses)
        read_addresses(addresses->value, addresses->value_length, &visitor);
    return visitor;
}

bool visitor_is_claim(const Header *header)
{
    /* CGI and WSGI servers do not tell an underscore from a dash. */
    char name[sizeof "x-forwarded-"] = "";

    if (header_is(header, "forwarded"))
        return true;
    if (g_ascii_tolower(header->name[0]) != 'x')
        return false;
    memcpy(name, header->name, MIN(header->name_length, sizeof name - 1));
    g_strdelimit(name, "_", '-');
    return strcasecmp(name, "x-forwarded-") == 0 || strcasecmp(name, "x-real-ip") == 0;
}
