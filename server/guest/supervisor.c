#include "guest/supervisor.h"

#include "guest/config.h"
#include "guest/detect/project.h"
#include "guest/health.h"
#include "guest/manifest_file.h"
#include "guest/services.h"
#include "guest/status.h"
#include "guest/wait.h"

#define BUILD_OUTPUT_BYTES (4 * KIB)
/* A worker has no health path. It has started well once it has run this long. */
#define STEADY_MS 3000

/* Which processes to restart, besides those whose definition has changed. */
typedef enum {
    RESTART_CHANGED,
    RESTART_AFTER_TASK,
    RESTART_ALL,
} Restart;

typedef struct {
    Call call;
    Call *run;
    RunDoneFn *done;
    void *data;
} Build;

static bool active;
static bool services_only;
static Manifest *manifest;
static char *manifest_error;
static char *build_error;
static GQueue processes; /* in the manifest's order */
static Waiters preview_waiters;
static Call *telling;

const char *preview_status_name(PreviewStatus status)
{
    static const char *const NAMES[] = {"starting", "ready", "down", "error", "none"};

    return NAMES[status];
}

Process *supervisor_find(const char *name)
{
    for (GList *link = processes.head; link; link = link->next)
        if (str_equal(((Process *)link->data)->name, name))
            return link->data;
    return NULL;
}

static Process *web_process(void)
{
    return manifest && manifest->web ? supervisor_find(MANIFEST_WEB_NAME) : NULL;
}

PreviewStatus supervisor_preview_status(void)
{
    const Process *web = web_process();

    if (services_only)
        return PREVIEW_STARTING;
    if (!manifest)
        return manifest_error ? PREVIEW_ERROR : PREVIEW_STARTING;
    if (!web)
        return PREVIEW_NONE;
    if (health_is_good())
        return PREVIEW_READY;
    if (web->state == PROCESS_FAILED)
        return PREVIEW_ERROR;
    if (web->state == PROCESS_IDLE || web->state == PROCESS_BACKOFF || health_was_ever_good())
        return PREVIEW_DOWN;
    return PREVIEW_STARTING;
}

const char *supervisor_port_problem(int port)
{
    static char text[256];
    const Process *web = web_process();

    if (!manifest && manifest_error)
        return "the app was not started because its " MANIFEST_FILE " is invalid";
    if (!web || web->port != port || (web->state != PROCESS_BACKOFF && web->state != PROCESS_FAILED))
        return NULL;
    g_snprintf(text, sizeof text, "the app's web process %s", web->problem);
    return text;
}

const char *supervisor_preview_problem(void)
{
    PreviewStatus status = supervisor_preview_status();
    const Process *web = web_process();

    if (status != PREVIEW_DOWN && status != PREVIEW_ERROR)
        return NULL;
    if (web && web->state == PROCESS_IDLE)
        return "no app is running: its directory had neither a " MANIFEST_FILE " nor a package.json";
    return supervisor_port_problem(web ? web->port : 0) ?: "the app fails its health check";
}

const Process *supervisor_find_stopped(void)
{
    for (GList *link = processes.head; link; link = link->next)
        if (((Process *)link->data)->state != PROCESS_RUNNING)
            return link->data;
    return NULL;
}

bool supervisor_is_healthy(void)
{
    if (supervisor_preview_status() != PREVIEW_NONE)
        return supervisor_preview_status() == PREVIEW_READY;
    return processes.length > 0 && !supervisor_find_stopped();
}

bool supervisor_workers_are_starting(void)
{
    bool starting = false;

    if (supervisor_preview_status() != PREVIEW_NONE)
        return false;
    for (GList *link = processes.head; link; link = link->next) {
        const Process *process = link->data;

        if (process->state != PROCESS_RESTARTING && process->state != PROCESS_RUNNING)
            return false;
        starting |= process->state == PROCESS_RESTARTING || now_ms() - process->started_at_ms < STEADY_MS;
    }
    return starting;
}

static void tell_waiters(void *data, const GError *error)
{
    PreviewStatus status = supervisor_preview_status();
    bool will_recover = status == PREVIEW_DOWN && web_process()->state != PROCESS_IDLE;

    telling = NULL;
    if (status != PREVIEW_STARTING && !will_recover && !health_is_stale())
        waiters_finish(&preview_waiters, NULL);
}

static void announce(void)
{
    status_changed();
    if (!telling)
        telling = call_later(NULL, tell_waiters, NULL);
}

static void follow_web_process(void)
{
    const Process *web = web_process();

    /* While it restarts, an answer would be that of the run that is ending. */
    if (web && web->state != PROCESS_RESTARTING)
        health_follow(web->port, manifest->web->health_path, web->state == PROCESS_RUNNING, announce);
    else
        health_follow(0, NULL, false, announce);
}

static void on_process_change(Process *process)
{
    if (process->port)
        follow_web_process();
    announce();
}

/* The built-in command would only fail without a package.json. */
static bool lacks_project(const char *command)
{
    g_autofree char *path = g_build_filename(config_app_dir(), "package.json", NULL);

    return str_equal(command, MANIFEST_DEFAULT_WEB) && access(path, F_OK) != 0;
}

/* The default app does not compete with a server that someone has started by hand. */
static bool should_stay_idle(const ManifestProcess *spec)
{
    return lacks_project(spec->command) ||
           (str_equal(spec->command, MANIFEST_DEFAULT_WEB) && health_is_good());
}

static bool must_restart(const Process *process, const ManifestProcess *spec, Restart restart)
{
    if (!str_equal(process->command, spec->command) || process->port != spec->port)
        return true;
    if (process->state == PROCESS_IDLE)
        return !should_stay_idle(spec);
    if (restart == RESTART_AFTER_TASK)
        return spec->restart_after_task || process->state != PROCESS_RUNNING;
    return restart == RESTART_ALL && !spec->is_service;
}

/* A process that is to be idle is made anew. */
static bool can_keep(const Process *process, const ManifestProcess *spec)
{
    return str_equal(process->command, spec->command) || !lacks_project(spec->command);
}

static void match_processes_to_manifest(void)
{
    GQueue matched = G_QUEUE_INIT;

    for (guint i = 0; manifest && i < manifest->processes->len; i++) {
        const ManifestProcess *spec = manifest->processes->pdata[i];
        Process *process = supervisor_find(spec->name);

        if (process && can_keep(process, spec))
            g_queue_remove(&processes, process);
        else
            process = process_new(spec, on_process_change);
        g_queue_push_tail(&matched, process);
    }

    GQueue dropped = processes;
    processes = matched;
    g_queue_clear_full(&dropped, (GDestroyNotify)process_free);
}

static bool same_health_check(const Manifest *a, const Manifest *b)
{
    return a && a->web && b->web && a->web->port == b->web->port &&
           str_equal(a->web->command, b->web->command) && str_equal(a->web->health_path, b->web->health_path);
}

static void adopt(Manifest *next)
{
    g_autoptr(Manifest) previous = manifest;

    manifest = next;
    match_processes_to_manifest();
    if (!same_health_check(previous, next))
        follow_web_process();
}

static void reload(Restart restart)
{
    if (!active)
        return;

    g_autoptr(Manifest) next = manifest_file_load(NULL);
    g_clear_pointer(&manifest_error, g_free);
    if (manifest_is_valid(next))
        adopt(g_steal_pointer(&next));
    else
        manifest_error = g_strconcat(MANIFEST_FILE ": ", next->errors->pdata[0], NULL);
    if (manifest && services_adopt(manifest))
        restart = RESTART_ALL;

    for (GList *link = processes.head; link; link = link->next) {
        Process *process = link->data;
        const ManifestProcess *spec = manifest_find(manifest, process->name);

        if ((spec->is_service || !services_only) && must_restart(process, spec, restart))
            process_restart(process, spec);
    }
    announce();
}

void supervisor_reload(void)
{
    reload(RESTART_CHANGED);
}

void supervisor_restart(void)
{
    reload(RESTART_ALL);
}

void supervisor_after_task(void)
{
    reload(RESTART_AFTER_TASK);
}

void supervisor_restart_process(Process *process)
{
    process_restart(process, manifest_find(manifest, process->name));
}

static void start(bool only_services)
{
    /* A service that could not run may have been installed meanwhile. */
    Restart restart = services_only ? RESTART_AFTER_TASK : RESTART_CHANGED;

    if (!active)
        manifest_file_watch(supervisor_reload);
    active = true;
    services_only = only_services;
    reload(restart);
}

void supervisor_start_services(void)
{
    start(true);
}

void supervisor_start(void)
{
    start(false);
}

void supervisor_stop(void)
{
    active = false;
    for (GList *link = processes.head; link; link = link->next)
        process_retire(link->data);
}

const Manifest *supervisor_manifest(void)
{
    return manifest;
}

const char *supervisor_manifest_error(void)
{
    return manifest_error;
}

char *supervisor_log_tail(const char *process, int lines)
{
    g_autoptr(cJSON) tail = process_log_read(process, false, lines);
    GString *text = g_string_new(NULL);
    const cJSON *line = NULL;

    cJSON_ArrayForEach (line, tail)
        g_string_append_printf(text, "%s\n", line->valuestring);
    return g_string_free(text, false);
}

Call *supervisor_await_preview(double timeout_s, DoneFn *done, void *data)
{
    health_recheck();
    announce();
    return wait_with_timeout(&preview_waiters, timeout_s, done, data);
}

static void build_cancel(Call *call)
{
    Build *build = (Build *)call;

    call_cancel(build->run);
    g_free(build);
}

static void set_build_error(const char *message)
{
    str_set(&build_error, message);
    status_changed();
}

static void on_built(void *data, const RunResult *result, const GError *error)
{
    g_autofree Build *build = data;
    g_autofree char *message = run_describe_failure("the build", result, error);

    set_build_error(message);
    build->done(build->data, result, error);
}

/* The built-in command needs a script. A package.json that cannot be parsed is for the build to report. */
static bool has_build(void)
{
    if (!str_equal(manifest->build_command, MANIFEST_DEFAULT_BUILD))
        return *manifest->build_command;

    g_autoptr(Project) project = project_open(config_app_dir());
    return project->warnings->len > 0 || json_item(json_item(project->package, "scripts"), "build");
}

Call *supervisor_build(RunDoneFn *done, void *data)
{
    if (!manifest || !has_build()) {
        set_build_error(NULL);
        return NULL;
    }

    g_auto(GStrv) argv = services_client_argv(manifest->build_command);
    Build *build = g_new(Build, 1);
    RunSpec spec = {
        .child = {.argv = (const char **)argv, .io = CHILD_MERGED},
        .timeout_s = manifest->build_timeout_s,
        .max_output_bytes = BUILD_OUTPUT_BYTES,
        .keep_tail = true,
    };

    *build = (Build){.call.cancel = build_cancel, .done = done, .data = data};
    build->run = run_start(&spec, on_built, build);
    return &build->call;
}

void supervisor_to_json(cJSON *status)
{
    cJSON *preview = cJSON_AddObjectToObject(status, "preview");
    cJSON *list = cJSON_AddArrayToObject(status, "processes");
    const Process *web = web_process();

    json_add_string(preview, "status", preview_status_name(supervisor_preview_status()));
    if (web && web->child)
        json_add_int(preview, "pid", child_pid(web->child));
    if (health_http_status())
        json_add_int(preview, "last_http_status", health_http_status());
    json_add_string(preview, "error_message", supervisor_preview_problem());
    json_add_string(preview, "build_error_message", build_error);
    json_add_int(preview, "restarts", web ? web->restarts : 0);
    for (GList *link = processes.head; link; link = link->next)
        json_add(list, NULL, process_to_json(link->data));
    if (manifest)
        json_add_int(status, "web_port", web ? web->port : 0);
    json_add_string(status, "manifest_error", manifest_error);
}
