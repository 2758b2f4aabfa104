#include "cli/repository.h"

#include "lib/paths.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#define GIT_FILE_PREFIX "gitdir: "

void repository_free(Repository *repository)
{
    g_free(repository->root);
    g_free(repository->git_dir);
    g_free(repository->common_dir);
    g_free(repository);
}

/* The real path that one of git's one-line files names, or NULL. */
static char *read_pointer(const char *folder, const char *name, const char *prefix)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    autoclose int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    char text[PATH_MAX] = {0};

    if (fd < 0 || read(fd, text, sizeof text - 1) <= 0 || !g_str_has_prefix(text, prefix))
        return NULL;
    text[strcspn(text, "\r\n")] = '\0';

    g_autofree char *target = g_canonicalize_filename(text + strlen(prefix), folder);
    return realpath(target, NULL);
}

static bool is_git_dir(const char *folder)
{
    g_autofree char *head = g_build_filename(folder, "HEAD", NULL);

    return access(head, F_OK) == 0;
}

/* A sandbox can write a .git file that names any folder, so that must be a repository, and name the worktree
 * in return. */
static bool read_linked(Repository *repository, const char *dot_git)
{
    repository->git_dir = read_pointer(repository->root, ".git", GIT_FILE_PREFIX);
    if (!repository->git_dir)
        return false;

    g_autofree char *back = read_pointer(repository->git_dir, "gitdir", "");
    g_autofree char *parent = g_path_get_dirname(repository->git_dir);

    repository->common_dir = g_path_get_dirname(parent);
    return str_equal(back, dot_git) && g_str_has_suffix(parent, "/worktrees") &&
           is_git_dir(repository->common_dir);
}

Repository *repository_find(const char *folder)
{
    g_autofree char *at = realpath(folder, NULL);

    for (; at && *at; *strrchr(at, '/') = '\0') {
        g_autofree char *dot_git = g_strconcat(at, "/.git", NULL);
        struct stat status;

        if (lstat(dot_git, &status) != 0)
            continue;

        g_autoptr(Repository) repository = g_new0(Repository, 1);
        repository->root = g_strdup(at);
        if (S_ISDIR(status.st_mode) && is_git_dir(dot_git)) {
            repository->git_dir = g_strdup(dot_git);
            repository->common_dir = g_strdup(dot_git);
            return g_steal_pointer(&repository);
        }
        if (S_ISREG(status.st_mode) && read_linked(repository, dot_git))
            return g_steal_pointer(&repository);
    }
    return NULL;
}

typedef struct {
    const Repository *repository;
    cJSON *mounts;
    cJSON *identity; /* user.name and user.email */
    char *hooks_path;
    GPtrArray *inputs;
    bool default_image;
} Plan;

static void add_mount(Plan *plan, const char *path, bool read_only)
{
    cJSON *mount = NULL;

    cJSON_ArrayForEach (mount, plan->mounts)
        if (str_equal(json_string(mount, "path"), path))
            return;
    mount = cJSON_CreateObject();
    json_add_string(mount, "path", path);
    json_add_bool(mount, "read_only", read_only);
    json_add(plan->mounts, NULL, mount);
    g_ptr_array_add(plan->inputs, g_strdup(path));
}

/* The folders on the way become mount points too, or the sandbox could rename one and put its own in its
 * place. */
static void protect_path(Plan *plan, const char *path)
{
    const Repository *repository = plan->repository;
    const char *base = path_within(path, repository->common_dir) ? repository->common_dir : repository->root;
    g_autofree char *real = realpath(path, NULL);

    g_ptr_array_add(plan->inputs, g_strdup(path));
    if (!real || !path_within(path, base))
        return;
    if (!str_equal(real, path))
        die("'%s' is or lies behind a symlink, which a sandbox could replace; make it a real file or folder",
            path);
    if (str_equal(path, base))
        die("core.hooksPath is '%s', all of which would have to be read-only", path);
    for (const char *slash = path + strlen(base) + 1; (slash = strchr(slash, '/')); slash++) {
        g_autofree char *folder = g_strndup(path, (size_t)(slash - path));

        add_mount(plan, folder, false);
    }
    add_mount(plan, path, true);
}

/* Makes the path if it is missing: a folder for NULL content. It gets the owner of the repository, also under
 * sudo. */
static void make_missing(const char *path, const char *content, const Repository *repository)
{
    struct stat owner;

    if (lstat(path, &owner) == 0)
        return;

    autoclose int fd = content ? open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666) : -1;
    bool made =
        content ? fd >= 0 && write_all(fd, content, strlen(content)) : g_mkdir_with_parents(path, 0777) == 0;
    if (!made && errno == EEXIST)
        return;
    if (!made || stat(repository->common_dir, &owner) != 0 ||
        (geteuid() == 0 && lchown(path, owner.st_uid, owner.st_gid) != 0))
        die_errno("make '%s'", path);
}

static void protect(Plan *plan, const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);

    protect_path(plan, path);
}

/* What does not exist cannot be mounted, and the sandbox could then create it. */
static void make_and_protect(Plan *plan, const char *folder, const char *name, const char *content)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);

    make_missing(path, content, plan->repository);
    protect_path(plan, path);
}

static void protect_git_dirs(Plan *plan)
{
    const Repository *repository = plan->repository;

    make_and_protect(plan, repository->common_dir, "config", "");
    make_and_protect(plan, repository->common_dir, "config.worktree", "");
    make_and_protect(plan, repository->common_dir, "hooks", NULL);
    make_and_protect(plan, repository->common_dir, "worktrees", NULL);
    /* This file tells git where config and hooks are. */
    make_and_protect(plan, repository->common_dir, "commondir", "./\n");
    make_and_protect(plan, repository->common_dir, "modules", NULL);
    if (str_equal(repository->git_dir, repository->common_dir))
        return;
    protect(plan, repository->root, ".git");
    make_and_protect(plan, repository->git_dir, "config.worktree", "");
    protect(plan, repository->git_dir, "commondir");
    protect(plan, repository->git_dir, "gitdir");
    protect(plan, repository->git_dir, "modules");
}

/* Git skips an included file that is missing, and would read the one that a sandbox then made. */
static void protect_include(Plan *plan, const char *path)
{
    const Repository *repository = plan->repository;
    g_autofree char *folder = g_path_get_dirname(path);

    if (path_within(folder, repository->root) || path_within(folder, repository->common_dir)) {
        g_autofree char *real = NULL;

        if (access(folder, F_OK) != 0)
            make_missing(folder, NULL, repository);
        real = realpath(folder, NULL);
        if (!str_equal(real, folder))
            die("'%s' is or lies behind a symlink, which a sandbox could replace; make it a real folder",
                folder);
        make_missing(path, "", repository);
    }
    protect_path(plan, path);
}

static char *expand_path(const char *path, const char *folder)
{
    return g_str_has_prefix(path, "~/") ? g_canonicalize_filename(path + strlen("~/"), g_get_home_dir())
                                        : g_canonicalize_filename(path, folder);
}

static void take_setting(Plan *plan, const char *file, const char *key, const char *value)
{
    if (str_equal(key, "core.hookspath")) {
        g_free(plan->hooks_path);
        plan->hooks_path = expand_path(value, plan->repository->root);
    } else if (str_equal(key, "user.name") || str_equal(key, "user.email")) {
        json_set(plan->identity, key, cJSON_CreateString(value));
    } else if (str_equal(key, "sbx.defaultimage")) {
        g_autofree char *lower = g_ascii_strdown(value, -1);

        plan->default_image = str_index((const char *[]){"true", "yes", "on", "1", NULL}, lower) >= 0;
    } else if (file && g_str_has_prefix(key, "include") && g_str_has_suffix(key, ".path")) {
        g_autofree char *folder = g_path_get_dirname(file);
        g_autofree char *included = expand_path(value, folder);

        protect_include(plan, included);
    }
}

/* Each entry is "file:<path>\0<key>\n<value>\0". Listing runs none of the programs that the settings name. */
static void read_settings(Plan *plan)
{
    const char *argv[] = {"git", "config", "--list", "--show-origin", "--null", NULL};
    g_autoptr(GError) error = NULL;
    autoclose int out = -1;
    g_auto(GStrv) env = g_environ_setenv(g_get_environ(), "GIT_DIR", plan->repository->git_dir, true);

    if (!g_spawn_async_with_pipes(plan->repository->root, (char **)argv, env, G_SPAWN_SEARCH_PATH, NULL, NULL,
                                  NULL, NULL, &out, NULL, &error))
        die("cannot run git: %s", error->message);

    g_autoptr(GString) list = read_all(out, 16 * MIB, "git's configuration");
    if (!list->len)
        die("git cannot read the configuration of '%s'", plan->repository->root);
    for (const char *at = list->str, *end = at + list->len; at < end && at + strlen(at) + 1 < end;) {
        const char *entry = at + strlen(at) + 1;
        g_autofree char *file = g_str_has_prefix(at, "file:")
                                    ? g_canonicalize_filename(at + strlen("file:"), plan->repository->root)
                                    : NULL;
        g_auto(GStrv) pair = g_strsplit(entry, "\n", 2);

        if (pair[0] && pair[1])
            take_setting(plan, file, pair[0], pair[1]);
        if (file && !g_ptr_array_find_with_equal_func(plan->inputs, file, g_str_equal, NULL))
            g_ptr_array_add(plan->inputs, g_steal_pointer(&file));
        at = entry + strlen(entry) + 1;
    }
}

static void protect_hooks_path(Plan *plan)
{
    if (!plan->hooks_path || !(path_within(plan->hooks_path, plan->repository->root) ||
                               path_within(plan->hooks_path, plan->repository->common_dir)))
        return;
    /* Husky's hooks run the scripts one folder up. */
    if (g_str_has_suffix(plan->hooks_path, "/.husky/_"))
        *strrchr(plan->hooks_path, '/') = '\0';
    make_missing(plan->hooks_path, NULL, plan->repository);
    protect_path(plan, plan->hooks_path);
}

/* Maintenance is left to the host, which sees all worktrees. */
static cJSON *git_environment(const Plan *plan)
{
    g_autoptr(cJSON) settings = json_copy(plan->identity);
    cJSON *env = cJSON_CreateObject();
    const cJSON *setting = NULL;
    int count = 0;

    json_add_string(settings, "gc.auto", "0");
    json_add_string(settings, "maintenance.auto", "false");
    cJSON_ArrayForEach (setting, settings) {
        g_autofree char *key = g_strdup_printf("GIT_CONFIG_KEY_%d", count);
        g_autofree char *value = g_strdup_printf("GIT_CONFIG_VALUE_%d", count++);

        json_add_string(env, key, setting->string);
        json_add_string(env, value, setting->valuestring);
    }

    g_autofree char *total = g_strdup_printf("%d", count);
    json_add_string(env, "GIT_CONFIG_COUNT", total);
    return env;
}

cJSON *repository_plan(const Repository *repository, GPtrArray *inputs)
{
    cJSON *result = cJSON_CreateObject();
    g_autoptr(cJSON) identity = cJSON_CreateObject();
    Plan plan = {repository, cJSON_AddArrayToObject(result, "mounts"), identity, NULL, inputs, false};

    add_mount(&plan, repository->root, false);
    add_mount(&plan, repository->common_dir, false);
    protect_git_dirs(&plan);
    g_ptr_array_add(inputs, g_build_filename(g_get_home_dir(), ".gitconfig", NULL));
    read_settings(&plan);
    protect_hooks_path(&plan);
    json_add(result, "env", git_environment(&plan));
    json_add_bool(result, "default_image", plan.default_image);
    g_free(plan.hooks_path);
    return result;
}
