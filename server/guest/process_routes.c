/* The app's processes and their logs, as the API gives them. */
#include "guest/routes.h"
#include "guest/supervisor.h"

#define DEFAULT_TAIL_LINES 200
#define MAX_TAIL_LINES 1000

static Process *find_process(Request *req, GError **error)
{
    const char *name = request_param(req, "name");

    return supervisor_find(name)
               ?: FAIL_NULL(error, ERROR_NOT_FOUND, "the app has no process named '%.100s'", name);
}

static bool list_processes(Request *req, GError **error)
{
    g_autoptr(cJSON) status = cJSON_CreateObject();
    cJSON *reply = cJSON_CreateObject();

    supervisor_to_json(status);
    json_add(reply, "processes", cJSON_DetachItemFromObjectCaseSensitive(status, "processes"));
    json_add_string(reply, "manifest_error", supervisor_manifest_error());
    request_reply_json(req, 200, reply);
    return true;
}

static void on_restarted(void *data, const GError *unused)
{
    g_autoptr(GError) error = NULL;
    const Process *process = find_process(data, &error);

    if (process)
        request_reply_json(data, 200, process_to_json(process));
    else
        request_fail(data, error);
}

static bool restart_process(Request *req, GError **error)
{
    const Process *before = supervisor_find(request_param(req, "name"));
    int64_t last_start_ms = before ? before->started_at_ms : 0;

    /* The caller may have edited the file a moment ago, which restarts the process by itself. */
    supervisor_reload();

    Process *process = find_process(req, error);
    if (!process)
        return false;
    if (process->started_at_ms == last_start_ms || process->state == PROCESS_IDLE)
        supervisor_restart_process(process);
    request_hold(req, process_await_start(process, on_restarted, req));
    return true;
}

static bool get_logs(Request *req, GError **error)
{
    const char *name = request_param(req, "name");
    int64_t tail = DEFAULT_TAIL_LINES;
    bool follow = false;
    bool crash = false;

    if (!request_query_int(req, "tail", 0, INT32_MAX, &tail, error) ||
        !request_query_bool(req, "follow", &follow, error) ||
        !request_query_bool(req, "crash", &crash, error))
        return false;
    if (follow && crash)
        return FAIL(error, ERROR_INVALID, "'follow' and 'crash' cannot be used together");
    if (!manifest_is_name(name))
        return FAIL(error, ERROR_INVALID, "a process's name has 1 to 64 letters, digits, '_' or '-'");
    tail = MIN(tail, MAX_TAIL_LINES);
    if (follow) {
        Process *process = find_process(req, error);

        if (process)
            process_log_follow(process->log, req, (int)tail);
        return process != NULL;
    }

    cJSON *lines = process_log_read(name, crash, (int)tail);
    if (!lines)
        return FAIL(error, ERROR_NOT_FOUND, "there is no %s of '%s'", crash ? "crash log" : "log", name);

    cJSON *reply = cJSON_CreateObject();
    json_add_string(reply, "process", name);
    json_add(reply, "lines", lines);
    request_reply_json(req, 200, reply);
    return true;
}

const Route PROCESS_ROUTES[] = {
    {"GET", "/processes", list_processes, 0},
    {"POST", "/processes/{name}/restart", restart_process, 0},
    {"GET", "/processes/{name}/logs", get_logs, 0},
    {0},
};
