/* The first program of every sandbox. It adds one seccomp filter to the engine's own and becomes the guest.
 * It is linked statically, so nothing from the sandbox's image runs before the filter is in place
 * and the mounts from the host are checked.
 *
 * Any user can make a btrfs subvolume inside a home, and that would have no quota and be missing from
 * snapshots. The filter refuses btrfs's ioctls, except the ones that share data between files. */
#include "lib/wire.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <libgen.h>
#include <limits.h>
#include <linux/btrfs.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/fs.h>
#include <linux/seccomp.h>
#include <pwd.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#if !defined(__x86_64__) && !defined(__aarch64__)
#error "the filter knows the system calls of amd64 and arm64 only"
#endif

/* ioctl for 32-bit x86 and ARM programs, and for x32. To 64-bit ones 54 is setsockopt, which never has such
 * a second argument, so the filter need not ask for the architecture. */
#define IOCTL_32_BIT 54
#define IOCTL_X32 (0x40000000 + 514)

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define SKIP_IF_EQUAL(value, if_equal, otherwise)                                                            \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, if_equal, otherwise)

static int install_filter(void)
{
    struct sock_filter steps[] = {
        LOAD(nr),
        SKIP_IF_EQUAL(SYS_ioctl, 2, 0),
        SKIP_IF_EQUAL(IOCTL_32_BIT, 1, 0),
        SKIP_IF_EQUAL(IOCTL_X32, 0, 7),
        LOAD(args[1]), /* its low half, which is all that the kernel reads */
        SKIP_IF_EQUAL(FICLONE, 5, 0),
        SKIP_IF_EQUAL(FICLONERANGE, 4, 0),
        SKIP_IF_EQUAL(FIDEDUPERANGE, 3, 0),
        BPF_STMT(BPF_ALU | BPF_AND | BPF_K, _IOC_TYPEMASK << _IOC_TYPESHIFT),
        SKIP_IF_EQUAL(BTRFS_IOCTL_MAGIC << _IOC_TYPESHIFT, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {.len = sizeof steps / sizeof *steps, .filter = steps};

    return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program);
}

static char *beside(const char *folder, const char *name)
{
    char *path = NULL;

    if (asprintf(&path, "%s/%s", folder, name) < 0)
        abort();
    return path;
}

/* For the runtime, which puts an overlay on each. */
static int list_top_folders(void)
{
    DIR *top = opendir("/");
    struct stat status;

    if (!top)
        return EXIT_FAILURE;
    for (const struct dirent *entry; (entry = readdir(top));)
        if (!strchr(entry->d_name, '\n') &&
            fstatat(dirfd(top), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISDIR(status.st_mode))
            printf("%o %u %u %s\n", status.st_mode & ALLPERMS, status.st_uid, status.st_gid, entry->d_name);
    closedir(top);
    return EXIT_SUCCESS;
}

/* Programs such as ssh refuse a user with no name. With a full disk the sandbox starts without. */
static void name_user(void)
{
    struct stat status;
    FILE *file =
        stat("/etc/passwd", &status) == 0 && S_ISREG(status.st_mode) ? fopen("/etc/passwd", "a+e") : NULL;
    const struct passwd *user = NULL;

    if (!file)
        return;
    while ((user = fgetpwent(file)) && user->pw_uid != SANDBOX_UID)
        continue;
    if (!user)
        (void)fprintf(file, "sandbox:x:%d:%d::" SANDBOX_HOME ":/bin/sh\n", SANDBOX_UID, SANDBOX_UID);
    (void)fclose(file);
}

/* The root profile: the sandbox's user gets root's capabilities as ambient ones, which its commands inherit.
 * gVisor may have none of those, and there everything runs as root. */
static bool become_capable_user(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};

    name_user();
    setenv(ROOT_PROFILE_VARIABLE, "1", true);
    if (prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_IS_SET, CAP_SETUID, 0, 0) < 0)
        return true;
    if (syscall(SYS_capget, &header, sets) < 0 || prctl(PR_SET_KEEPCAPS, 1) < 0 || setgroups(0, NULL) < 0 ||
        setgid(SANDBOX_UID) < 0 || setuid(SANDBOX_UID) < 0)
        return false;
    sets[0].inheritable = sets[0].permitted;
    if (syscall(SYS_capset, &header, sets) < 0)
        return false;
    for (unsigned capability = 0; capability < 32; capability++)
        if (sets[0].permitted & 1U << capability &&
            prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, capability, 0, 0) < 0)
            return false;
    return true;
}

/* A sandbox whose mounts belong to the host's root has that id too, but no capability. */
static bool has_root_profile(void)
{
    return getuid() == 0 && prctl(PR_CAPBSET_READ, CAP_SETUID) == 1;
}

/* The engine follows symlinks, and a sandbox that can write a folder above the path could have put one there.
 * If that is gone again, a mount above may show the right file, while the wrong one is mounted elsewhere. */
static bool is_mounted(const char *path, const char *inode)
{
    struct statx status;
    char found[64];

    if (statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, STATX_INO, &status) != 0)
        return false;
    (void)snprintf(found, sizeof found, INODE_FORMAT, status.stx_dev_major, status.stx_dev_minor,
                   status.stx_ino);
    return status.stx_attributes & STATX_ATTR_MOUNT_ROOT && strcmp(found, inode) == 0;
}

int main(int argc, char **argv)
{
    char self[PATH_MAX];

    if (argc > 1 && strcmp(argv[1], "--list-folders") == 0)
        return list_top_folders();
    if (argc > 1 && strcmp(argv[1], MOUNTS_OPTION) == 0)
        for (int i = 2; i + 1 < argc; i += 2)
            if (!is_mounted(argv[i], argv[i + 1]))
                return EXIT_WRONG_MOUNT;
    /* The real path, so that an upgrade at this moment cannot mix two versions' files. */
    if (argc > 0 && install_filter() == 0 && (!has_root_profile() || become_capable_user()) &&
        realpath(argv[0], self)) {
        const char *folder = dirname(self);
        char *command[] = {beside(folder, "ld.so"), "--library-path", beside(folder, "lib"),
                           beside(folder, "sandboxd-guest"), NULL};

        execv(command[0], command);
    }
    perror("sandboxd-launch");
    return EXIT_FAILURE;
}
