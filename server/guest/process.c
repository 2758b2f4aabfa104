#include "guest/process.h"

#include "guest/config.h"
#include "guest/services.h"

#define GRACE_S 3.0
#define QUICK_EXIT_MS 10000
#define MAX_QUICK_EXITS 5

static const char *const STATE_NAMES[] = {"idle", "restarting", "running", "backoff", "failed"};

static void start_if_due(Process *process);

static void set_state(Process *process, ProcessState state)
{
    process->state = state;
    process->on_change(process);
    if (state != PROCESS_RESTARTING)
        waiters_finish(&process->starting, NULL);
}

static void on_output(void *data, const char *bytes, size_t length)
{
    process_log_write(((Process *)data)->log, bytes, length);
}

static void on_output_end(void *data, const GError *error)
{
    g_clear_pointer(&((Process *)data)->output, stream_free);
}

static void drain_output(Process *process)
{
    if (process->output)
        child_drain(stream_fd(process->output), on_output, process);
}

static void on_cleared(void *data, const GError *error)
{
    Process *process = data;

    process->clearing = NULL;
    drain_output(process);
    g_clear_pointer(&process->output, stream_free);
    start_if_due(process);
}

/* Whatever a run leaves behind could hold its port. */
static void clear_run(Process *process)
{
    if (process->child)
        process->clearing = child_end(g_steal_pointer(&process->child), GRACE_S, on_cleared, process);
}

static void on_backoff_over(void *data, const GError *error)
{
    Process *process = data;

    process->backoff = NULL;
    start_if_due(process);
}

static void retry_later(Process *process, const char *problem, bool is_crash)
{
    bool quick = now_ms() - process->started_at_ms < QUICK_EXIT_MS;

    str_set(&process->problem, problem);
    process->quick_exits = quick ? process->quick_exits + 1 : 0;

    bool give_up = process->quick_exits == MAX_QUICK_EXITS;
    int delay_s = 1 << MAX(process->quick_exits - 1, 0);
    if (give_up) {
        process_log_note(process->log, "%s %s; giving up after %d tries", process->name, problem,
                         MAX_QUICK_EXITS);
    } else {
        process_log_note(process->log, "%s %s; restarting in %d s", process->name, problem, delay_s);
        process->backoff = call_after(delay_s, on_backoff_over, process);
    }
    if (is_crash)
        process_log_keep_crash(process->log);
    set_state(process, give_up ? PROCESS_FAILED : PROCESS_BACKOFF);
}

static void on_exit_of_child(void *data, const ChildExit *exit)
{
    Process *process = data;
    g_autofree char *problem = child_exit_describe(exit);

    process->last_exit = *exit;
    process->last_exit_at_ms = now_ms();
    drain_output(process);
    if (process->retired)
        return;
    clear_run(process);
    retry_later(process, problem, exit->code != 0);
}

static void start_if_due(Process *process)
{
    static const StreamHandler HANDLER = {.on_read = on_output, .on_end = on_output_end};

    if (process->retired || process->clearing || process->backoff || process->state == PROCESS_FAILED)
        return;

    g_auto(GStrv) argv =
        process->is_service ? services_server_argv(process->name) : services_client_argv(process->command);
    g_auto(GStrv) env = config_environment(NULL);
    g_autoptr(GError) error = NULL;
    ChildFds fds;

    if (process->port) {
        g_autofree char *port = g_strdup_printf("%d", process->port);

        env = g_environ_setenv(env, "PORT", port, true);
    }
    process->restarts += process->started_at_ms != 0;
    process->started_at_ms = now_ms();
    process_log_begin_run(process->log);
    process->child = child_spawn(&(ChildSpec){.argv = (const char **)argv, .env = env, .io = CHILD_MERGED},
                                 &fds, on_exit_of_child, process, &error);
    if (!process->child) {
        process_log_note(process->log, "%s", error->message);
        retry_later(process, "could not be started", true);
        return;
    }
    close(fds.in);
    process->output = stream_new(fds.out, &HANDLER, process);
    set_state(process, PROCESS_RUNNING);
}

void process_restart(Process *process, const ManifestProcess *spec)
{
    str_set(&process->command, spec->command);
    process->port = spec->port;
    process->is_service = spec->is_service;
    process->quick_exits = 0;
    g_clear_pointer(&process->backoff, call_cancel);
    clear_run(process);
    set_state(process, PROCESS_RESTARTING);
    start_if_due(process);
}

void process_retire(Process *process)
{
    process->retired = true;
}

Call *process_await_start(Process *process, DoneFn *done, void *data)
{
    if (process->state == PROCESS_RESTARTING)
        return waiters_add(&process->starting, done, data);
    return call_later(NULL, done, data);
}

Process *process_new(const ManifestProcess *spec, void (*on_change)(Process *process))
{
    Process *process = g_new(Process, 1);

    *process = (Process){
        .name = g_strdup(spec->name),
        .command = g_strdup(spec->command),
        .port = spec->port,
        .is_service = spec->is_service,
        .log = process_log_new(spec->name),
        .on_change = on_change,
    };
    return process;
}

void process_free(Process *process)
{
    clear_run(process);
    waiters_finish(&process->starting, NULL);
    g_clear_pointer(&process->clearing, call_cancel);
    g_clear_pointer(&process->backoff, call_cancel);
    g_clear_pointer(&process->output, child_discard);
    process_log_free(process->log);
    g_free(process->name);
    g_free(process->command);
    g_free(process->problem);
    g_free(process);
}

cJSON *process_to_json(const Process *process)
{
    cJSON *json = cJSON_CreateObject();

    json_add_string(json, "name", process->name);
    json_add_string(json, "kind", process->port ? "web" : (process->is_service ? "service" : "worker"));
    json_add_bool(json, "running", process->state == PROCESS_RUNNING);
    json_add_string(json, "state", STATE_NAMES[process->state]);
    if (process->child)
        json_add_int(json, "pid", child_pid(process->child));
    json_add_int(json, "restarts", process->restarts);
    if (process->last_exit_at_ms) {
        cJSON *exit = cJSON_AddObjectToObject(json, "last_exit");

        child_exit_to_json(&process->last_exit, exit);
        json_add_time(exit, "at", process->last_exit_at_ms);
    }
    return json;
}
