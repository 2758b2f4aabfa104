/* IPv4 arithmetic for the sandboxes' network. Addresses are numbers in host byte order. */
#pragma once

#include "lib/net.h"

#define MAC_TEXT_BYTES 18

typedef struct {
    uint32_t base;
    int bits;
} Subnet;

bool ip_parse(const char *text, uint32_t *out);
const char *ip_format(uint32_t ip, char buffer[INET_ADDRSTRLEN]);
#define IP_TEXT(ip) ip_format(ip, (char[INET_ADDRSTRLEN]){0})
/* An address always has the same MAC, so no ARP entry goes stale when a container is replaced. */
const char *ip_mac(uint32_t ip, char buffer[MAC_TEXT_BYTES]);
#define MAC_TEXT(ip) ip_mac(ip, (char[MAC_TEXT_BYTES]){0})

/* "10.1.0.0/16" or a bare address. Bits past the prefix are cleared. */
bool subnet_parse(const char *text, Subnet *out);
char *subnet_format(Subnet subnet);
uint32_t subnet_mask(Subnet subnet);
bool subnet_overlaps(Subnet a, Subnet b);
/* The host's own address on the bridge. */
uint32_t subnet_gateway(Subnet subnet);
/* Whether a sandbox can have this address. */
bool subnet_is_usable(Subnet subnet, uint32_t ip);

/* The first usable address after `previous` that is not a key of `taken`, going round; 0 if there is none. */
uint32_t subnet_allocate(Subnet subnet, GHashTable *taken, uint32_t previous);

/* Appends the destinations in the text of /proc/net/route to an array of Subnet, without default routes. */
void subnet_read_routes(const char *table, GArray *out);
/* A private /16 that overlaps none in `used`; the same one for the same input. */
bool subnet_choose(const GArray *used, Subnet *out);
