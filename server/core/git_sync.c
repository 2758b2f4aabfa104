#include "core/git_sync.h"

#include "core/apps.h"
#include "core/git_credentials.h"
#include "core/git_remote.h"
#include "core/repositories.h"
#include "lib/git_names.h"
#include "lib/wire.h"

#define MAX_SLUG_BYTES 40

typedef struct {
    Call call;
    Sandbox *sandbox;
    bool pushing;
    cJSON *repository; /* or NULL */
    char *branch;
    cJSON *reply;
    Call *pending;
    GuestReplyFn *done;
    void *data;
} Sync;

static void sync_free(Call *call)
{
    Sync *sync = (Sync *)call;

    g_clear_pointer(&sync->pending, call_cancel);
    sandbox_unref(sync->sandbox);
    cJSON_Delete(sync->repository);
    cJSON_Delete(sync->reply);
    g_free(sync->branch);
    g_free(sync);
}

/* A NULL reason is success. */
static void finish(Sync *sync, const char *reason)
{
    json_add_bool(sync->reply, sync->pushing ? "pushed" : "pulled", !reason);
    json_add_string(sync->reply, "reason", reason);
    json_add_string(sync->reply, "branch", sync->branch);
    json_add_string(sync->reply, "remote_url", json_string(sync->repository, "repo_url"));
    if (sync->pushing && reason)
        sandbox_announce(sync->sandbox, "git.repo.push_failed", "warning", reason);
    else if (!reason)
        sandbox_announce(sync->sandbox, sync->pushing ? "git.repo.pushed" : "git.repo.pulled", NULL,
                         sync->branch);
    sync->done(sync->data, sync->reply, NULL);
    sync_free(&sync->call);
}

/* False if the operation has failed, which ends the sync. */
static bool went_well(Sync *sync, const cJSON *reply, const GError *error)
{
    static const char *const REASONS[] = {"not_a_git_repo",   "empty_repo_unsupported",
                                          "no_local_commits", "branch_exists",
                                          "non_fast_forward", "conflict",
                                          "local_changes",    NULL};
    const char *reason = json_string(reply, "reason");
    const cJSON *conflicts = NULL;

    sync->pending = NULL;
    if (json_bool(reply, "ok"))
        return true;

    g_autofree char *cause = error ? g_strdup(error->message) : git_remote_explain(reply);
    if (str_index(REASONS, reason) < 0)
        reason = g_str_has_prefix(cause, GIT_ACCESS_DENIED)    ? "auth_failed"
                 : strstr(cause, "shallow update not allowed") ? "shallow_push_unsupported"
                 : sync->pushing                               ? "push_failed"
                                                               : "pull_failed";
    json_add_string(sync->reply, "message", str_equal(cause, reason) ? NULL : cause);
    if (json_read_strings(reply, "conflicts", INT16_MAX, &conflicts, NULL))
        json_add(sync->reply, "conflicts", json_copy(conflicts));
    finish(sync, reason);
    return false;
}

static void run(Sync *sync, GitRun what, GuestReplyFn *next)
{
    what.repository = sync->repository;
    sync->pending = git_remote_run(sync->sandbox, &what, next, sync);
}

static void on_merged(void *data, const cJSON *reply, const GError *error)
{
    Sync *sync = data;

    if (!went_well(sync, reply, error))
        return;
    json_add_string(sync->reply, "sha", json_string(reply, "sha"));
    json_add_int(sync->reply, "commits", json_int(reply, "commits"));
    finish(sync, NULL);
}

static void on_fetched(void *data, const cJSON *reply, const GError *error)
{
    Sync *sync = data;

    if (went_well(sync, reply, error))
        run(sync, (GitRun){"merge", .arguments = (const char *[]){sync->branch, NULL}}, on_merged);
}

/* The commits at which the branch could be when this push began; NULL if it was not ours. */
static const char *pushed_before(const Sync *sync)
{
    return json_string(json_item(sync->repository, "pushed"), sync->branch);
}

static void note_push(const Sync *sync, const char *add, const char *drop)
{
    repositories_note_push(sync->sandbox->record.repositories, sync->repository, sync->branch, add, drop);
    sandbox_save(sync->sandbox);
}

static void on_sent(void *data, const cJSON *reply, const GError *error)
{
    Sync *sync = data;
    const char *sha = json_string(sync->reply, "sha");
    const char *reason = json_string(reply, "reason");
    g_autofree char *cause = git_remote_explain(reply);
    bool never_sent = str_equal(reason, "branch_exists") || str_equal(reason, "non_fast_forward") ||
                      g_str_has_prefix(cause, GIT_ACCESS_DENIED);

    /* After any other failure the commit may have arrived all the same. */
    if (json_bool(reply, "ok") || str_equal(reason, "no_local_commits"))
        note_push(sync, sha, pushed_before(sync));
    else if (never_sent && !strstr(pushed_before(sync) ?: "", sha))
        note_push(sync, NULL, sha);
    if (went_well(sync, reply, error))
        finish(sync, NULL);
}

static char *default_branch_name(const SandboxRecord *record, const char *sha)
{
    g_autoptr(cJSON) app = record->app_id ? store_find_app(record->tenant, record->app_id, NULL) : NULL;
    g_autofree char *name = g_str_to_ascii(json_string(app, "name") ?: "", "C");
    g_autoptr(GString) slug = g_string_new(NULL);

    for (const char *at = name; *at && slug->len < MAX_SLUG_BYTES; at++)
        if (g_ascii_isalnum(*at))
            g_string_append_printf(slug, slug->len && !g_ascii_isalnum(at[-1]) ? "-%c" : "%c",
                                   g_ascii_tolower(*at));
    return g_strdup_printf("sandboxd/%s-%.7s", slug->len ? slug->str : "app", sha);
}

static void on_outgoing(void *data, const cJSON *reply, const GError *error)
{
    Sync *sync = data;
    const char *sha = json_string(reply, "sha");

    if (!went_well(sync, reply, error))
        return;
    /* What is known of the remote may be about the repository that this one replaced. */
    bool is_other = !json_int(sync->repository, "last_import_at");
    if (!git_is_commit(sha) || (json_int(reply, "commits") <= 0 && !is_other)) {
        finish(sync, git_is_commit(sha) ? "no_local_commits" : "push_failed");
        return;
    }
    if (!sync->branch)
        sync->branch = default_branch_name(&sync->sandbox->record, sha);
    json_add_string(sync->reply, "sha", sha);
    json_add_int(sync->reply, "commits", json_int(reply, "commits"));
    json_add_bool(sync->reply, "head_detached", !json_item(reply, "branch"));

    const char *previous = pushed_before(sync);
    g_autofree char *ref = g_strconcat("refs/heads/", sync->branch, NULL);
    g_autoptr(cJSON) push = cJSON_CreateObject();

    json_add_string(push, "ref", ref);
    json_add_string(push, "commit", sha);
    json_add_string(push, "previous", previous);
    /* Beforehand, since the answer is lost if the caller leaves, the sandbox stops or the server ends. */
    note_push(sync, sha, NULL);
    run(sync,
        (GitRun){"send", .arguments = (const char *[]){sync->branch, sha, previous ?: "", NULL},
                 .connect = true, .push = push},
        on_sent);
}

static const char *find_obstacle(const Sync *sync)
{
    const char *credential = json_string(sync->repository, "credential_id");
    const char *const protected[] = {"main", "master", "HEAD", json_string(sync->repository, "branch"), NULL};
    g_autoptr(cJSON) stored =
        credential ? store_find_git_credential(sync->sandbox->record.tenant, credential, NULL) : NULL;

    if (!sync->repository)
        return "no_repo_url";
    if (credential && !stored)
        return "credential_not_found";
    if (sync->pushing && !credential)
        return "no_credential";
    return sync->pushing && str_index(protected, sync->branch) >= 0 ? "refuses_default_branch" : NULL;
}

static void begin(void *data, const GError *unused)
{
    Sync *sync = data;
    const char *obstacle = find_obstacle(sync);
    const char *imported = json_string(sync->repository, "branch");

    sync->pending = NULL;
    if (obstacle) {
        finish(sync, obstacle);
    } else if (sync->pushing) {
        run(sync, (GitRun){"outgoing", .arguments = (const char *[]){imported, NULL}}, on_outgoing);
    } else {
        str_set(&sync->branch, sync->branch ?: imported);
        run(sync, (GitRun){"fetch", .arguments = (const char *[]){sync->branch, NULL}, .connect = true},
            on_fetched);
    }
}

static Call *sync_start(Sync given, const char *folder, const cJSON *fields, GError **error)
{
    const char *branch = NULL;
    const char *credential = NULL;

    if (!git_read_branch(fields, "branch", &branch, error) ||
        !json_read_string(fields, "credential_id", GIT_MAX_NAME_BYTES, &credential, error))
        return NULL;

    Sync *sync = g_memdup2(&given, sizeof given);
    sync->call.cancel = sync_free;
    sync->sandbox = sandbox_ref(given.sandbox);
    sync->repository = json_copy(repositories_find(given.sandbox->record.repositories, folder));
    if (sync->repository && !str_empty(credential))
        json_set(sync->repository, "credential_id", cJSON_CreateString(credential));
    sync->branch = g_strdup(branch);
    sync->reply = cJSON_CreateObject();
    sync->pending = call_later(NULL, begin, sync);
    return &sync->call;
}

Call *git_pull(Sandbox *sandbox, const char *folder, const cJSON *fields, GuestReplyFn *done, void *data,
               GError **error)
{
    return sync_start((Sync){.sandbox = sandbox, .done = done, .data = data}, folder, fields, error);
}

Call *git_push(Sandbox *sandbox, const char *folder, const cJSON *fields, GuestReplyFn *done, void *data,
               GError **error)
{
    return sync_start((Sync){.sandbox = sandbox, .pushing = true, .done = done, .data = data}, folder, fields,
                      error);
}
