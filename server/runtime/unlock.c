#include "runtime/unlock.h"

#include <errno.h>
#include <fcntl.h>

/* fchmod refuses O_PATH, and a name could by now be a link's. */
static bool set_mode(int fd, mode_t mode)
{
    char path[32];

    g_snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    return chmod(path, mode & ALLPERMS) == 0;
}

Unlocked unlock(int fd, mode_t needed)
{
    int number = errno;
    struct stat status = {0};
    bool widened = geteuid() != 0 && fstat(fd, &status) == 0 && !S_ISLNK(status.st_mode) &&
                   (status.st_mode & needed) != needed && set_mode(fd, status.st_mode | needed);

    errno = number;
    return (Unlocked){widened ? fd : -1, status.st_mode};
}

void relock(Unlocked *unlocked)
{
    int number = errno;

    if (unlocked->fd >= 0)
        set_mode(unlocked->fd, unlocked->mode);
    unlocked->fd = -1;
    errno = number;
}

int unlock_open(int folder, const char *name, int flags)
{
    int fd = openat(folder, name, flags | O_RDONLY | O_NOFOLLOW | O_CLOEXEC);

    if (fd >= 0 || errno != EACCES)
        return fd;

    g_auto(Unlocked) searchable = unlock(folder, S_IXUSR);
    autoclose int entry = openat(folder, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    g_auto(Unlocked) readable = unlock(entry, S_IRUSR);
    return openat(folder, name, flags | O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
}
