#include "guest/ports.h"

#include "guest/desktop/tools.h"
#include "lib/wire.h"

#include <arpa/inet.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>

/* The control plane ignores a status with too many values. */
#define MAX_LISTED 1000
#define DOCKER_DNS_ADDRESS 0x7f00000b /* 127.0.0.11 */

typedef struct {
    int port;
    uint32_t inode;
} Listener;

/* `first_word` is the start of the address, in network order. */
static void add_port(GArray *ports, uint32_t first_word, int port, uint32_t inode)
{
    if (port != GUEST_PORT && port != tools_port() && ntohl(first_word) != DOCKER_DNS_ADDRESS)
        g_array_append_vals(ports, &(Listener){port, inode}, 1);
}

static bool ask_kernel(uint8_t family, GArray *ports)
{
    struct {
        struct nlmsghdr header;
        struct inet_diag_req_v2 query;
    } request = {
        {.nlmsg_len = sizeof request,
         .nlmsg_type = SOCK_DIAG_BY_FAMILY,
         .nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP},
        {.sdiag_family = family, .sdiag_protocol = IPPROTO_TCP, .idiag_states = 1 << TCP_LISTEN},
    };
    autoclose int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, NETLINK_SOCK_DIAG);
    uint32_t reply[2 * KIB];

    if (fd < 0 || send(fd, &request, sizeof request, 0) < 0)
        return false;
    for (ssize_t length; (length = recv(fd, reply, sizeof reply, 0)) > 0;) {
        for (struct nlmsghdr *row = (void *)reply; NLMSG_OK(row, length); row = NLMSG_NEXT(row, length)) {
            const struct inet_diag_msg *listener = NLMSG_DATA(row);

            /* The last row carries an error number. */
            if (row->nlmsg_type != SOCK_DIAG_BY_FAMILY)
                return row->nlmsg_type == NLMSG_DONE && *(const int *)NLMSG_DATA(row) == 0;
            add_port(ports, listener->id.idiag_src[0], ntohs(listener->id.idiag_sport),
                     listener->idiag_inode);
        }
    }
    return false;
}

/* Rows are "0: 0100007F:0BB8 00000000:0000 0A ...", with the inode in the tenth column. */
static void read_table(const char *path, GArray *ports)
{
    FILE *file = fopen(path, "re");
    char row[256];

    if (!file)
        return;
    while (fgets(row, sizeof row, file)) {
        char address[33];
        char port[5];
        char state[3];
        char inode[11];

        if (sscanf(row, " %*[0-9]: %32[0-9A-F]:%4s %*s %2s %*s %*s %*s %*s %*s %10s", address, port, state,
                   inode) == 4 &&
            strtol(state, NULL, 16) == TCP_LISTEN)
            add_port(ports, (uint32_t)strtoul(address, NULL, 16), (int)strtol(port, NULL, 16),
                     (uint32_t)strtoul(inode, NULL, 10));
    }
    (void)fclose(file);
}

static int compare_ports(const void *a, const void *b)
{
    return ((const Listener *)a)->port - ((const Listener *)b)->port;
}

static GArray *read_listeners(void)
{
    GArray *ports = g_array_new(false, false, sizeof(Listener));

    /* The tables take milliseconds to read, as that walks all of the host's connections. They serve where
     * there is no socket monitoring, as under gVisor. */
    if (!ask_kernel(AF_INET, ports))
        read_table("/proc/net/tcp", ports);
    if (!ask_kernel(AF_INET6, ports))
        read_table("/proc/net/tcp6", ports);
    return ports;
}

GArray *ports_find_sockets(int port)
{
    g_autoptr(GArray) ports = read_listeners();
    GArray *inodes = g_array_new(false, false, sizeof(uint32_t));

    for (guint i = 0; i < ports->len; i++)
        if (g_array_index(ports, Listener, i).port == port)
            g_array_append_val(inodes, g_array_index(ports, Listener, i).inode);
    return inodes;
}

cJSON *ports_listening(void)
{
    g_autoptr(GArray) ports = read_listeners();
    cJSON *list = cJSON_CreateArray();

    g_array_sort(ports, compare_ports);
    for (guint i = 0, listed = 0; i < ports->len && listed < MAX_LISTED; i++) {
        int port = g_array_index(ports, Listener, i).port;

        if (i == 0 || port != g_array_index(ports, Listener, i - 1).port) {
            json_add_int(list, NULL, port);
            listed++;
        }
    }
    return list;
}
