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

/* The root comes first. */
static GArray *read_tree(pid_t root)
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
    }
    return g_steal_pointer(&tree);
}

size_t proc_signal_descendants(pid_t root, int signal)
{
    g_autoptr(GArray) tree = read_tree(root);

    for (guint i = 1; i < tree->len; i++)
        kill(g_array_index(tree, pid_t, i), signal);
    return tree->len - 1;
}

/* For arrays of pids and of inodes. */
static bool contains(const GArray *numbers, uint32_t wanted)
{
    for (guint i = 0; numbers && i < numbers->len; i++)
        if (g_array_index(numbers, uint32_t, i) == wanted)
            return true;
    return false;
}

static bool holds_socket(pid_t pid, const GArray *sockets)
{
    static const char PREFIX[] = "socket:[";
    g_autofree char *folder = g_strdup_printf("/proc/%d/fd", pid);
    g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);

    for (const char *name; dir && (name = g_dir_read_name(dir));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_autofree char *target = g_file_read_link(path, NULL);

        if (target && g_str_has_prefix(target, PREFIX) &&
            contains(sockets, (uint32_t)strtoul(target + strlen(PREFIX), NULL, 10)))
            return true;
    }
    return false;
}

pid_t proc_find_socket_holder(const GArray *sockets, pid_t except)
{
    g_autoptr(GArray) excepted = except ? read_tree(except) : NULL;
    g_autoptr(GDir) dir = g_dir_open("/proc", 0, NULL);

    for (const char *name; dir && (name = g_dir_read_name(dir));) {
        pid_t pid = (pid_t)strtol(name, NULL, 10);

        /* One that was born after the tree was read is known by its parent. */
        if (pid > 0 && !contains(excepted, (uint32_t)pid) &&
            !contains(excepted, (uint32_t)read_parent(pid)) && holds_socket(pid, sockets))
            return pid;
    }
    return 0;
}

/* A file of strings that each end in a NUL, with `separator` in the place of those. */
static char *read_strings(pid_t pid, const char *file, char separator)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, file);
    char *text = NULL;
    size_t length = 0;

    if (!g_file_get_contents(path, &text, &length, NULL))
        return g_strdup("");
    for (size_t i = 0; i < length; i++)
        if (!text[i])
            text[i] = separator;
    return text;
}

bool proc_has_variable(pid_t pid, const char *name)
{
    g_autofree char *variables = read_strings(pid, "environ", '\n');
    g_autofree char *entry = g_strconcat("\n", name, "=", NULL);

    return g_str_has_prefix(variables, entry + 1) || strstr(variables, entry);
}

char *proc_command_line(pid_t pid)
{
    g_autofree char *words = read_strings(pid, "cmdline", ' ');

    return g_strstrip(g_utf8_make_valid(words, (gssize)strnlen(words, 200)));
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
