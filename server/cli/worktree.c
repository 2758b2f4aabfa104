#include "cli/worktree.h"

#include "cli/attach.h"
#include "cli/target.h"
#include "lib/paths.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#define LABEL_DIGITS 16

static const char *const DEVCONTAINERS[] = {".devcontainer/devcontainer.json", ".devcontainer.json", NULL};
/* What describes the terminal and the occasion. Nothing else leaves the host unasked: it may be a secret. */
static const char *const PASSED_VARIABLES[] = {"TERM", "COLORTERM", "NO_COLOR",  "FORCE_COLOR", "TZ",
                                               "CI",   "PAGER",     "GIT_PAGER", NULL};

static char *short_hash(const char *text)
{
    char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);

    hash[LABEL_DIGITS] = '\0';
    return hash;
}

char *worktree_owner(void)
{
    g_autofree char *machine = NULL;

    g_file_get_contents("/etc/machine-id", &machine, NULL, NULL);

    g_autofree char *hash = short_hash(str_empty(machine) ? g_get_host_name() : machine);
    return g_strdup_printf("sbx-%s-%u", hash, getuid());
}

const char *worktree_of(const cJSON *sandbox)
{
    return json_string(cJSON_GetArrayItem(json_item(sandbox, "mounts"), 0), "path");
}

Repository *worktree_require(const char *folder)
{
    Repository *repository = repository_find(folder);

    if (!repository) {
        g_autofree char *path = g_canonicalize_filename(folder, NULL);

        die("'%s' is not in a git worktree, so it has no sandbox", path);
    }
    return repository;
}

static char *memo_path(const Repository *repository)
{
    g_autofree char *subject = g_strjoin("\n", api_url(), repository->root, repository->git_dir, NULL);
    g_autofree char *name = short_hash(subject);

    return g_build_filename(g_get_user_state_dir(), "sbx", name, NULL);
}

static char *stamp_of(const char *path)
{
    g_autofree char *identity = file_identity(path);
    struct stat status;

    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return g_steal_pointer(&identity);
    return g_strdup_printf("%s %ld.%ld", identity, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

/* {id, env, stamps}, or NULL if there is none or something that it depends on has changed. */
static cJSON *recall(const char *path)
{
    g_autofree char *text = NULL;
    size_t length = 0;
    g_autoptr(cJSON) memo =
        g_file_get_contents(path, &text, &length, NULL) ? json_parse(text, length, NULL) : NULL;
    const cJSON *stamp = NULL;

    cJSON_ArrayForEach (stamp, json_item(memo, "stamps")) {
        g_autofree char *now = stamp_of(stamp->string);

        if (!str_equal(now, stamp->valuestring))
            return NULL;
    }
    return json_string(memo, "id") ? g_steal_pointer(&memo) : NULL;
}

static bool project_has(const Repository *repository, const char *name, GPtrArray *inputs)
{
    char *path = g_build_filename(repository->root, name, NULL);

    g_ptr_array_add(inputs, path);
    return g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

/* The body for PUT /environment, or NULL for the default image. */
static cJSON *choose_environment(const Repository *repository, GPtrArray *inputs)
{
    g_autoptr(cJSON) environment = cJSON_CreateObject();

    json_add_string(environment, "folder", repository->root);

    bool has_dockerfile = project_has(repository, "Dockerfile", inputs);
    for (const char *const *name = DEVCONTAINERS; *name; name++) {
        if (project_has(repository, *name, inputs)) {
            json_add_string(environment, "devcontainer", *name);
            return g_steal_pointer(&environment);
        }
    }
    json_add_string(environment, "dockerfile", "Dockerfile");
    return has_dockerfile ? g_steal_pointer(&environment) : NULL;
}

static void show_log(void *data, const char *bytes, size_t length)
{
    ui_print(stderr, DIM, "%.*s", (int)length, bytes);
}

static void add_stamp(cJSON *stamps, const char *path)
{
    g_autofree char *stamp = json_item(stamps, path) ? NULL : stamp_of(path);

    json_add_string(stamps, path, stamp);
}

/* The server tells which Dockerfile a devcontainer.json names, and that joins the stamps. */
static void apply_environment(const char *id, const cJSON *environment, cJSON *stamps)
{
    static const char WAY_OUT[] = "'git config sbx.defaultImage true' uses the default image instead";
    g_autofree char *path = g_strdup_printf(SANDBOXES "/%s/environment", id);
    g_autofree char *log_path = g_strconcat(path, "/log", NULL);
    const char *file = json_string(environment, "devcontainer") ?: json_string(environment, "dockerfile");
    g_autoptr(GError) error = NULL;

    g_autoptr(cJSON) accepted =
        api_try(&(ApiRequest){.method = "PUT", .path = path, .json = environment}, &error);
    if (error)
        die("%s: %s; %s", file, error->message, WAY_OUT);

    g_autofree char *dockerfile =
        g_canonicalize_filename(json_string(accepted, "dockerfile") ?: file, text_of(environment, "folder"));
    add_stamp(stamps, dockerfile);
    note("sbx: preparing the sandbox from %s", file);
    cJSON_Delete(api_try(&(ApiRequest){.method = "GET", .path = log_path, .on_body = show_log}, &error));
    die_on(error);

    g_autoptr(cJSON) outcome = api_get("%s", path);
    const char *cause = text_of(outcome, "error"); /* its later lines repeat the log */
    if (!str_equal(json_string(outcome, "status"), "ready"))
        die("%s: %.*s; %s", file, (int)strcspn(cause, "\n"), cause, WAY_OUT);
}

static cJSON *sandboxes_of(const Repository *repository)
{
    g_autofree char *owner = worktree_owner();
    cJSON *all = sandboxes_list(owner);

    for (cJSON *sandbox = all->child, *next; sandbox; sandbox = next) {
        next = sandbox->next;
        if (!str_equal(worktree_of(sandbox), repository->root))
            cJSON_Delete(cJSON_DetachItemViaPointer(all, sandbox));
    }
    return all;
}

/* A sandbox's mounts are fixed, so when they change another takes its place. */
static char *find_or_create(const Repository *repository, const cJSON *mounts, bool has_own_image)
{
    g_autofree char *owner = worktree_owner();
    g_autofree char *text = json_print(mounts);
    g_autofree char *hash = short_hash(text);
    g_autofree char *label = g_strconcat(has_own_image ? "worktree-image-" : "worktree-", hash, NULL);
    g_autoptr(cJSON) earlier = sandboxes_of(repository);
    g_autoptr(cJSON) fields = cJSON_CreateObject();
    cJSON *project = cJSON_AddObjectToObject(fields, "project");
    const cJSON *other = NULL;

    ui_progress("Preparing the sandbox of %s", repository->root);
    json_add_string(project, "id", label);
    json_add_string(project, "user_id", owner);
    json_add_string(fields, "template", "blank");
    json_add_string(fields, "visibility", "private"); /* a dev server serves the user's own disk */
    json_add(fields, "mounts", json_copy(mounts));

    g_autoptr(cJSON) sandbox = api_call("POST", fields, SANDBOXES);
    if (!worktree_of(sandbox))
        die("the server did not mount the worktree; it may be older than sbx");
    cJSON_ArrayForEach (other, earlier)
        if (!str_equal(text_of(other, "id"), text_of(sandbox, "id")))
            cJSON_Delete(api_call("DELETE", NULL, SANDBOXES "/%s", text_of(other, "id")));
    return g_strdup(text_of(sandbox, "id"));
}

static cJSON *prepare(const Repository *repository)
{
    g_autoptr(GPtrArray) inputs = g_ptr_array_new_with_free_func(g_free);
    cJSON *memo = repository_plan(repository, inputs);
    g_autoptr(cJSON) environment =
        json_bool(memo, "default_image") ? NULL : choose_environment(repository, inputs);
    cJSON *stamps = cJSON_AddObjectToObject(memo, "stamps");

    for (size_t i = 0; i < inputs->len; i++)
        add_stamp(stamps, inputs->pdata[i]);

    g_autofree char *id = find_or_create(repository, json_item(memo, "mounts"), environment != NULL);
    if (environment)
        apply_environment(id, environment, stamps);
    json_add_string(memo, "id", id);
    json_set(memo, "mounts", NULL);
    return memo;
}

/* `gone` is the id of a sandbox that was remembered and no longer exists, or NULL. */
static cJSON *resolve(const Repository *repository, const char *gone)
{
    g_autofree char *path = memo_path(repository);
    g_autoptr(cJSON) memo = gone ? NULL : recall(path);

    if (memo)
        return g_steal_pointer(&memo);

    /* Commands that start together wait for one image. Without a place for the memo, sbx is only slower. */
    g_autofree char *folder = g_path_get_dirname(path);
    g_mkdir_with_parents(folder, 0700);

    autoclose int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    flock(fd, LOCK_EX);
    memo = recall(path);
    if (memo && !str_equal(json_string(memo, "id"), gone))
        return g_steal_pointer(&memo);

    cJSON *fresh = prepare(repository);
    g_autofree char *text = json_print(fresh);
    if (ftruncate(fd, 0) == 0)
        write_all(fd, text, strlen(text));
    return fresh;
}

char *worktree_existing_sandbox(const Repository *repository)
{
    g_autoptr(cJSON) found = sandboxes_of(repository);

    return g_strdup(json_string(found->child, "id"));
}

char *worktree_sandbox(const Repository *repository)
{
    g_autoptr(cJSON) memo = resolve(repository, NULL);
    g_autofree char *path = g_strconcat(SANDBOXES "/", json_string(memo, "id"), NULL);
    g_autoptr(cJSON) sandbox = api_try(&(ApiRequest){.method = "GET", .path = path}, NULL);
    g_autoptr(cJSON) fresh = sandbox ? NULL : resolve(repository, json_string(memo, "id"));

    return g_strdup(json_string(fresh ?: memo, "id"));
}

static int run_in(const cJSON *memo, const char *folder, const cJSON *cmd, const cJSON *extra_env,
                  bool with_stdin, GError **error)
{
    g_autoptr(cJSON) fields = cJSON_CreateObject();
    g_autofree char *cwd = realpath(folder, NULL);
    cJSON *env = json_copy(json_item(memo, "env"));
    const cJSON *variable = NULL;

    for (const char *const *name = PASSED_VARIABLES; *name; name++)
        json_add_string(env, *name, getenv(*name));
    json_add_string(env, "PWD", cwd);
    cJSON_ArrayForEach (variable, extra_env)
        json_set(env, variable->string, json_copy(variable));
    json_add(fields, "cmd", json_copy(cmd));
    json_add_string(fields, "cwd", cwd);
    json_add(fields, "env", env);
    return attach_run(json_string(memo, "id"), fields, with_stdin, error);
}

int worktree_run(const char *folder, const cJSON *cmd, const cJSON *env, bool with_stdin)
{
    g_autoptr(Repository) repository = worktree_require(folder);
    g_autoptr(cJSON) memo = resolve(repository, NULL);
    g_autoptr(GError) error = NULL;
    int code = run_in(memo, folder, cmd, env, with_stdin, &error);

    if (error_is(error, ERROR_NOT_FOUND)) {
        g_autoptr(cJSON) fresh = resolve(repository, json_string(memo, "id"));

        g_clear_error(&error);
        code = run_in(fresh, folder, cmd, env, with_stdin, &error);
    }
    die_on(error);
    return code;
}
