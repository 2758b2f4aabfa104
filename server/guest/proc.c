#include "guest/proc.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

static bool read_text(int fd, char *buffer, size_t size)
{
    ssize_t length = fd < 0 ? -1 : pread(fd, buffer, size - 1, 0);

    if (length > 0)
        buffer[length] = '\0';
    return length > 0;
}

/* 0 if the process is gone. */
static pid_t read_parent(pid_t pid)
{
    char text[256];

    g_snprintf(text, sizeof text, "/proc/%d/stat", pid);
    autoclose int fd = open(text, O_RDONLY | O_CLOEXEC);

    /* "pid (name) state parent ...", where the name may hold anything. */
    const char *name_end = read_text(fd, text, sizeof text) ? strrchr(text, ')') : NULL;
    return name_end ? (pid_t)strtol(name_end + strlen(") S"), NULL, 10) : 0;
}

static GHashTable *read_children_by_parent(void)
{
    GHashTable *children = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    g_autoptr(GDir) dir = g_dir_open("/proc", 0, NULL);

    for (const char *name; dir && (name = g_dir_read_name(dir));) {
        pid_t pid = (pid_t)strtol(name, NULL, 10);
        pid_t parent = pid > 0 ? read_parent(pid) : 0;

        if (!parent)
            continue;

        GArray *siblings = g_hash_table_lookup(children, GINT_TO_POINTER(parent));
        if (!siblings) {
            siblings = g_array_new(false, false, sizeof pid);
            g_hash_table_insert(children, GINT_TO_POINTER(parent), siblings);
        }
        g_array_append_val(siblings, pid);
    }
    return children;
}

size_t proc_signal_descendants(pid_t root, int signal)
{
    g_autoptr(GHashTable) children = read_children_by_parent();
    g_autoptr(GArray) tree = g_array_new(false, false, sizeof root);

    g_array_append_val(tree, root);
    for (guint i = 0; i < tree->len; i++) {
        pid_t pid = g_array_index(tree, pid_t, i);
        const GArray *next = g_hash_table_lookup(children, GINT_TO_POINTER(pid));

        if (next)
            g_array_append_vals(tree, next->data, next->len);
        g_hash_table_remove(children, GINT_TO_POINTER(pid));
        if (pid != root)
            kill(pid, signal);
    }
    return tree->len - 1;
}

int64_t proc_oom_kills(void)
{
    static const char *const PATHS[] = {"/sys/fs/cgroup/memory.events",
                                        "/sys/fs/cgroup/memory/memory.oom_control"};
    static const char FIELD[] = "\noom_kill ";
    static int fd = -1;
    char text[256];

    for (size_t i = 0; fd < 0 && i < G_N_ELEMENTS(PATHS); i++)
        fd = open(PATHS[i], O_RDONLY | O_CLOEXEC);

    const char *field = read_text(fd, text, sizeof text) ? strstr(text, FIELD) : NULL;
    return field ? strtoll(field + strlen(FIELD), NULL, 10) : 0;
}
