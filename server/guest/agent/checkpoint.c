#include "guest/agent/checkpoint.h"

#include "checkpoint.sh.h"
#include "guest/config.h"
#include "guest/run.h"

#include <stdlib.h>
#include <string.h>

#define TIMEOUT_S 120
#define MAX_LISTED_BYTES (128 * KIB)
#define MAX_DIFF_BYTES (2 * MIB)
#define DEFAULT_HISTORY_MIB 256
#define MAX_HISTORY_MIB 1000000
#define EXIT_CONFLICT 3
#define EXIT_MISSING 4

EMBED(CHECKPOINT_SCRIPT, "server/guest/agent/checkpoint.sh");

typedef cJSON *ParseFn(const RunResult *result);

typedef struct {
    Call call;
    GStrv argv;
    ParseFn *parse;
    CheckpointFn *done; /* NULL after a cancel */
    void *data;
} Job;

static GQueue jobs; /* the first is running */

/* Git quotes an unusual path as C would. */
static void add_path(cJSON *parent, const char *key, const char *printed)
{
    g_autofree char *inner =
        *printed == '"' && printed[1] ? g_strndup(printed + 1, strlen(printed) - 2) : NULL;
    g_autofree char *path = inner ? g_strcompress(inner) : g_strdup(printed);

    json_add_text(parent, key, path, strlen(path));
}

/* Ends the line at *rest and moves past it. NULL if no whole line is left. */
static char *take_line(char **rest)
{
    return strchr(*rest, '\n') ? strsep(rest, "\n") : NULL;
}

static cJSON *parse_tree(const RunResult *result)
{
    cJSON *json = cJSON_CreateObject();

    json_add_text(json, "id", result->out->str, MIN(strcspn(result->out->str, "\n"), 64));
    return json;
}

static cJSON *parse_paths(const RunResult *result)
{
    cJSON *json = cJSON_CreateObject();
    cJSON *paths = cJSON_AddArrayToObject(json, result->exit.code ? "conflicts" : "files_changed");
    g_autofree char *text = g_strndup(result->out->str, MAX_LISTED_BYTES);

    for (char *rest = text, *line = NULL; (line = take_line(&rest));)
        add_path(paths, NULL, line);
    return json;
}

/* A line ":mode mode hash hash X\tpath" for each file, then "added\tremoved\tpath" for each, an empty line,
 * and the patch. */
static cJSON *parse_diff(const RunResult *result)
{
    cJSON *json = cJSON_CreateObject();
    cJSON *files = cJSON_AddArrayToObject(json, "files");
    cJSON *counted = NULL;
    g_autofree char *text = g_memdup2(result->out->str, result->out->len + 1);
    char *rest = text;

    for (char *line = NULL, *tab = NULL; (line = take_line(&rest)) && (tab = strchr(line, '\t'));) {
        if (*line == ':') {
            cJSON *file = cJSON_CreateObject();
            add_path(file, "path", tab + 1);
            json_add_string(file, "status",
                            tab[-1] == 'A'   ? "added"
                            : tab[-1] == 'D' ? "deleted"
                                             : "modified");
            json_add(files, NULL, file);
        } else if ((counted = counted ? counted->next : files->child)) {
            json_add_int(counted, "additions", strtol(line, NULL, 10));
            json_add_int(counted, "deletions", strtol(tab + 1, NULL, 10));
        }
    }
    json_add_text(json, "diff", rest, result->out->len - (size_t)(rest - text));
    json_add_bool(json, "truncated", result->truncated);
    return json;
}

static GError *error_of(const RunResult *result)
{
    g_autofree char *message = g_utf8_make_valid(result->err->str, (gssize)MIN(result->err->len, KIB));

    if (result->timed_out)
        return error_new(ERROR_INTERNAL, "git took over %d s; list large files in .gitignore", TIMEOUT_S);
    if (result->exit.code == EXIT_MISSING)
        return error_new(ERROR_NOT_FOUND, "the task's checkpoint is no longer there");
    if (result->exit.code != 0 && result->exit.code != EXIT_CONFLICT)
        return error_new(ERROR_INTERNAL, "git failed: %s", g_strstrip(message));
    return NULL;
}

static void run_first(void);

static void on_ran(void *data, const RunResult *result, const GError *spawn_error)
{
    Job *job = g_queue_pop_head(&jobs);
    g_autoptr(GError) error = spawn_error ? g_error_copy(spawn_error) : error_of(result);
    g_autoptr(cJSON) json = error ? NULL : job->parse(result);

    if (jobs.head)
        run_first();
    if (job->done)
        job->done(job->data, json, error);
    g_strfreev(job->argv);
    g_free(job);
}

/* The environment is bare, so that neither the sandbox's variables nor the user's git settings apply. */
static void run_first(void)
{
    Job *job = jobs.head->data;
    g_autofree char *git_dir = g_strdup_printf("GIT_DIR=%s/checkpoints.git", config_state_dir());
    g_autofree char *work_tree = g_strconcat("GIT_WORK_TREE=", config_app_dir(), NULL);
    g_autofree char *path = g_strconcat("PATH=/usr/bin:/bin:", g_getenv("PATH"), NULL);
    char *env[] = {git_dir, work_tree, path, "GIT_CONFIG_NOSYSTEM=1", "LC_ALL=C", NULL};

    run_start(&(RunSpec){.child = {.argv = (const char *const *)job->argv, .env = env},
                         .timeout_s = TIMEOUT_S,
                         .max_output_bytes = MAX_DIFF_BYTES},
              on_ran, NULL);
}

static void cancel_job(Call *call)
{
    Job *job = (Job *)call;

    job->done = NULL;
    if (job != jobs.head->data && g_queue_remove(&jobs, job)) {
        g_strfreev(job->argv);
        g_free(job);
    }
}

static Call *enqueue(const char *const *arguments, ParseFn *parse, CheckpointFn *done, void *data)
{
    g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
    Job *job = g_new(Job, 1);

    g_strv_builder_add_many(argv, "sh", "-c", CHECKPOINT_SCRIPT, "checkpoint", NULL);
    g_strv_builder_addv(argv, (const char **)arguments);
    *job = (Job){{cancel_job}, g_strv_builder_end(argv), parse, done, data};
    g_queue_push_tail(&jobs, job);
    if (jobs.length == 1)
        run_first();
    return &job->call;
}

Call *checkpoint_begin(const char *task_id, CheckpointFn *done, void *data)
{
    return enqueue((const char *[]){"before", task_id, NULL}, parse_tree, done, data);
}

EditLog *checkpoint_log_edits(const char *task_id)
{
    g_autofree char *file = g_strdup_printf("%s/checkpoints.git/edits/%s", config_state_dir(), task_id);

    return edit_log_open(file);
}

static char *max_history_kib(void)
{
    const char *wanted = json_string(json_item(config_json(), "env"), "RUNTIMED_CHECKPOINT_MB");
    guint64 mib = DEFAULT_HISTORY_MIB;

    if (wanted)
        g_ascii_string_to_unsigned(wanted, 10, 0, MAX_HISTORY_MIB, &mib, NULL);
    return g_strdup_printf("%" G_GUINT64_FORMAT, mib * KIB);
}

Call *checkpoint_end(const char *task_id, CheckpointFn *done, void *data)
{
    Call *call = enqueue((const char *[]){"after", task_id, NULL}, parse_paths, done, data);
    g_autofree char *max_kib = max_history_kib();

    enqueue((const char *[]){"tidy", task_id, max_kib, NULL}, parse_paths, NULL, NULL);
    return call;
}

char *checkpoint_end_id(const char *task_id)
{
    g_autofree char *ref =
        g_strdup_printf("%s/checkpoints.git/refs/tasks/%s-after", config_state_dir(), task_id);
    char *id = NULL;

    g_file_get_contents(ref, &id, NULL, NULL);
    return id;
}

Call *checkpoint_diff(const char *task_id, const char *path, CheckpointFn *done, void *data)
{
    return enqueue((const char *[]){"show", task_id, str_empty(path) ? "." : path, NULL}, parse_diff, done,
                   data);
}

Call *checkpoint_revert(const char *id, const char *own, const char *others, bool force, CheckpointFn *done,
                        void *data)
{
    return enqueue((const char *[]){"revert", id, force ? "force" : "careful", own, others, NULL},
                   parse_paths, done, data);
}
