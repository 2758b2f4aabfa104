#include "runtime/rules.h"

#include "runtime/setup.h"

#include <string.h>

#define FROM_SANDBOX "iifname \"" BRIDGE_NAME "\""
#define TO_SANDBOX "oifname \"" BRIDGE_NAME "\""

static const char *const TABLES[] = {RULES_TABLE, RULES_TABLE "_owned"};

/* An address is in each set up to its access. */
static const char *const SETS[] = {[ACCESS_GATEWAY] = "attached", [ACCESS_PUBLIC] = "public"};

/* Egress is judged packet by packet, so a change of mode applies to open connections. */
#define CHAINS                                                                                               \
    "  chain refuse {\n"                                                                                     \
    "    meta l4proto tcp reject with tcp reset\n"                                                           \
    "    reject with icmpx type admin-prohibited\n"                                                          \
    "  }\n"                                                                                                  \
    "  chain admit {\n"                                                                                      \
    "    ct state new add @connections { ip saddr ct count over %d } goto refuse\n"                          \
    "    accept comment \"%s\"\n"                                                                            \
    "  }\n"                                                                                                  \
    "  chain to_host {\n"                                                                                    \
    "    meta nfproto ipv6 drop\n"                                                                           \
    "    ct direction reply accept\n"                                                                        \
    "    ct state invalid drop\n"                                                                            \
    "    ip saddr @attached ip daddr %s tcp dport %d goto admit\n"                                           \
    "    ip saddr @public ip daddr @resolvers meta l4proto { tcp, udp } th dport 53 goto admit\n"            \
    "    goto refuse\n"                                                                                      \
    "  }\n"                                                                                                  \
    "  chain to_outside {\n"                                                                                 \
    "    meta nfproto ipv6 drop\n"                                                                           \
    "    " TO_SANDBOX " goto refuse\n"                                                                       \
    "    ip saddr != @public goto refuse\n"                                                                  \
    "    ct state invalid drop\n"                                                                            \
    "    ip daddr @resolvers meta l4proto { tcp, udp } th dport 53 goto admit\n"                             \
    "    ct status dnat goto refuse\n"                                                                       \
    "    ip daddr @non_public ip daddr != @private_allow goto refuse\n"                                      \
    "    meta l4proto { tcp, udp, icmp } goto admit\n"                                                       \
    "    goto refuse\n"                                                                                      \
    "  }\n"                                                                                                  \
    "  chain input {\n"                                                                                      \
    "    type filter hook input priority filter - 10\n"                                                      \
    "    " FROM_SANDBOX " goto to_host\n"                                                                    \
    "  }\n"                                                                                                  \
    "  chain forward {\n"                                                                                    \
    "    type filter hook forward priority filter - 10\n"                                                    \
    "    " FROM_SANDBOX " goto to_outside\n"                                                                 \
    "    " TO_SANDBOX " ip daddr @public ct direction reply accept\n"                                        \
    "    " TO_SANDBOX " drop\n"                                                                              \
    "  }\n"                                                                                                  \
    "  chain postrouting {\n"                                                                                \
    "    type nat hook postrouting priority srcnat + 10\n"                                                   \
    "    " FROM_SANDBOX " ip saddr @public masquerade\n"                                                     \
    "  }\n"

static void open_table(GString *text, const char *family, size_t copy)
{
    const char *flags = copy ? "  flags owner\n" : "";

    /* Declared first, since deleting a missing table is an error. */
    g_string_append_printf(text, "table %s %s {\n%s}\n", family, TABLES[copy], flags);
    g_string_append_printf(text, "delete table %s %s\n", family, TABLES[copy]);
    g_string_append_printf(text, "table %s %s {\n%s", family, TABLES[copy], flags);
}

static void add_range_set(GString *text, const char *name, const char *const *ranges)
{
    g_autoptr(GString) elements = g_string_new(NULL);

    for (; ranges && *ranges; ranges++) {
        Subnet range;

        if (subnet_parse(*ranges, &range))
            g_string_append_printf(elements, "%s/%d, ", IP_TEXT(range.base), range.bits);
    }
    g_string_append_printf(text, "  set %s {\n    type ipv4_addr\n    flags interval\n    auto-merge\n",
                           name);
    if (elements->len)
        g_string_append_printf(text, "    elements = { %s}\n", elements->str);
    g_string_append(text, "  }\n");
}

static void add_inet_table(GString *text, const Rules *rules, size_t copy)
{
    open_table(text, "inet", copy);
    for (Access level = ACCESS_GATEWAY; level <= ACCESS_PUBLIC; level++)
        g_string_append_printf(text, "  set %s { type ipv4_addr; }\n", SETS[level]);
    g_string_append(text, "  set connections { type ipv4_addr; size 65535; flags dynamic; }\n");
    add_range_set(text, "resolvers", rules->resolvers);
    add_range_set(text, "non_public", NON_PUBLIC_IPV4);
    add_range_set(text, "private_allow", rules->private_allow);
    g_string_append_printf(text, CHAINS "}\n", RULES_MAX_CONNECTIONS, rules->marker,
                           IP_TEXT(subnet_gateway(rules->subnet)), rules->egress_port);
}

/* Frames are known by their source, which a sandbox cannot change: not every kernel can match a bridge's
 * name. */
static void add_bridge_table(GString *text, const Rules *rules, size_t copy)
{
    open_table(text, "bridge", copy);
    g_string_append_printf(text,
                           "  chain forward {\n"
                           "    type filter hook forward priority 10\n"
                           "    ether saddr %s-%s drop\n"
                           "  }\n}\n",
                           MAC_TEXT(rules->subnet.base),
                           MAC_TEXT(rules->subnet.base | ~subnet_mask(rules->subnet)));
}

/* Applies `verb` to a set with those addresses of `access` that are below `limit`, and at least `least`. */
static void change_set(GString *text, const char *verb, size_t copy, Access set, GHashTable *access,
                       unsigned least, unsigned limit)
{
    g_autoptr(GString) elements = g_string_new(NULL);
    GHashTableIter iterator;

    g_hash_table_iter_init(&iterator, access);
    for (void *ip, *level; g_hash_table_iter_next(&iterator, &ip, &level);)
        if (GPOINTER_TO_UINT(level) >= least && GPOINTER_TO_UINT(level) < limit)
            g_string_append_printf(elements, "%s, ", IP_TEXT(GPOINTER_TO_UINT(ip)));
    if (elements->len)
        g_string_append_printf(text, "%s element inet %s %s { %s}\n", verb, TABLES[copy], SETS[set],
                               elements->str);
}

char *rules_install(const Rules *rules, GHashTable *access)
{
    GString *text = g_string_new(NULL);

    for (size_t copy = 0; copy <= rules->owned_copy; copy++) {
        add_inet_table(text, rules, copy);
        if (rules->bridge_table)
            add_bridge_table(text, rules, copy);
        for (Access set = ACCESS_GATEWAY; set <= ACCESS_PUBLIC; set++)
            change_set(text, "add", copy, set, access, set, UINT_MAX);
    }
    return g_string_free(text, false);
}

char *rules_update(const Rules *rules, GHashTable *changes)
{
    GString *text = g_string_new(NULL);

    for (size_t copy = 0; copy <= rules->owned_copy; copy++) {
        for (Access set = ACCESS_GATEWAY; set <= ACCESS_PUBLIC; set++) {
            /* All are added, since deleting a missing element is an error. */
            change_set(text, "add", copy, set, changes, ACCESS_CLOSED, UINT_MAX);
            change_set(text, "delete", copy, set, changes, ACCESS_CLOSED, set);
        }
    }
    return g_string_free(text, false);
}
