#include "cli/host_git.h"

#include "cli/api.h"
#include "cli/target.h"
#include "cli/worktree.h"
#include "lib/paths.h"

#include <sys/wait.h>

static const char *const ACTIONS[] = {"add", "list", "remove", "prune", "lock", "unlock", NULL};
static const char *const ADD_SWITCHES[] = {"-d",
                                           "--detach",
                                           "-f",
                                           "--force",
                                           "-q",
                                           "--quiet",
                                           "--track",
                                           "--no-track",
                                           "--checkout",
                                           "--no-checkout",
                                           "--guess-remote",
                                           "--lock",
                                           "--orphan",
                                           "--",
                                           NULL};
static const char *const ADD_OPTIONS[] = {"-b", "-B", "--reason", NULL};

/* The word "worktree", or NULL. */
static char *const *find_subcommand(char *const *argv)
{
    if (!str_equal(argv[0], "git"))
        return NULL;

    char *const *word = str_equal(argv[1], "-C") && argv[2] ? argv + 3 : argv + 1;
    return str_equal(*word, "worktree") ? word : NULL;
}

bool host_git_matches(char *const *argv)
{
    return find_subcommand(argv) != NULL;
}

/* It keeps "..", which may follow a symlink. */
static char *path_from(const char *folder, const char *given)
{
    return g_path_is_absolute(given) ? g_strdup(given) : g_build_filename(folder, given, NULL);
}

/* Where the path leads once the folders that it lacks are made. */
static char *resolve_new_path(const char *path)
{
    char *real = realpath(path, NULL);

    if (real)
        return real;

    g_autofree char *parent = g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *real_parent = resolve_new_path(parent);
    if (str_equal(name, "..") || g_file_test(path, G_FILE_TEST_IS_SYMLINK))
        die("'%s' leads through a folder that does not exist", path);
    return g_canonicalize_filename(name, real_parent);
}

static bool is_below(const char *path, const cJSON *roots, const char *forbidden_part)
{
    const cJSON *root = NULL;

    cJSON_ArrayForEach (root, roots)
        if (root->valuestring && path_within(path, root->valuestring) &&
            !(forbidden_part && strstr(path + strlen(root->valuestring), forbidden_part)))
            return true;
    return false;
}

/* The files come from commits that a sandbox wrote, so they stay out of hidden folders, where programs look
 * for settings. */
static char *check_place(const char *given, const char *folder, const Repository *repository,
                         const cJSON *roots)
{
    if (strlen(given) >= PATH_MAX)
        die("the worktree's path is too long");

    g_autofree char *joined = path_from(folder, given);
    g_autofree char *main_root = g_path_get_dirname(repository->common_dir);
    char *place = resolve_new_path(joined);
    bool in_project = path_within(place, repository->root) ||
                      (g_str_has_suffix(repository->common_dir, "/.git") && path_within(place, main_root));

    if (!is_below(place, roots, NULL))
        die("a worktree at '%s' could have no sandbox: it is not under the server's SANDBOXD_MOUNT_ROOTS",
            place);
    if (in_project ? path_within(place, repository->common_dir) : !is_below(place, roots, "/."))
        die("a worktree cannot be made in a hidden folder such as '%s'", place);
    return place;
}

/* Git gets the place as it was checked. */
static void add_checked_words(GStrvBuilder *command, char *const *words, const char *folder,
                              const Repository *repository, const cJSON *roots)
{
    bool has_place = false;

    for (; *words; words++) {
        g_autofree char *place = NULL;

        if (str_index(ADD_OPTIONS, *words) >= 0 && words[1])
            g_strv_builder_add(command, *words++);
        else if (**words == '-' && str_index(ADD_SWITCHES, *words) < 0)
            die("'git worktree add' runs on the host, where sbx does not allow '%s'", *words);
        else if (**words != '-' && !has_place)
            place = check_place(*words, folder, repository, roots);
        has_place |= place != NULL;
        g_strv_builder_add(command, place ?: *words);
    }
}

/* Git takes a worktree's path, or the end of it. */
static bool is_named(const char *worktree, const char *word, const char *folder)
{
    g_autofree char *ending = g_strconcat("/", word, NULL);
    g_autofree char *path = path_from(folder, word);
    g_autofree char *real = realpath(path, NULL);

    return g_str_has_suffix(worktree, ending) || str_equal(worktree, real);
}

/* Git refuses a worktree that holds another repository, and then runs `git status` there and deletes its
 * files. A sandbox that was still running could add a repository, or a symlink, in between. */
static void stop_named_sandboxes(char *const *words, const char *folder, const Repository *repository)
{
    g_autofree char *owner = worktree_owner();
    g_autoptr(cJSON) all = sandboxes_list(owner);
    const cJSON *sandbox = NULL;

    cJSON_ArrayForEach (sandbox, all) {
        const char *common_dir = json_string(cJSON_GetArrayItem(json_item(sandbox, "mounts"), 1), "path");

        for (char *const *word = words; *word && str_equal(common_dir, repository->common_dir); word++)
            if (is_named(worktree_of(sandbox), *word, folder))
                cJSON_Delete(api_call("POST", NULL, SANDBOXES "/%s/stop", text_of(sandbox, "id")));
    }
}

int host_git_run(const char *folder, char *const *argv)
{
    char *const *words = find_subcommand(argv) + 1;
    g_autofree char *base = realpath(folder, NULL);
    g_autofree char *cwd = g_canonicalize_filename(str_equal(argv[1], "-C") ? argv[2] : ".", base);
    g_autoptr(Repository) repository = worktree_require(cwd);
    g_autoptr(cJSON) allowed = api_get("/v1/mount-roots");
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_autoptr(GError) error = NULL;
    int status = 0;

    if (!is_below(repository->common_dir, json_item(allowed, "roots"), NULL))
        die("'%s' is not under the server's SANDBOXD_MOUNT_ROOTS", repository->common_dir);
    /* A repository inside another's worktree may have been written by that one's sandbox, with filters that
     * run programs. */
    g_autofree char *above = g_canonicalize_filename(
        g_str_has_suffix(repository->common_dir, "/.git") ? "../.." : ".", repository->common_dir);
    g_autoptr(Repository) outer = repository_find(above);
    if (outer && is_below(outer->root, json_item(allowed, "roots"), NULL))
        die("'git worktree' is not run on the host for a repository that lies inside another, '%s'",
            outer->root);
    if (str_index(ACTIONS, *words) < 0)
        die("'git worktree' runs on the host, where sbx allows only add, list, remove, prune, lock and "
            "unlock");
    g_strv_builder_add_many(builder, "git", "--git-dir", repository->git_dir, "--work-tree", repository->root,
                            "-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false", "worktree",
                            *words, NULL);
    if (str_equal(*words, "add"))
        add_checked_words(builder, words + 1, cwd, repository, json_item(allowed, "roots"));
    else
        g_strv_builder_addv(builder, (const char **)words + 1);
    if (str_equal(*words, "remove"))
        stop_named_sandboxes(words + 1, cwd, repository);

    g_auto(GStrv) command = g_strv_builder_end(builder);
    if (!g_spawn_sync(cwd, command, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL, &status, &error))
        die("cannot run git: %s", error->message);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
