#include "runtime/subnet.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>

/* VPN clients cover everything with a few routes wider than this. */
#define WIDEST_REAL_ROUTE_BITS 8

bool ip_parse(const char *text, uint32_t *out)
{
    struct in_addr address;

    if (!text || inet_pton(AF_INET, text, &address) != 1)
        return false;
    *out = ntohl(address.s_addr);
    return true;
}

const char *ip_format(uint32_t ip, char buffer[INET_ADDRSTRLEN])
{
    return inet_ntop(AF_INET, &(struct in_addr){htonl(ip)}, buffer, INET_ADDRSTRLEN);
}

const char *ip_mac(uint32_t ip, char buffer[MAC_TEXT_BYTES])
{
    g_snprintf(buffer, MAC_TEXT_BYTES, "02:5b:%02x:%02x:%02x:%02x", ip >> 24, (ip >> 16) & 0xff,
               (ip >> 8) & 0xff, ip & 0xff);
    return buffer;
}

uint32_t subnet_mask(Subnet subnet)
{
    return subnet.bits ? UINT32_MAX << (32 - subnet.bits) : 0;
}

bool subnet_parse(const char *text, Subnet *out)
{
    if (!text)
        return false;

    const char *slash = strchr(text, '/');
    g_autofree char *ip = g_strndup(text, strcspn(text, "/"));
    uint64_t bits = 32;

    if (!ip_parse(ip, &out->base) ||
        (slash && !g_ascii_string_to_unsigned(slash + 1, 10, 0, 32, &bits, NULL)))
        return false;
    out->bits = (int)bits;
    out->base &= subnet_mask(*out);
    return true;
}

char *subnet_format(Subnet subnet)
{
    return g_strdup_printf("%s/%d", IP_TEXT(subnet.base), subnet.bits);
}

bool subnet_overlaps(Subnet a, Subnet b)
{
    return ((a.base ^ b.base) & subnet_mask(a) & subnet_mask(b)) == 0;
}

uint32_t subnet_gateway(Subnet subnet)
{
    return subnet.base + 1;
}

bool subnet_is_usable(Subnet subnet, uint32_t ip)
{
    return ip > subnet_gateway(subnet) && ip < (subnet.base | ~subnet_mask(subnet));
}

uint32_t subnet_allocate(Subnet subnet, GHashTable *taken, uint32_t previous)
{
    uint32_t host_mask = ~subnet_mask(subnet);

    for (uint64_t step = 1; step <= (uint64_t)host_mask + 1; step++) {
        uint32_t ip = subnet.base | ((previous + (uint32_t)step) & host_mask);

        if (subnet_is_usable(subnet, ip) && !g_hash_table_contains(taken, GUINT_TO_POINTER(ip)))
            return ip;
    }
    return 0;
}

void subnet_read_routes(const char *table, GArray *out)
{
    g_auto(GStrv) lines = g_strsplit(table, "\n", -1);

    for (char **line = lines; *line; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, "\t", -1);
        uint64_t destination = 0;
        uint64_t mask = 0;

        if (g_strv_length(fields) < 8 ||
            !g_ascii_string_to_unsigned(fields[1], 16, 0, UINT32_MAX, &destination, NULL) ||
            !g_ascii_string_to_unsigned(fields[7], 16, 0, UINT32_MAX, &mask, NULL))
            continue;

        Subnet route = {ntohl((uint32_t)destination), __builtin_popcountll(mask)};
        if (route.bits >= WIDEST_REAL_ROUTE_BITS)
            g_array_append_val(out, route);
    }
}

static bool is_free(const GArray *used, Subnet subnet)
{
    for (unsigned i = 0; i < used->len; i++)
        if (subnet_overlaps(subnet, g_array_index(used, Subnet, i)))
            return false;
    return true;
}

bool subnet_choose(const GArray *used, Subnet *out)
{
    /* Downwards from the first, away from what clouds, Kubernetes and Docker take by default. */
    static const struct {
        uint32_t octet, first, last;
    } CANDIDATES[] = {{10, 213, 140}, {172, 30, 16}, {198, 19, 18}};

    for (size_t i = 0; i < G_N_ELEMENTS(CANDIDATES); i++) {
        for (uint32_t second = CANDIDATES[i].first; second >= CANDIDATES[i].last; second--) {
            *out = (Subnet){CANDIDATES[i].octet << 24 | second << 16, 16};
            if (is_free(used, *out))
                return true;
        }
    }
    return false;
}
