#include "runtime/cgroup.h"

#include "lib/log.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/xattr.h>

#define HOST_TREE "/host/cgroup"
#define FREEZE_TIMEOUT_US (5 * G_USEC_PER_SEC)
#define FREEZE_POLL_US 200
/* On the folder of a version 2 group, so that it outlasts this process and ends with the group. */
#define WEIGHT_ATTRIBUTE "user.sandboxd.weight"

/* Around the container's id, for the cgroupfs and the systemd driver of Docker and of Podman. */
static const struct {
    const char *before, *after;
} LAYOUTS[] = {{"docker/", ""},
               {"system.slice/docker-", ".scope"},
               {"libpod_parent/libpod-", ""},
               {"machine.slice/libpod-", ".scope"}};

typedef struct {
    const char *root;
    char *path; /* below the root or, in version 1, below each controller */
    bool unified;
} Group;

static void group_clear(Group *group)
{
    g_clear_pointer(&group->path, g_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Group, group_clear)

const char *cgroup_root(void)
{
    return g_file_test(HOST_TREE, G_FILE_TEST_IS_DIR) ? HOST_TREE : "/sys/fs/cgroup";
}

/* A file's name begins with its controller's. */
static char *file_path(const Group *group, const char *name)
{
    g_autofree char *controller = g_strndup(name, group->unified ? 0 : strcspn(name, "."));

    return g_build_filename(group->root, controller, group->path, name, NULL);
}

static bool has_file(const Group *group, const char *name)
{
    g_autofree char *path = file_path(group, name);

    return g_file_test(path, G_FILE_TEST_EXISTS);
}

static bool group_find(const char *root, const char *container_id, Group *group, GError **error)
{
    g_autofree char *marker = g_build_filename(root, "cgroup.controllers", NULL);

    *group = (Group){.root = root, .unified = g_file_test(marker, G_FILE_TEST_EXISTS)};
    for (size_t i = 0; container_id && i < G_N_ELEMENTS(LAYOUTS); i++) {
        g_free(group->path);
        group->path = g_strconcat(LAYOUTS[i].before, container_id, LAYOUTS[i].after, NULL);
        if (has_file(group, "memory.stat"))
            return true;
    }
    return FAIL(error, ERROR_NOT_FOUND, "the sandbox has no control group under %s", root);
}

/* The number after `key` at the start of a line; 0 if there is none. */
static int64_t number_after(const char *text, const char *key)
{
    for (const char *line = text; line; line = strchr(line, '\n')) {
        line += *line == '\n';
        if (g_str_has_prefix(line, key))
            return g_ascii_strtoll(line + strlen(key), NULL, 10);
    }
    return 0;
}

/* A file is missing where the kernel does not count that, and when the container has just ended. */
static char *read_text(const Group *group, const char *name)
{
    g_autofree char *path = file_path(group, name);
    char *text = NULL;

    g_file_get_contents(path, &text, NULL, NULL);
    return text;
}

static int64_t read_number(const Group *group, const char *name, const char *key)
{
    g_autofree char *text = read_text(group, name);

    return number_after(text, key);
}

static int64_t read_cpu_usec(const Group *group)
{
    return group->unified ? read_number(group, "cpu.stat", "usage_usec ")
                          : read_number(group, "cpuacct.usage", "") / 1000;
}

bool cgroup_read_usage(const char *root, const char *container_id, InstanceUsage *out, GError **error)
{
    g_auto(Group) group = {0};

    if (!group_find(root, container_id, &group, error))
        return false;

    g_autofree char *stat = read_text(&group, "memory.stat");
    if (group.unified)
        *out = (InstanceUsage){
            .memory_bytes = read_number(&group, "memory.current", "") - number_after(stat, "active_file ") -
                            number_after(stat, "inactive_file ") - number_after(stat, "slab_reclaimable "),
            .swap_bytes = read_number(&group, "memory.swap.current", ""),
            .oom_kills = read_number(&group, "memory.events", "oom_kill "),
        };
    else
        *out = (InstanceUsage){
            .memory_bytes = read_number(&group, "memory.usage_in_bytes", "") -
                            number_after(stat, "total_active_file ") -
                            number_after(stat, "total_inactive_file "),
            .swap_bytes = number_after(stat, "total_swap "),
            .oom_kills = read_number(&group, "memory.oom_control", "oom_kill "),
        };
    out->memory_bytes = MAX(out->memory_bytes, 0);
    out->cpu_usec = read_cpu_usec(&group);
    out->pids = read_number(&group, "pids.current", "");
    return true;
}

bool cgroup_check_memory_limit(const char *root, const char *container_id, int64_t limit_mb, GError **error)
{
    g_auto(Group) group = {0};
    InstanceUsage usage;
    int64_t limit = limit_mb * (int64_t)MIB;

    if (!group_find(root, container_id, &group, NULL) ||
        limit >= read_number(&group, group.unified ? "memory.max" : "memory.limit_in_bytes", "") ||
        !cgroup_read_usage(root, container_id, &usage, NULL))
        return true;

    int64_t held = usage.memory_bytes + usage.swap_bytes;
    return held <= limit || FAIL(error, ERROR_CONFLICT,
                                 "the sandbox holds %" PRId64 " MB of memory, more than a limit of %" PRId64
                                 " MB; end some of its processes, or stop it first",
                                 (held - 1) / (int64_t)MIB + 1, limit_mb);
}

static bool write_text(const Group *group, const char *name, const char *text, GError **error)
{
    g_autofree char *path = file_path(group, name);
    autoclose int fd = open(path, O_WRONLY | O_TRUNC | O_CLOEXEC);

    /* EAGAIN: less could be reclaimed than was asked for, as always when asking for everything. */
    if (fd < 0 || (write(fd, text, strlen(text)) < 0 && errno != EAGAIN))
        return FAIL_ERRNO(error, "write '%s'", path);
    return true;
}

bool cgroup_page_out(const char *root, const char *container_id, GError **error)
{
    g_auto(Group) group = {0};

    if (!group_find(root, container_id, &group, error))
        return false;
    if (!group.unified)
        return write_text(&group, "memory.force_empty", "0", error);
    if (!has_file(&group, "memory.reclaim"))
        return FAIL(error, ERROR_UNSUPPORTED, "paging out under cgroup v2 needs Linux 5.19 or newer");

    /* The sandbox may not swap by itself. Closing that door again leaves what is in swap where it is. Swap
     * does not count against memory.max, so with no bound each round could add as much again. */
    g_autofree char *everything = read_text(&group, "memory.current");
    g_autofree char *limit = read_text(&group, "memory.max");
    if (!write_text(&group, "memory.swap.max", limit ? limit : "0", error))
        return false;
    bool reclaimed = write_text(&group, "memory.reclaim", everything ? everything : "0", error);
    return write_text(&group, "memory.swap.max", "0", reclaimed ? error : NULL) && reclaimed;
}

static bool is_giving_way(const Group *group)
{
    return read_number(group, "cpu.idle", "") == 1;
}

CgroupCpu cgroup_read_cpu(const char *root, const char *container_id)
{
    g_auto(Group) group = {0};

    return group_find(root, container_id, &group, NULL)
               ? (CgroupCpu){read_cpu_usec(&group), is_giving_way(&group)}
               : (CgroupCpu){0};
}

/* Runtimes turn the same shares into different weights: 100 are 4 to older ones, and 17 to newer ones. */
static bool save_weight(const Group *group)
{
    g_autofree char *folder = file_path(group, "");
    g_autofree char *weight = read_text(group, "cpu.weight");

    return weight && setxattr(folder, WEIGHT_ATTRIBUTE, weight, strlen(weight), 0) == 0;
}

static void restore_weight(const Group *group)
{
    g_autofree char *folder = file_path(group, "");
    char weight[16] = {0};

    if (!group->unified)
        write_text(group, "cpu.shares", LOG_INT(CPU_SHARES), NULL);
    else if (getxattr(folder, WEIGHT_ATTRIBUTE, weight, sizeof weight - 1) > 0)
        write_text(group, "cpu.weight", weight, NULL);
}

void cgroup_give_way(const char *root, const char *container_id, bool gives_way)
{
    g_auto(Group) group = {0};

    if (!group_find(root, container_id, &group, NULL) || is_giving_way(&group) == gives_way ||
        (gives_way && group.unified && !save_weight(&group)))
        return;
    /* Leaving the idle class sets the kernel's default weight. */
    if (write_text(&group, "cpu.idle", gives_way ? "1" : "0", NULL) && !gives_way)
        restore_weight(&group);
}

static bool is_frozen(const Group *group)
{
    g_autofree char *state = read_text(group, group->unified ? "cgroup.events" : "freezer.state");

    return state && strstr(state, group->unified ? "frozen 1" : "FROZEN");
}

static bool set_frozen(const Group *group, bool frozen, GError **error)
{
    return group->unified ? write_text(group, "cgroup.freeze", frozen ? "1" : "0", error)
                          : write_text(group, "freezer.state", frozen ? "FROZEN" : "THAWED", error);
}

bool cgroup_is_active(const char *root, const char *container_id)
{
    g_auto(Group) group = {0};

    return group_find(root, container_id, &group, NULL) && !is_frozen(&group);
}

bool cgroup_is_frozen(const char *root, const char *container_id)
{
    g_auto(Group) group = {0};

    return group_find(root, container_id, &group, NULL) && is_frozen(&group);
}

int64_t cgroup_dirty_bytes(const char *root, const char *container_id)
{
    g_auto(Group) group = {0};

    return group_find(root, container_id, &group, NULL)
               ? read_number(&group, "memory.stat", group.unified ? "file_dirty " : "total_dirty ")
               : 0;
}

bool cgroup_freeze(const char *root, const char *container_id, GError **error)
{
    g_auto(Group) group = {0};
    int64_t deadline = g_get_monotonic_time() + (int64_t)FREEZE_TIMEOUT_US;

    if (!group_find(root, container_id, &group, error))
        return false;
    /* Version 1 can miss a process that is forking, so it is asked again. */
    while (set_frozen(&group, true, error)) {
        if (is_frozen(&group))
            return true;
        if (g_get_monotonic_time() > deadline)
            return FAIL(error, ERROR_UNAVAILABLE, "the sandbox's processes did not stand still; try again");
        g_usleep(FREEZE_POLL_US);
    }
    return false;
}

void cgroup_thaw(const char *root, const char *container_id)
{
    g_auto(Group) group = {0};

    if (group_find(root, container_id, &group, NULL))
        set_frozen(&group, false, NULL);
}

bool meminfo_read(const char *path, HostMemory *out, GError **error)
{
    g_autofree char *text = NULL;

    if (!g_file_get_contents(path, &text, NULL, error))
        return false;
    *out = (HostMemory){.total_mb = number_after(text, "MemTotal:") / 1024,
                        .available_mb = number_after(text, "MemAvailable:") / 1024,
                        .swap_free_mb = number_after(text, "SwapFree:") / 1024};
    return out->total_mb > 0 || FAIL(error, ERROR_INTERNAL, "%s does not give the host's memory", path);
}
