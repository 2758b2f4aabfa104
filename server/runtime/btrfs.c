#include "runtime/btrfs.h"

#include <linux/btrfs.h>
#include <linux/btrfs_tree.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/vfs.h>

bool btrfs_holds(int folder)
{
    struct statfs filesystem;

    return fstatfs(folder, &filesystem) == 0 && filesystem.f_type == BTRFS_SUPER_MAGIC;
}

bool btrfs_is_subvolume(int folder)
{
    struct stat status;

    return btrfs_holds(folder) && fstat(folder, &status) == 0 && status.st_ino == BTRFS_FIRST_FREE_OBJECTID;
}

bool btrfs_enable_quotas(int folder)
{
    return ioctl(folder, BTRFS_IOC_QUOTA_CTL,
                 &(struct btrfs_ioctl_quota_ctl_args){.cmd = BTRFS_QUOTA_CTL_ENABLE}) == 0;
}

bool btrfs_create(int parent, const char *name, int source)
{
    struct btrfs_ioctl_vol_args_v2 arguments = {.fd = source};

    g_strlcpy(arguments.name, name, sizeof arguments.name);
    return ioctl(parent, source < 0 ? BTRFS_IOC_SUBVOL_CREATE_V2 : BTRFS_IOC_SNAP_CREATE_V2, &arguments) == 0;
}

bool btrfs_set_limit(int subvolume, int64_t bytes)
{
    /* Group 0 is the subvolume's own. */
    struct btrfs_ioctl_qgroup_limit_args arguments = {
        .lim = {.flags = BTRFS_QGROUP_LIMIT_MAX_RFER, .max_rfer = bytes ? (uint64_t)bytes : UINT64_MAX}};

    return ioctl(subvolume, BTRFS_IOC_QGROUP_LIMIT, &arguments) == 0;
}

bool btrfs_delete(int parent, const char *name, int subvolume)
{
    struct btrfs_ioctl_ino_lookup_args lookup = {.objectid = BTRFS_FIRST_FREE_OBJECTID};
    struct btrfs_ioctl_vol_args arguments = {0};

    g_strlcpy(arguments.name, name, sizeof arguments.name);
    if (ioctl(subvolume, BTRFS_IOC_INO_LOOKUP, &lookup) < 0 ||
        ioctl(parent, BTRFS_IOC_SNAP_DESTROY, &arguments) < 0)
        return false;
    /* Older kernels keep the quota group for ever. Newer ones refuse this and drop it by themselves. */
    ioctl(parent, BTRFS_IOC_QGROUP_CREATE,
          &(struct btrfs_ioctl_qgroup_create_args){.qgroupid = lookup.treeid});
    return true;
}

bool btrfs_read_size(int subvolume, int64_t *bytes)
{
    struct btrfs_ioctl_ino_lookup_args lookup = {.objectid = BTRFS_FIRST_FREE_OBJECTID};
    struct btrfs_qgroup_info_item item;

    if (ioctl(subvolume, BTRFS_IOC_INO_LOOKUP, &lookup) < 0)
        return false;

    struct btrfs_ioctl_search_args search = {.key = {.tree_id = BTRFS_QUOTA_TREE_OBJECTID,
                                                     .min_type = BTRFS_QGROUP_INFO_KEY,
                                                     .max_type = BTRFS_QGROUP_INFO_KEY,
                                                     .min_offset = lookup.treeid,
                                                     .max_offset = lookup.treeid,
                                                     .max_transid = UINT64_MAX,
                                                     .nr_items = 1}};
    if (ioctl(subvolume, BTRFS_IOC_TREE_SEARCH, &search) < 0 || search.key.nr_items != 1)
        return false;
    memcpy(&item, search.buf + sizeof(struct btrfs_ioctl_search_header), sizeof item);
    *bytes = (int64_t)GUINT64_FROM_LE(item.rfer);
    return *bytes > 0;
}
