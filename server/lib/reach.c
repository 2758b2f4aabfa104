#include "lib/reach.h"

#include "lib/wire.h"

#include <errno.h>
#include <linux/rtnetlink.h>
#include <net/if.h>
#include <string.h>

typedef enum {
    PLACE_ELSEWHERE,
    PLACE_THIS_MACHINE,
    PLACE_CLOSED, /* the sandboxes' network, or not known */
} Place;

static Place place_of_route(const struct nlmsghdr *answer)
{
    const struct rtmsg *route = NLMSG_DATA(answer);
    int left = (int)RTM_PAYLOAD(answer);
    char name[IF_NAMESIZE];

    if (route->rtm_type != RTN_UNICAST)
        return PLACE_THIS_MACHINE;
    for (const struct rtattr *item = RTM_RTA(route); RTA_OK(item, left); item = RTA_NEXT(item, left))
        if (item->rta_type == RTA_OIF &&
            (!if_indextoname(*(const unsigned *)RTA_DATA(item), name) || str_equal(name, BRIDGE_NAME)))
            return PLACE_CLOSED;
    return PLACE_ELSEWHERE;
}

/* Asks the kernel for its route, as `ip route get` does. Listing the interfaces would take longer with every
 * sandbox. The answer is ready when the question has been sent. */
static Place place_of(const Address *address)
{
    const struct in6_addr *v6 = &address->v6.sin6_addr;
    bool mapped = address->any.sa_family == AF_INET6 && IN6_IS_ADDR_V4MAPPED(v6);
    bool is_v4 = mapped || address->any.sa_family == AF_INET;
    size_t size = is_v4 ? sizeof(struct in_addr) : sizeof *v6;
    struct {
        struct nlmsghdr header;
        struct rtmsg route;
        struct rtattr destination;
        char ip[sizeof *v6];
    } question = {
        .header = {NLMSG_LENGTH(sizeof question.route) + RTA_LENGTH(size), RTM_GETROUTE, NLM_F_REQUEST, 0, 0},
        .route = {.rtm_family = is_v4 ? AF_INET : AF_INET6, .rtm_dst_len = (uint8_t)(size * 8)},
        .destination = {(uint16_t)RTA_LENGTH(size), RTA_DST},
    };
    struct nlmsghdr answer[64];
    autoclose int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_NONBLOCK | SOCK_CLOEXEC, NETLINK_ROUTE);

    memcpy(question.ip,
           mapped  ? &v6->s6_addr32[3]
           : is_v4 ? &address->v4.sin_addr.s_addr
                   : v6->s6_addr32,
           size);
    if (fd < 0 || send(fd, &question, question.header.nlmsg_len, 0) < 0)
        return PLACE_CLOSED;

    ssize_t length = recv(fd, answer, sizeof answer, 0);
    if (!NLMSG_OK(answer, length))
        return PLACE_CLOSED;
    if (answer->nlmsg_type == RTM_NEWROUTE)
        return place_of_route(answer);

    /* With no route, connecting fails and says so. */
    int code = -((const struct nlmsgerr *)NLMSG_DATA(answer))->error;
    return code == ENETUNREACH || code == EHOSTUNREACH ? PLACE_ELSEWHERE : PLACE_CLOSED;
}

static bool is_listed(const Address *address, GStrv ranges)
{
    return address_in_ranges(address, (const char *const *)ranges);
}

bool reach_allows_url(const Address *address, const Reach *reach)
{
    if (is_listed(address, reach->opened) && !is_listed(address, reach->closed))
        return place_of(address) != PLACE_CLOSED;
    return reach_allows_sandbox(address, reach);
}

bool reach_allows_sandbox(const Address *address, const Reach *reach)
{
    /* Linux takes an address of all zeros for the loopback. */
    return (address_is_public(address) || is_listed(address, reach->opened)) &&
           !is_listed(address, reach->closed) &&
           !address_in_ranges(address, (const char *[]){"0.0.0.0", "::", NULL}) &&
           place_of(address) == PLACE_ELSEWHERE;
}
