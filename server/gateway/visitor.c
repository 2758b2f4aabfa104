#include "gateway/visitor.h"

#include "gateway/table.h"
#include "lib/forwarded.h"

Visitor visitor_identify(const Head *request, const char *peer_ip, bool trusted)
{
    Visitor visitor = {0};
    bool behind_proxy = true;
    bool has_scheme = false;

    g_strlcpy(visitor.ip, peer_ip, sizeof visitor.ip);
    for (size_t i = request->count; trusted && i-- > 0;) {
        const Header *header = &request->headers[i];

        if (behind_proxy && header_is(header, "x-forwarded-for")) {
            behind_proxy = forwarded_read(header->value, header->value_length,
                                          (const char *const *)table.trusted_proxies, visitor.ip);
        } else if (!has_scheme && header_is(header, "x-forwarded-proto")) {
            has_scheme = true;
            visitor.https = strcasecmp(header->value, "https") == 0 || strcasecmp(header->value, "wss") == 0;
        }
    }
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
