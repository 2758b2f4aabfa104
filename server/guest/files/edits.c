#include "guest/files/edits.h"

#include "guest/config.h"
#include "guest/files/tree.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#define MAX_PATHS 5000

struct EditLog {
    char *file;
    GHashTable *paths;
};

static GMutex lock;
static GList *logs;
static char *app_dir;

EditLog *edit_log_open(const char *file)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    EditLog *log = g_new(EditLog, 1);

    *log = (EditLog){g_strdup(file), g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    logs = g_list_prepend(logs, log);
    str_set(&app_dir, config_app_dir());
    return log;
}

void edit_log_close(EditLog *log)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);

    logs = g_list_remove(logs, log);
    g_hash_table_unref(log->paths);
    g_free(log->file);
    g_free(log);
}

static void append(EditLog *log, const char *path)
{
    if (g_hash_table_size(log->paths) >= MAX_PATHS)
        path = ".";
    if (g_hash_table_contains(log->paths, path) || !tree_make_parents(log->file))
        return;

    autoclose int fd = open(log->file, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644);
    if (fd >= 0 && write(fd, path, strlen(path) + 1) > 0)
        g_hash_table_add(log->paths, g_strdup(path));
}

void edits_note(const char *full)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    char root[PATH_MAX];

    if (!logs || !realpath(app_dir, root) || !g_str_has_prefix(full, root))
        return;

    const char *rest = full + strlen(root);
    if (*rest && *rest != '/')
        return;
    for (GList *link = logs; link; link = link->next)
        append(link->data, *rest ? rest + 1 : ".");
}
