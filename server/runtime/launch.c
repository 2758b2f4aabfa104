/* The first program of every sandbox. It adds one seccomp filter to the engine's own and becomes the guest.
 * It is linked statically, so nothing from the sandbox's image runs before the filter is in place.
 *
 * Any user can make a btrfs subvolume inside a home, and that would have no quota and be missing from
 * snapshots. The filter refuses btrfs's ioctls, except the ones that share data between files. */
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <linux/btrfs.h>
#include <linux/filter.h>
#include <linux/fs.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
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

int main(int argc, char **argv)
{
    char self[PATH_MAX];

    /* The real path, so that an upgrade at this moment cannot mix two versions' files. */
    if (argc > 0 && install_filter() == 0 && realpath(argv[0], self)) {
        const char *folder = dirname(self);
        char *command[] = {beside(folder, "ld.so"), "--library-path", beside(folder, "lib"),
                           beside(folder, "sandboxd-guest"), NULL};

        execv(command[0], command);
    }
    perror("sandboxd-launch");
    return EXIT_FAILURE;
}
