#include "core/repositories.h"

#include "core/apps.h"
#include "core/git_credentials.h"
#include "core/git_remote.h"
#include "lib/git_names.h"
#include "lib/host_pattern.h"

#define MAX_REPOSITORIES 20
#define MAX_URL_BYTES 2048
#define DEFAULT_DEPTH 50
#define MAX_REMEMBERED_BRANCHES 100
#define MAX_COMMITS_PER_BRANCH 10

static char *read_url(const cJSON *fields, GError **error)
{
    const char *given = NULL;

    if (!json_require_string(fields, "repo_url", MAX_URL_BYTES, &given, error))
        return NULL;

    g_autofree char *text = g_strstrip(g_strdup(given));
    while (g_str_has_suffix(text, "/"))
        text[strlen(text) - 1] = '\0';

    g_autoptr(GUri) url = g_uri_parse(text, G_URI_FLAGS_ENCODED, NULL);
    g_autofree char *host = url && g_uri_get_host(url) ? host_normalize(g_uri_get_host(url)) : NULL;
    if (host && g_uri_get_userinfo(url))
        return FAIL_NULL(error, ERROR_INVALID,
                         "'repo_url' may hold no user or token; store a credential and give its id");
    if (!host || !g_regex_match_simple("^https://[^/?#]+/[^?#]+\\z", text, G_REGEX_CASELESS, 0) ||
        g_regex_match_simple("[^!-~]", text, 0, 0))
        return FAIL_NULL(error, ERROR_INVALID,
                         "'repo_url' must be an https URL, such as https://github.com/owner/name.git");
    return g_steal_pointer(&text);
}

static cJSON *read_one(const char *tenant, const cJSON *fields, bool alone, GError **error)
{
    g_autofree char *url = read_url(fields, error);
    const char *branch = "main";
    const char *commit = "";
    const char *credential = "";
    const char *path = "";
    int64_t depth = DEFAULT_DEPTH;

    if (!url || !git_read_branch(fields, "branch", &branch, error) ||
        !json_read_string(fields, "commit", GIT_MAX_NAME_BYTES, &commit, error) ||
        !json_read_string(fields, "credential_id", GIT_MAX_NAME_BYTES, &credential, error) ||
        !json_read_string(fields, "path", GIT_MAX_NAME_BYTES, &path, error) ||
        !json_read_int(fields, "depth", 0, INT32_MAX, &depth, error))
        return NULL;

    g_autofree char *name = g_path_get_basename(url);
    g_autofree char *sha = g_ascii_strdown(commit, -1);
    g_autofree char *header = NULL;
    if (g_str_has_suffix(name, ".git"))
        *strrchr(name, '.') = '\0';
    if (!*path)
        path = alone ? "." : name;
    if (*sha && !git_is_commit(sha))
        return FAIL_NULL(error, ERROR_INVALID, "'commit' must be a full commit id of 40 hexadecimal digits");
    if (!git_check_folder(path, error) ||
        (*credential && !(header = git_credential_header(tenant, credential, url, error))))
        return NULL;

    cJSON *repository = cJSON_CreateObject();
    json_add_string(repository, "repo_url", url);
    json_add_string(repository, "branch", branch);
    json_add_string(repository, "path", path);
    json_add_int(repository, "depth", depth);
    json_add_string(repository, "commit", *sha ? sha : NULL);
    json_add_string(repository, "credential_id", *credential ? credential : NULL);
    return repository;
}

static bool add_one(const char *tenant, const cJSON *fields, bool alone, cJSON *list, GError **error)
{
    g_autoptr(cJSON) repository = read_one(tenant, fields, alone, error);
    const char *path = json_string(repository, "path");

    if (repository && repositories_find(list, path))
        return FAIL(error, ERROR_INVALID, "two repositories have the 'path' %s", path);
    return repository &&
           cJSON_InsertItemInArray(list, str_equal(path, ".") ? 0 : MAX_REPOSITORIES, json_copy(repository));
}

bool repositories_read(const char *tenant, const cJSON *fields, cJSON **list, GError **error)
{
    const cJSON *given = json_item(fields, "git");
    g_autoptr(cJSON) read = cJSON_CreateArray();
    bool ok = true;

    if (!given || cJSON_IsNull(given))
        return true;
    if (!cJSON_IsArray(given))
        ok = add_one(tenant, given, true, read, error);
    else if (cJSON_GetArraySize(given) > MAX_REPOSITORIES)
        ok = FAIL(error, ERROR_INVALID, "at most %d repositories can be given", MAX_REPOSITORIES);
    else
        for (const cJSON *item = given->child; item && ok; item = item->next)
            ok = add_one(tenant, item, !given->child->next, read, error);
    if (!ok) {
        g_prefix_error(error, "git: ");
        return false;
    }
    cJSON_Delete(*list);
    *list = read->child ? g_steal_pointer(&read) : NULL;
    return true;
}

void repositories_describe(const cJSON *list, cJSON *into)
{
    const cJSON *repository = NULL;

    if (!repositories_find(list, NULL))
        return;

    cJSON *all = cJSON_AddArrayToObject(into, "repositories");
    cJSON_ArrayForEach (repository, list) {
        cJSON *json = json_copy(repository);

        json_set(json, "pushed", NULL);
        json_set(json, "attached", NULL);
        json_set(json, "last_import_at", NULL);
        json_add_time(json, "last_import_at", json_int(repository, "last_import_at"));
        json_add(all, NULL, json);
    }
    json_add(into, "git", json_copy(all->child));
}

cJSON *repositories_find(const cJSON *list, const char *folder)
{
    cJSON *repository = NULL;

    cJSON_ArrayForEach (repository, list)
        if (!folder || str_equal(json_string(repository, "path"), folder))
            break;
    return repository;
}

static cJSON *as_attached(const cJSON *given, const cJSON *before)
{
    cJSON *repository = json_copy(given);

    json_add_bool(repository, "attached", true);
    if (!str_equal(json_string(before, "repo_url"), json_string(given, "repo_url")))
        return repository;
    json_add(repository, "pushed", json_copy(json_item(before, "pushed")));
    json_add(repository, "last_import_at", json_copy(json_item(before, "last_import_at")));
    /* The clone has found out which branch that is. */
    if (str_equal(json_string(given, "branch"), "HEAD"))
        json_set(repository, "branch", json_copy(json_item(before, "branch")));
    return repository;
}

void repositories_attach(Sandbox *sandbox, const cJSON *given)
{
    g_autoptr(cJSON) before = g_steal_pointer(&sandbox->record.repositories);
    const cJSON *repository = NULL;

    sandbox->record.repositories = given ? cJSON_CreateArray() : NULL;
    cJSON_ArrayForEach (repository, given)
        json_add(sandbox->record.repositories, NULL,
                 as_attached(repository, repositories_find(before, json_string(repository, "path"))));
    sandbox_save(sandbox);
}

void repositories_note_push(cJSON *list, const cJSON *repository, const char *branch, const char *add,
                            const char *drop)
{
    cJSON *stored = repositories_find(list, json_string(repository, "path"));

    if (!str_equal(json_string(stored, "repo_url"), json_string(repository, "repo_url")))
        return;

    cJSON *pushed = json_item(stored, "pushed") ?: cJSON_AddObjectToObject(stored, "pushed");
    g_auto(GStrv) known = g_strsplit(json_string(pushed, branch) ?: "", " ", -1);
    g_autoptr(GString) commits = g_string_new(add);
    int count = add ? 1 : 0;

    /* Newest first. */
    for (char **commit = known; *commit && count < MAX_COMMITS_PER_BRANCH; commit++) {
        if (strstr(commits->str, *commit) || (drop && strstr(drop, *commit)))
            continue;
        g_string_append_printf(commits, count++ ? " %s" : "%s", *commit);
    }
    json_set(pushed, branch, count ? cJSON_CreateString(commits->str) : NULL);
    if (cJSON_GetArraySize(pushed) > MAX_REMEMBERED_BRANCHES)
        cJSON_DeleteItemFromArray(pushed, 0);
}

void repositories_merge_pushes(cJSON *list, const cJSON *other)
{
    const cJSON *repository = NULL;
    const cJSON *branch = NULL;

    cJSON_ArrayForEach (repository, other) {
        cJSON_ArrayForEach (branch, json_item(repository, "pushed")) {
            g_auto(GStrv) commits = g_strsplit(branch->valuestring, " ", -1);

            for (char **commit = commits; *commit; commit++)
                repositories_note_push(list, repository, branch->string, *commit, NULL);
        }
    }
}

static cJSON *next_to_import(const Sandbox *sandbox)
{
    cJSON *repository = NULL;

    cJSON_ArrayForEach (repository, sandbox->record.repositories)
        if (!json_int(repository, "last_import_at") && !json_bool(repository, "attached"))
            break;
    return repository;
}

static void note_import_in_app(const SandboxRecord *record, const cJSON *imported)
{
    g_autoptr(cJSON) app = record->app_id ? store_find_app(record->tenant, record->app_id, NULL) : NULL;
    cJSON *own = repositories_find(json_item(app, "repositories"), json_string(imported, "path"));

    if (!str_equal(json_string(own, "repo_url"), json_string(imported, "repo_url")))
        return;
    json_set(own, "last_import_at", json_copy(json_item(imported, "last_import_at")));
    store_save_app(app, NULL);
}

static void on_cloned(void *data, const cJSON *reply, const GError *error)
{
    Transition *transition = data;
    Sandbox *sandbox = transition->sandbox;
    cJSON *repository = next_to_import(sandbox);
    const char *url = json_string(repository, "repo_url");
    const char *branch = NULL;
    g_autoptr(GError) failure = NULL;

    if (error || !json_bool(reply, "ok")) {
        g_autofree char *cause = error ? g_strdup(error->message) : git_remote_explain(reply);

        failure = error_new(ERROR_CLONE_FAILED, "cannot clone %s: %s", url, cause);
        sandbox_announce(sandbox, "git.repo.clone_failed", "error", failure->message);
    } else {
        if (str_equal(json_string(repository, "branch"), "HEAD") &&
            git_read_branch(reply, "branch", &branch, NULL) && branch)
            json_set(repository, "branch", cJSON_CreateString(branch));
        json_set(repository, "last_import_at", cJSON_CreateNumber((double)now_ms()));
        sandbox_save(sandbox);
        note_import_in_app(&sandbox->record, repository);
        sandbox_announce(sandbox, "git.repo.cloned", NULL, url);
        transition_repeat_step(transition);
    }
    transition_next(transition, failure);
}

Call *step_import_repositories(Transition *transition, GError **error)
{
    const cJSON *repository = next_to_import(transition->sandbox);

    if (!repository)
        return NULL;

    const char *url = json_string(repository, "repo_url");
    int64_t depth = json_int(repository, "depth");
    const char *arguments[] = {url, json_string(repository, "branch"),
                               json_string(repository, "commit") ?: "", depth ? LOG_INT(depth) : "", NULL};

    sandbox_announce(transition->sandbox, "git.repo.clone_started", NULL, url);
    return git_remote_run(transition->sandbox, &(GitRun){"clone", repository, arguments, .connect = true},
                          on_cloned, transition);
}
