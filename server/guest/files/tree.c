#include "guest/files/tree.h"

#include <errno.h>
#include <fts.h>
#include <stdio.h>
#include <sys/stat.h>

bool tree_make_parents(const char *full)
{
    g_autofree char *parent = g_path_get_dirname(full);

    return g_mkdir_with_parents(parent, 0755) == 0;
}

bool tree_remove(const char *full)
{
    FTS *tree = fts_open((char *[]){(char *)full, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    int failure = 0;

    if (!tree)
        return false;
    for (const FTSENT *entry; (entry = fts_read(tree));) {
        if (entry->fts_info != FTS_D) {
            if (remove(entry->fts_accpath) < 0 && errno != ENOENT && !failure)
                failure = errno;
        } else if ((entry->fts_statp->st_mode & S_IRWXU) != S_IRWXU) {
            chmod(entry->fts_accpath, entry->fts_statp->st_mode | S_IRWXU);
        }
    }
    fts_close(tree);
    errno = failure;
    return !failure;
}
