#include "core/mounts.h"

#include "core/guest.h"
#include "core/lifecycle.h"
#include "core/reconcile.h"
#include "lib/env.h"
#include "lib/paths.h"
#include "lib/wire.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <stdlib.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#define ROOTS_VARIABLE "SANDBOXD_MOUNT_ROOTS"
#define MAX_MOUNTS 64
#define REPLACED "the host replaced a file that it had mounted"

static GStrv roots;
static ev_io changes;
/* The last parts of all mounted paths: other names change all the time. */
static GHashTable *watched_names;

static bool is_under_a_root(const char *path)
{
    for (char **root = roots; *root; root++)
        if (path_within(path, *root))
            return true;
    return false;
}

cJSON *mounts_roots(void)
{
    return cJSON_CreateStringArray((const char *const *)roots, (int)g_strv_length(roots));
}

static bool check_path(const char *path, GError **error)
{
    g_autofree char *real = NULL;
    struct stat status;

    if (!is_under_a_root(path))
        return FAIL(error, ERROR_FORBIDDEN,
                    "'%s' is not under " ROOTS_VARIABLE
                    "; the operator sets that in .env and runs ./install.sh",
                    path);
    real = realpath(path, NULL);
    if (!real || stat(real, &status) != 0)
        return FAIL(error, ERROR_INVALID, "'%s' does not exist on the server's host", path);
    if (!str_equal(real, path))
        return FAIL(error, ERROR_INVALID, "'%s' must be a real path, with no symlink, '.' or '..'", path);
    if (!S_ISDIR(status.st_mode) && !S_ISREG(status.st_mode))
        return FAIL(error, ERROR_INVALID, "'%s' is neither a folder nor a file", path);
    if (path_within(path, config.data_dir) || path_within(config.data_dir, path))
        return FAIL(error, ERROR_FORBIDDEN, "'%s' overlaps the data directory", path);
    return !path_within(SANDBOX_HOME, path) ||
           FAIL(error, ERROR_INVALID, "'%s' would hide the sandbox's home", path);
}

static bool read_mount(const cJSON *given, cJSON *mounts, GError **error)
{
    const cJSON *earlier = NULL;
    const char *path = NULL;
    bool read_only = false;

    if (!cJSON_IsObject(given))
        return FAIL(error, ERROR_INVALID, "each is an object with a 'path'");
    if (!json_check_keys(given, (const char *[]){"path", "read_only", NULL}, error) ||
        !json_require_string(given, "path", PATH_MAX, &path, error) ||
        !json_read_bool(given, "read_only", &read_only, error) || !check_path(path, error))
        return false;
    cJSON_ArrayForEach (earlier, mounts)
        if (str_equal(json_string(earlier, "path"), path))
            return FAIL(error, ERROR_INVALID, "'%s' appears twice", path);

    cJSON *mount = cJSON_CreateObject();
    json_add_string(mount, "path", path);
    json_add_bool(mount, "read_only", read_only);
    json_add(mounts, NULL, mount);
    return true;
}

bool mounts_read(SandboxRecord *record, const cJSON *fields, bool by_operator, GError **error)
{
    const cJSON *given = NULL;
    const cJSON *mount = NULL;

    if (!json_read_array(fields, "mounts", MAX_MOUNTS, &given, error))
        return false;
    if (!given || !given->child)
        return true;
    if (!by_operator)
        return FAIL(error, ERROR_FORBIDDEN, "only the operator can mount paths of the host");
    if (!engine_require(runtime->has_host_mounts, "host mounts", error))
        return false;
    if (record->app_id)
        return FAIL(error, ERROR_INVALID, "an app's sandbox cannot have 'mounts'");
    record->mounts = cJSON_CreateArray();
    cJSON_ArrayForEach (mount, given) {
        if (!read_mount(mount, record->mounts, error)) {
            g_prefix_error(error, "mounts: ");
            return false;
        }
    }
    return true;
}

/* Its folder, since a mounted file outlives its name. The kernel keeps one watch for each folder. */
static bool watch(const char *path, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);

    g_hash_table_add(watched_names, g_path_get_basename(path));
    return inotify_add_watch(changes.fd, folder, IN_DELETE | IN_MOVE) >= 0 ||
           FAIL_ERRNO(error, "watch '%s'", folder);
}

/* In one step, since any part of the path may have become a symlink since it was checked. */
static bool identify(const char *path, struct statx *status, GError **error)
{
    struct open_how how = {.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_NO_SYMLINKS};
    autoclose int fd = (int)syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof how);

    return (fd >= 0 && statx(fd, "", AT_EMPTY_PATH, STATX_BASIC_STATS, status) == 0) ||
           FAIL_ERRNO(error, "open '%s' without following symlinks", path);
}

bool mounts_prepare(SandboxRecord *record, InstanceSpec *spec, GError **error)
{
    cJSON *mount = NULL;

    if (!record->mounts)
        return true;
    if (!engine_require(runtime->has_host_mounts, "host mounts", error))
        return false;
    cJSON_ArrayForEach (mount, record->mounts) {
        const char *path = json_string(mount, "path");
        struct statx status = {0};

        if (!check_path(path, error) || !watch(path, error) || !identify(path, &status, error))
            return false;

        g_autofree char *file = file_identity(path);
        g_autofree char *inode =
            g_strdup_printf(INODE_FORMAT, status.stx_dev_major, status.stx_dev_minor, status.stx_ino);
        json_set(mount, "file", cJSON_CreateString(file));
        json_set(mount, "inode", cJSON_CreateString(inode));
        if (mount == record->mounts->child)
            spec->mount_user = (HostUser){status.stx_uid, status.stx_gid};
    }
    spec->mounts = record->mounts;
    return true;
}

static void on_described(void *data, const cJSON *description, const GError *error)
{
    g_autoptr(GError) failure =
        json_int(json_item(description, "State"), "ExitCode") == EXIT_WRONG_MOUNT
            ? error_new(
                  ERROR_CONFLICT,
                  "a mounted path was replaced while the sandbox started, so nothing ran in it; try again")
            : error_new(ERROR_SANDBOX_UNAVAILABLE, "the sandbox did not answer after its start");

    transition_next(data, failure);
}

static void on_configured(void *data, const GError *error)
{
    Transition *transition = data;

    if (error_is(error, ERROR_SANDBOX_UNAVAILABLE))
        transition->pending = runtime->describe(transition->sandbox->record.id, on_described, transition);
    else
        transition_next(transition, error);
}

Call *step_confirm_mounts(Transition *transition, GError **error)
{
    Sandbox *sandbox = transition->sandbox;

    return sandbox->record.mounts && sandbox->record.state != SANDBOX_PAUSED
               ? guest_configure(sandbox, on_configured, transition)
               : NULL;
}

cJSON *mounts_to_json(const SandboxRecord *record)
{
    cJSON *mounts = json_copy(record->mounts);
    cJSON *mount = NULL;

    cJSON_ArrayForEach (mount, mounts) {
        json_set(mount, "file", NULL);
        json_set(mount, "inode", NULL);
    }
    return mounts;
}

static bool is_stale(const Sandbox *sandbox)
{
    const cJSON *mount = NULL;

    if (sandbox->record.state != SANDBOX_RUNNING && sandbox->record.state != SANDBOX_PAUSED)
        return false;
    cJSON_ArrayForEach (mount, sandbox->record.mounts) {
        g_autofree char *file = file_identity(json_string(mount, "path"));

        if (!str_equal(file, json_string(mount, "file")) || !is_under_a_root(json_string(mount, "path")))
            return true;
    }
    return false;
}

static void on_killed(void *data, const GError *error)
{
    Transition *transition = data;

    transition->pending = NULL;
    if (!error)
        sandbox_enter(transition->sandbox, SANDBOX_STOPPED, REPLACED);
    transition_next(transition, error);
}

/* A stop would give its processes seconds in which to write. */
Call *step_end_stale_mounts(Transition *transition, GError **error)
{
    const Sandbox *sandbox = transition->sandbox;

    return is_stale(sandbox) ? runtime->remove(sandbox->record.id, on_killed, transition) : NULL;
}

static const Plan END_STALE = {
    .steps = (StepFn *const[]){step_require_existing, step_require_engine, step_end_stale_mounts, NULL}};

static void end_stale_sandboxes(void *data, const GError *unused)
{
    g_autoptr(GPtrArray) all = sandbox_all();

    for (size_t i = 0; i < all->len; i++) {
        Sandbox *sandbox = all->pdata[i];
        const Transition *first = g_queue_peek_head(&sandbox->transitions);

        if (is_stale(sandbox) && !(first && first->plan == &END_STALE))
            transition_start(sandbox, &END_STALE, NULL, NULL, NULL);
    }
}

static void on_changes(struct ev_loop *loop, ev_io *watcher, int events)
{
    _Alignas(struct inotify_event) char bytes[16 * KIB];
    ssize_t length = read(watcher->fd, bytes, sizeof bytes);
    bool relevant = false;

    for (ssize_t at = 0; at < length;) {
        const struct inotify_event *event = (const struct inotify_event *)(bytes + at);

        relevant |= !event->len || g_hash_table_contains(watched_names, event->name);
        at += (ssize_t)(sizeof *event + event->len);
    }
    if (relevant)
        end_stale_sandboxes(NULL, NULL);
}

/* A file may have been replaced during the start, or while the control plane was down. */
static void on_sandbox(Sandbox *sandbox, SandboxChange change, const char *reason)
{
    const cJSON *mount = NULL;

    if (change != SANDBOX_WOKE || !sandbox->record.mounts)
        return;
    cJSON_ArrayForEach (mount, sandbox->record.mounts)
        watch(json_string(mount, "path"), NULL);
    call_later(NULL, end_stale_sandboxes, NULL);
}

static bool mounts_check(GError **error)
{
    roots = env_list(ROOTS_VARIABLE, "");
    for (char **root = roots; *root; root++) {
        g_autofree char *given = *root;

        *root = g_canonicalize_filename(given, "/");
        if (!g_path_is_absolute(given) || str_equal(*root, "/"))
            return FAIL(error, ERROR_INVALID,
                        ROOTS_VARIABLE " holds '%s'; it takes folders such as /home/kim/src", given);
    }
    return true;
}

static bool mounts_start(GError **error)
{
    watched_names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    sandbox_observe(on_sandbox);
    ev_io_init(&changes, on_changes, -1, EV_READ);
    if (!*roots)
        return true;

    int fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    if (fd < 0)
        return FAIL_ERRNO(error, "watch " ROOTS_VARIABLE);
    ev_io_set(&changes, fd, EV_READ);
    ev_io_start(EV_DEFAULT, &changes);
    return true;
}

const Module MOUNTS_MODULE = {mounts_check, mounts_start};
