/* Socket addresses, listening and connecting. Nothing here resolves names. */
#pragma once

#include "lib/error.h"

#include <netinet/in.h>
#include <sys/un.h>

typedef union {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
    struct sockaddr_un local;
} Address;

/* "1.2.3.4:80", "[::1]:80", "localhost:80", ":80" (every IPv4 address) or "unix:/path". */
bool address_parse(const char *text, Address *out, GError **error);
/* A bare IPv4 or IPv6 address and a port. */
bool address_from_ip(const char *ip, int port, Address *out);
/* The IP address without the port; "" for a Unix socket. */
const char *address_ip(const Address *address, char buffer[INET6_ADDRSTRLEN]);
int address_port(const Address *address);

/* Whether the address lies in one of a NULL-terminated list of "10.0.0.0/8" or bare addresses.
 * An IPv4-mapped IPv6 address counts as its IPv4 address. */
bool address_in_ranges(const Address *address, const char *const *ranges);
bool range_is_valid(const char *range);
bool address_is_loopback(const Address *address);
/* False for loopback, private, link-local (so metadata), shared, multicast and reserved ranges. */
bool address_is_public(const Address *address);
/* The IPv4 ranges that are not public, NULL-terminated. */
extern const char *const NON_PUBLIC_IPV4[];

/* A non-blocking socket that may still be connecting, or -1 with errno set. */
int net_connect(const Address *address, GError **error);

/* For a socket that was reported ready and had nothing to read. An ICMP error that a connection got over, as
 * when a firewall refused only its first SYN, stays queued and would keep it ready for ever. */
void net_drop_queued_error(int fd);

/* Makes a TCP connection fail once its peer has not been heard for some 20 seconds. */
void net_detect_loss(int fd);

typedef struct Listener Listener;

/* The callback takes `fd`, which is non-blocking and, for TCP, has no send delay. */
typedef void AcceptFn(void *data, int fd, const Address *peer);

typedef enum {
    LISTEN_SHARED = 1 << 0,   /* a successor may bind the same port; it gets nothing until listener_yield */
    LISTEN_FREEBIND = 1 << 1, /* the address need not exist yet */
} ListenFlags;

/* Replaces a stale Unix socket. Backs off while the process is out of descriptors. */
Listener *listener_new(const Address *address, ListenFlags flags, AcceptFn *on_accept, void *data,
                       GError **error);
/* Sends new connections to the successor, if there is one. */
void listener_yield(Listener *listener);
void listener_free(Listener *listener);
int listener_fd(const Listener *listener);
