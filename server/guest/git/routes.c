/* Git in the app directory. The routes under /remote are the control plane's own: it gives them a URL at the
 * gateway that leads to the repository for as long as the call lasts. */
#include "guest/routes.h"

#include "git.sh.h"
#include "guest/config.h"
#include "guest/git/status.h"
#include "guest/supervisor.h"
#include "lib/git_names.h"
#include "lib/log.h"

#include <stdlib.h>
#include <string.h>

#define TIMEOUT_S 600
#define EXIT_REFUSED 3
#define MAX_DIFF_BYTES (256 * KIB)
#define MAX_OUTPUT_BYTES (4 * MIB)
#define MAX_MESSAGE_BYTES (4 * KIB)
#define MAX_PATHS 1000
#define DEFAULT_COMMITS 50
#define MAX_COMMITS 200
#define ARGUMENTS(...) ((const char *[]){__VA_ARGS__, NULL})

EMBED(GIT_SCRIPT, "server/guest/git/git.sh");

typedef struct Job Job;

typedef struct {
    const char *name;    /* in git.sh */
    const char *verdict; /* the reply's boolean */
    /* The names of the lines that it prints; '#' marks a number. */
    const char *lines[4];
    /* Adds to the reply. False means that it has begun another operation. May be NULL. */
    bool (*read)(Job *job, const RunResult *result);
    size_t max_bytes;
} Operation;

struct Job {
    Request *req;
    const Operation *operation;
    const char *folder;
    cJSON *reply;
    Call *run;
};

static void job_free(void *data)
{
    Job *job = data;

    g_clear_pointer(&job->run, call_cancel);
    cJSON_Delete(job->reply);
    g_free(job);
}

static void read_lines(const Job *job, const RunResult *result)
{
    g_auto(GStrv) lines = g_strsplit(result->out->str, "\n", G_N_ELEMENTS(job->operation->lines));

    for (size_t i = 0; job->operation->lines[i] && lines[i]; i++) {
        const char *name = job->operation->lines[i];

        if (*name == '#')
            json_add_int(job->reply, name + 1, strtol(lines[i], NULL, 10));
        else if (*lines[i])
            json_add_text(job->reply, name, lines[i], strlen(lines[i]));
    }
}

static void read_failure(const Job *job, const RunResult *result, const GError *error)
{
    bool refused = result && result->exit.code == EXIT_REFUSED;
    g_auto(GStrv) lines = g_strsplit(refused ? result->out->str : "", "\n", MAX_PATHS);
    g_autofree char *message = g_strstrip(g_strndup(error               ? error->message
                                                    : result->timed_out ? "git took too long"
                                                                        : result->err->str,
                                                    MAX_MESSAGE_BYTES));

    json_set(job->reply, "files_committed", NULL);
    json_add_string(job->reply, "reason", lines[0] ?: error ? "exec_failed" : "git_error");
    if (*message)
        json_add_text(job->reply, "message", message, strlen(message));
    if (str_equal(lines[0], "conflict")) {
        cJSON *conflicts = cJSON_AddArrayToObject(job->reply, "conflicts");

        for (char **line = lines + 1; *line && **line; line++)
            json_add_text(conflicts, NULL, *line, strlen(*line));
    }
}

static void on_ran(void *data, const RunResult *result, const GError *error)
{
    Job *job = data;
    const Operation *operation = job->operation;
    bool ok = !error && result->exit.code == 0;

    job->run = NULL;
    if (!ok)
        read_failure(job, result, error);
    else if (!operation->read)
        read_lines(job, result);
    else if (!operation->read(job, result))
        return;
    json_add_bool(job->reply, operation->verdict, ok);
    request_reply_json(job->req, 200, g_steal_pointer(&job->reply));
    job_free(job);
}

/* The environment is bare, so that neither the sandbox's variables nor the user's git settings apply. */
static void run(Job *job, const Operation *operation, const char **arguments, GBytes *input)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_autofree char *scratch = g_strdup_printf("SCRATCH=%s/git", config_state_dir());
    g_autofree char *path = g_strconcat("PATH=/usr/bin:/bin:", g_getenv("PATH"), NULL);
    char *env[] = {scratch,
                   path,
                   "GIT_CONFIG_NOSYSTEM=1",
                   "GIT_LITERAL_PATHSPECS=1",
                   "GIT_OPTIONAL_LOCKS=0",
                   "GIT_TERMINAL_PROMPT=0",
                   "LC_ALL=C",
                   NULL};

    g_strv_builder_add_many(words, "sh", "-c", GIT_SCRIPT, "git", operation->name, job->folder, NULL);
    g_strv_builder_addv(words, arguments);

    g_auto(GStrv) argv = g_strv_builder_end(words);
    job->operation = operation;
    job->run = run_start(&(RunSpec){.child = {.argv = (const char *const *)argv, .env = env},
                                    .input = input,
                                    .timeout_s = TIMEOUT_S,
                                    .max_output_bytes = operation->max_bytes ?: MAX_OUTPUT_BYTES},
                         on_ran, job);
}

static bool start(Request *req, const Operation *operation, const char **arguments, GError **error)
{
    const char *folder = request_query(req, "repo");

    if (str_empty(folder))
        folder = ".";
    if (!git_check_folder(folder, error))
        return false;

    Job *job = g_new(Job, 1);
    *job = (Job){.req = req, .folder = folder, .reply = cJSON_CreateObject()};
    request_on_close(req, job_free, job);
    run(job, operation, arguments, NULL);
    return true;
}

static bool read_status(Job *job, const RunResult *result)
{
    git_status_parse(result->out, job->reply);
    json_add_bool(job->reply, "truncated", result->truncated);
    return true;
}

static bool get_status(Request *req, GError **error)
{
    static const Operation STATUS = {"status", "available", .read = read_status};

    return start(req, &STATUS, ARGUMENTS("--renames"), error);
}

static bool read_diff(Job *job, const RunResult *result)
{
    json_add_text(job->reply, "diff", result->out->str, result->out->len);
    json_add_bool(job->reply, "truncated", result->truncated);
    return true;
}

static bool check_path(const char *path, GError **error)
{
    return !g_regex_match_simple("^/|(^|/)\\.\\.(/|$)", path, G_REGEX_RAW, 0) ||
           FAIL(error, ERROR_INVALID, "a path must be relative, and stay inside the repository");
}

static bool get_diff(Request *req, GError **error)
{
    static const Operation DIFF = {"diff", "available", .read = read_diff, .max_bytes = MAX_DIFF_BYTES};
    const char *path = str_empty(request_query(req, "path")) ? "." : request_query(req, "path");

    return check_path(path, error) && start(req, &DIFF, ARGUMENTS(path), error);
}

static bool read_log(Job *job, const RunResult *result)
{
    cJSON *commits = cJSON_AddArrayToObject(job->reply, "commits");

    for (const char *at = result->out->str; at < result->out->str + result->out->len; at += strlen(at) + 1) {
        g_autofree char *text = g_utf8_make_valid(at, -1);
        g_auto(GStrv) fields = g_strsplit(text, "\n", 5);

        if (g_strv_length(fields) < 5)
            break;

        cJSON *commit = cJSON_CreateObject();
        json_add_string(commit, "sha", fields[0]);
        json_add_string(commit, "author_name", fields[1]);
        json_add_string(commit, "author_email", fields[2]);
        json_add_time(commit, "created_at", (int64_t)(uint32_t)strtoul(fields[3], NULL, 10) * 1000);
        json_add_string(commit, "message", g_strchomp(fields[4]));
        json_add(commits, NULL, commit);
    }
    return true;
}

static bool get_log(Request *req, GError **error)
{
    static const Operation LOG = {"log", "available", .read = read_log};
    int64_t limit = DEFAULT_COMMITS;
    int64_t skip = 0;

    return request_query_int(req, "limit", 1, MAX_COMMITS, &limit, error) &&
           request_query_int(req, "skip", 0, INT32_MAX, &skip, error) &&
           start(req, &LOG, ARGUMENTS("--max-count", LOG_INT(limit), "--skip", LOG_INT(skip)), error);
}

static const char *text_or(const cJSON *body, const char *key, const char *fallback)
{
    return str_empty(json_string(body, key)) ? fallback : json_string(body, key);
}

static bool commit_chosen(Job *job, const RunResult *status)
{
    static const Operation COMMIT = {"commit", "committed", .lines = {"sha", "branch"}};
    const cJSON *body = request_json(job->req, NULL);
    size_t untracked_bytes = 0;
    GString *chosen = git_status_choose(status->out, json_item(body, "paths"),
                                        json_item(body, "runtime_paths"), &untracked_bytes);
    cJSON *files = cJSON_AddArrayToObject(job->reply, "files_committed");

    for (const char *path = chosen->str; path < chosen->str + chosen->len; path += strlen(path) + 1)
        json_add_text(files, NULL, path, strlen(path));

    g_autoptr(GBytes) input = g_string_free_to_bytes(chosen);
    run(job, &COMMIT,
        ARGUMENTS(json_string(body, "message"), text_or(body, "author_name", "sandbox-agent"),
                  text_or(body, "author_email", "agent@sandboxd.local"), LOG_INT((int64_t)untracked_bytes)),
        input);
    return false;
}

static bool check_paths(const cJSON *body, const char *key, GError **error)
{
    const cJSON *paths = NULL;
    const cJSON *path = NULL;

    if (!json_read_strings(body, key, MAX_PATHS, &paths, error))
        return false;
    cJSON_ArrayForEach (path, paths)
        if (!check_path(path->valuestring, error))
            return false;
    return true;
}

static bool post_commit(Request *req, GError **error)
{
    static const Operation CHOOSE = {"status", "committed", .read = commit_chosen, .max_bytes = 64 * MIB};
    const cJSON *body = request_json(req, error);
    const char *text = NULL;

    return body && json_require_string(body, "message", MAX_MESSAGE_BYTES, &text, error) &&
           json_read_string(body, "author_name", GIT_MAX_NAME_BYTES, &text, error) &&
           json_read_string(body, "author_email", GIT_MAX_NAME_BYTES, &text, error) &&
           check_paths(body, "paths", error) && check_paths(body, "runtime_paths", error) &&
           start(req, &CHOOSE, ARGUMENTS("--renames"), error);
}

static bool post_init(Request *req, GError **error)
{
    static const Operation INIT = {.name = "init", .verdict = "available"};

    return start(req, &INIT, (const char *[]){NULL}, error);
}

static bool read_and_reload(Job *job, const RunResult *result)
{
    read_lines(job, result);
    supervisor_reload();
    return true;
}

static bool post_remote(Request *req, GError **error)
{
    static const Operation OPERATIONS[] = {
        {"clone", "ok", .lines = {"branch"}, .read = read_and_reload},
        {"outgoing", "ok", .lines = {"sha", "#commits", "branch"}},
        {.name = "send", .verdict = "ok"},
        {.name = "fetch", .verdict = "ok"},
        {"merge", "ok", .lines = {"sha", "#commits"}, .read = read_and_reload},
    };
    const cJSON *body = request_json(req, error);
    const char *arguments[8] = {0};
    const cJSON *given = NULL;

    if (!body || !json_read_strings(body, "arguments", G_N_ELEMENTS(arguments) - 1, &given, error))
        return false;
    for (int i = 0; i < cJSON_GetArraySize(given); i++)
        arguments[i] = cJSON_GetArrayItem(given, i)->valuestring;
    for (size_t i = 0; i < G_N_ELEMENTS(OPERATIONS); i++)
        if (str_equal(request_param(req, "operation"), OPERATIONS[i].name))
            return start(req, &OPERATIONS[i], arguments, error);
    return FAIL(error, ERROR_NOT_FOUND, "there is no such git operation");
}

const Route GIT_ROUTES[] = {
    {"GET", "/git/status", get_status, 0},
    {"GET", "/git/diff", get_diff, 0},
    {"GET", "/git/log", get_log, 0},
    {"POST", "/git/init", post_init, 0},
    {"POST", "/git/commit", post_commit, 0},
    {"POST", "/remote/{operation}", post_remote, 0},
    {0},
};
