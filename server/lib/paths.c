#include "lib/paths.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

bool path_within(const char *path, const char *folder)
{
    size_t length = strlen(folder);

    return strncmp(path, folder, length) == 0 && (!path[length] || path[length] == '/');
}

/* With the time of birth, since inode numbers are reused. */
char *file_identity(const char *path)
{
    struct statx status = {0};

    if (statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, STATX_INO | STATX_BTIME, &status) != 0)
        return g_strdup("");
    return g_strdup_printf("%llu@%lld.%u", status.stx_ino, status.stx_btime.tv_sec, status.stx_btime.tv_nsec);
}
