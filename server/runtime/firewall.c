#include "runtime/firewall.h"

#include "lib/log.h"
#include "lib/work.h"
#include "runtime/rules.h"
#include "runtime/setup.h"

#include <errno.h>
#include <linux/netfilter/nf_tables.h>
#include <linux/netfilter/nfnetlink.h>
#include <linux/netlink.h>
#include <nftables/libnftables.h>
#include <string.h>

#define RETRY_DELAY_S 2
#define REPAIR_DELAY_S 0.05
/* Room for the kernel's reports of our own largest transaction. It is used only while they are unread. */
#define REPORT_QUEUE_BYTES (32 * MIB)
#define REPORT_BYTES (8 * KIB)

static Rules rules;
static GHashTable *wanted;  /* address to Access */
static GHashTable *changes; /* the same, for what is not sent yet */
/* The owned tables live as long as this context's socket. Only the one job in flight uses it. */
static struct nft_ctx *context;

static bool enabled;
static bool needs_install;
static bool installing;
static Call *applying;
static Call *delay;
static Waiters in_flight; /* for the job that is running */
static Waiters queued;    /* for the next one */

static ev_io monitor;
static uint32_t own_port; /* our context's netlink address, learnt from the marker */
static bool tampered;

static struct nft_ctx *context_new(void)
{
    struct nft_ctx *created = nft_ctx_new(NFT_CTX_DEFAULT);

    nft_ctx_buffer_output(created);
    nft_ctx_buffer_error(created);
    return created;
}

static bool run(struct nft_ctx *nft, const char *commands, GError **error)
{
    int result = nft_run_cmd_from_buffer(nft, commands);
    const char *report = nft_ctx_get_error_buffer(nft);

    return result == 0 || FAIL(error, ERROR_UNAVAILABLE, "the firewall cannot be set up: %.*s",
                               (int)strcspn(report, "\n"), report);
}

static bool apply_job(void *commands, GError **error)
{
    if (!context)
        context = context_new();

    bool applied = run(context, commands, error);
    /* This drops libnftables' cache, half a megabyte for each table on the host. */
    run(context, "", NULL);
    return applied;
}

static void read_report(const struct nlmsghdr *report)
{
    /* In reports of tables, chains, rules, sets and elements alike, the first attribute names the table. */
    size_t name_offset = NLMSG_SPACE(sizeof(struct nfgenmsg)) + NLA_HDRLEN;

    if (report->nlmsg_len < name_offset + sizeof RULES_TABLE ||
        memcmp((const char *)report + name_offset, RULES_TABLE, sizeof RULES_TABLE) != 0)
        return;
    if (!own_port && memmem(report, report->nlmsg_len, rules.marker, strlen(rules.marker))) {
        own_port = report->nlmsg_pid;
        tampered = false; /* that transaction replaces whatever came before */
    } else if (report->nlmsg_pid != own_port) {
        tampered = true;
    }
}

static void read_reports(void)
{
    union {
        struct nlmsghdr first;
        char bytes[REPORT_BYTES];
    } buffer;
    ssize_t length = 0;

    while ((length = recv(monitor.fd, &buffer, sizeof buffer, 0)) > 0 || (length < 0 && errno == ENOBUFS)) {
        tampered |= length < 0;
        for (struct nlmsghdr *report = &buffer.first; length > 0 && NLMSG_OK(report, length);
             report = NLMSG_NEXT(report, length))
            read_report(report);
    }
}

static bool is_behind(void)
{
    return needs_install || g_hash_table_size(changes);
}

static void on_due(void *data, const GError *error);

static void schedule(double delay_s)
{
    if (enabled && !applying && !delay && is_behind())
        delay = delay_s > 0 ? call_after(delay_s, on_due, NULL) : call_later(NULL, on_due, NULL);
}

static void repair_if_tampered(void)
{
    read_reports();
    if (!tampered || applying)
        return;
    log_warn("another program changed the firewall; putting the rules back");
    tampered = false;
    needs_install = true;
    schedule(REPAIR_DELAY_S);
}

static void on_report(struct ev_loop *loop, ev_io *watcher, int events)
{
    repair_if_tampered();
}

static void on_applied(void *data, const GError *error)
{
    bool failed_for_good = error && installing;

    applying = NULL;
    needs_install |= error != NULL;
    if (failed_for_good) {
        log_error("the firewall is not in place, so no sandbox starts", "error", error->message);
        waiters_move(&in_flight, &queued);
    } else if (error) {
        waiters_move(&queued, &in_flight); /* they get the whole rule set's result */
    }
    schedule(failed_for_good ? RETRY_DELAY_S : 0);
    repair_if_tampered();
    waiters_finish(&in_flight, error);
}

static void on_due(void *data, const GError *error)
{
    char *commands = needs_install ? rules_install(&rules, wanted) : rules_update(&rules, changes);

    delay = NULL;
    installing = needs_install;
    needs_install = false;
    g_hash_table_remove_all(changes);
    waiters_move(&in_flight, &queued);
    applying = work_start(WORK_QUICK, apply_job, commands, g_free, on_applied, NULL);
}

static void set_access(uint32_t ip, Access access)
{
    void *key = GUINT_TO_POINTER(ip);

    if (GPOINTER_TO_UINT(g_hash_table_lookup(wanted, key)) == access)
        return;
    if (access == ACCESS_CLOSED)
        g_hash_table_remove(wanted, key);
    else
        g_hash_table_insert(wanted, key, GUINT_TO_POINTER(access));
    g_hash_table_insert(changes, key, GUINT_TO_POINTER(access));
    schedule(0);
}

void firewall_open(uint32_t ip, EgressMode egress)
{
    set_access(ip, egress == EGRESS_PUBLIC ? ACCESS_PUBLIC : ACCESS_GATEWAY);
}

void firewall_close(uint32_t ip)
{
    set_access(ip, ACCESS_CLOSED);
}

void firewall_install(void)
{
    enabled = true;
    needs_install = true;
    rules.subnet = docker.subnet;
    schedule(0);
}

Call *firewall_wait(DoneFn *done, void *data)
{
    if (!enabled || is_behind())
        return waiters_add(&queued, done, data);
    return applying ? waiters_add(&in_flight, done, data) : call_later(NULL, done, data);
}

static bool monitor_start(GError **error)
{
    struct sockaddr_nl address = {.nl_family = AF_NETLINK, .nl_groups = 1U << (NFNLGRP_NFTABLES - 1)};
    autoclose int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_NONBLOCK | SOCK_CLOEXEC, NETLINK_NETFILTER);

    if (fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof address) < 0)
        return FAIL_ERRNO(error, "the firewall needs nftables and the NET_ADMIN capability");
    setsockopt(fd, SOL_SOCKET, SO_RCVBUFFORCE, &(int){REPORT_QUEUE_BYTES}, sizeof(int));
    ev_io_init(&monitor, on_report, fd_steal(&fd), EV_READ);
    ev_io_start(EV_DEFAULT, &monitor);
    return true;
}

static bool dry_run(const Rules *candidate, GError **error)
{
    g_autoptr(GHashTable) nobody = g_hash_table_new(NULL, NULL);
    g_autofree char *commands = rules_install(candidate, nobody);
    struct nft_ctx *nft = context_new();

    nft_ctx_set_dry_run(nft, true);
    bool accepted = run(nft, commands, error);
    nft_ctx_free(nft);
    return accepted;
}

/* Owned tables need Linux 5.12, and some kernels are built without the bridge family. Both only add a second
 * line of defence. */
static bool check_job(void *job, GError **error)
{
    Rules *candidate = job;

    /* Under Podman nothing else keeps sandboxes apart. */
    for (int dropped = 0; dropped < (docker.is_podman ? 2 : 4); dropped++) {
        candidate->owned_copy = !(dropped & 1);
        candidate->bridge_table = !(dropped & 2);
        g_clear_error(error);
        if (dry_run(candidate, error))
            break;
    }
    if (!*error && !candidate->owned_copy)
        log_warn("this kernel has no owned nftables tables: a flush opens the firewall until it is put back");
    if (!*error && !candidate->bridge_table)
        log_warn("this kernel has no nftables for bridges: only br_netfilter keeps sandboxes apart");
    return !*error;
}

static Waiters checkers;

static void on_checked(void *candidate, const GError *error)
{
    if (!error)
        rules = *(Rules *)candidate;
    waiters_finish(&checkers, error);
}

Call *firewall_check(DoneFn *done, void *data)
{
    GError *error = NULL;

    /* A second context could not touch the owned tables, and the kernel has not changed. */
    if (enabled)
        return call_later(NULL, done, data);
    if (!wanted) {
        if (!monitor_start(&error))
            return call_later(error, done, data);
        wanted = g_hash_table_new(NULL, NULL);
        changes = g_hash_table_new(NULL, NULL);
        rules.marker = token_new("");
    }

    Rules *candidate = g_new(Rules, 1);
    *candidate = (Rules){.subnet = docker.subnet,
                         .egress_port = docker.config->egress_port,
                         .resolvers = (const char *const *)docker.resolvers,
                         .private_allow = docker.config->private_allow,
                         .marker = rules.marker};
    work_start(WORK_QUICK, check_job, candidate, g_free, on_checked, candidate);
    return waiters_add(&checkers, done, data);
}
