/* What the control plane asks about tasks, threads and checkpoints. */
#include "guest/agent/checkpoint.h"
#include "guest/agent/dependencies.h"
#include "guest/agent/session.h"
#include "guest/agent/turn.h"
#include "guest/routes.h"
#include "guest/supervisor.h"
#include "lib/id.h"
#include "lib/task_limits.h"

#include <string.h>

typedef struct {
    Request *req;
    Journal *journal;
    size_t next;
    Call *waiting;
} Reader;

typedef struct {
    Request *req;
    cJSON *body;
    Call *opening;
} Fork;

typedef struct {
    Request *req;
    cJSON *result;
} Install;

static bool read_id(const Request *req, Id *id, GError **error)
{
    const char *text = request_param(req, "id");

    return id_parse(text, strlen(text), id) || FAIL(error, ERROR_NOT_FOUND, "no such id");
}

static bool reply_empty(Request *req)
{
    request_reply(req, 204, NULL, NULL, 0);
    return true;
}

/* Repeating it changes nothing. */
static bool put_task(Request *req, GError **error)
{
    const cJSON *body = request_json(req, error);
    Id id;

    return body && read_id(req, &id, error) &&
           (turn_find(id.text, NULL) || turn_start(id.text, body, error)) && reply_empty(req);
}

static bool delete_task(Request *req, GError **error)
{
    Turn *turn = turn_find(request_param(req, "id"), error);

    return turn && turn_forget(turn, error) && reply_empty(req);
}

static bool post_stop(Request *req, GError **error)
{
    const cJSON *body = request_json(req, error);
    Turn *turn = body ? turn_find(request_param(req, "id"), error) : NULL;

    if (turn)
        turn_stop(turn, json_string(body, "cause"));
    return turn && reply_empty(req);
}

static bool post_decision(Request *req, GError **error)
{
    const cJSON *body = request_json(req, error);
    Turn *turn = body ? turn_find(request_param(req, "id"), error) : NULL;

    return turn && turn_decide(turn, request_param(req, "decision"), body, error) && reply_empty(req);
}

static void free_reader(void *data)
{
    Reader *reader = data;

    g_clear_pointer(&reader->waiting, call_cancel);
    g_free(reader);
}

static void on_journal_changed(void *data, const GError *error);

/* It always waits on the journal, even while the client is slow, so as to learn when the journal goes. */
static void pump(void *data)
{
    Reader *reader = data;
    size_t length = 0;

    while (reader->next < journal_count(reader->journal) && !request_is_full(reader->req)) {
        const char *line = journal_line(reader->journal, reader->next++, &length);
        request_write(reader->req, line, length);
    }
    if (reader->next >= journal_count(reader->journal) && journal_is_finished(reader->journal)) {
        request_end(reader->req);
        free_reader(reader);
    } else if (!reader->waiting) {
        reader->waiting = journal_wait(reader->journal, on_journal_changed, reader);
    }
}

static void on_journal_changed(void *data, const GError *error)
{
    Reader *reader = data;

    reader->waiting = NULL;
    if (error) {
        request_abort(reader->req);
        free_reader(reader);
    } else {
        pump(reader);
    }
}

static bool get_journal(Request *req, GError **error)
{
    Turn *turn = turn_find(request_param(req, "id"), error);
    int64_t from = 0;
    if (!turn || !request_query_int(req, "from", 0, TASK_MAX_EVENTS, &from, error))
        return false;

    Reader *reader = g_new(Reader, 1);
    *reader = (Reader){.req = req, .journal = turn_journal(turn), .next = (size_t)from};
    request_begin(req, 200, "application/x-ndjson");
    request_on_close(req, free_reader, reader);
    request_on_drain(req, pump, reader);
    pump(reader);
    return true;
}

static void on_checkpoint_result(void *data, const cJSON *result, const GError *error)
{
    if (error)
        request_fail(data, error);
    else
        request_reply_json(data, 200, json_copy(result));
}

static bool get_diff(Request *req, GError **error)
{
    const char *path = request_query(req, "path");
    Id id;

    if (!read_id(req, &id, error))
        return false;
    if (path && (*path == '/' || g_regex_match_simple("(^|/)\\.\\.(/|$)", path, G_REGEX_RAW, 0)))
        return FAIL(error, ERROR_INVALID, "'path' must lie inside the app directory and be relative to it");
    request_hold(req, checkpoint_diff(id.text, path, on_checkpoint_result, req));
    return true;
}

static void forget_request(void *data)
{
    ((Install *)data)->req = NULL;
}

static void on_installed(void *data, const RunResult *run, const GError *error)
{
    g_autofree Install *install = data;
    g_autoptr(cJSON) result = install->result;
    g_autofree char *failure = run_describe_failure("the install", run, error);

    supervisor_restart();
    json_add_string(result, "install_error", failure);
    if (install->req)
        request_reply_json(install->req, 200, g_steal_pointer(&result));
}

/* An install runs to its end even if the caller leaves. */
static void on_reverted(void *data, const cJSON *result, const GError *error)
{
    const cJSON *changed = json_item(result, "files_changed");
    g_autofree Install *install = g_new(Install, 1);

    if (dependencies_install(changed, on_installed, install)) {
        *install = (Install){data, json_copy(result)};
        request_hold(data, NULL);
        request_on_close(data, forget_request, g_steal_pointer(&install));
        return;
    }
    if (changed)
        supervisor_after_task();
    on_checkpoint_result(data, result, error);
}

static bool put_revert(Request *req, GError **error)
{
    const cJSON *body = request_json(req, error);
    const char *own = NULL;
    Id id;

    if (!body || !read_id(req, &id, error) || !json_require_string(body, "own", 64 * KIB, &own, error))
        return false;
    if (turn_is_running_on(NULL))
        return FAIL(error, ERROR_TASK_IN_PROGRESS,
                    "a task is running in this sandbox; wait for it or cancel it");
    request_hold(req, checkpoint_revert(id.text, own, json_string(body, "others") ?: "",
                                        json_bool(body, "force"), on_reverted, req));
    return true;
}

static void free_fork(void *data)
{
    Fork *fork = data;

    g_clear_pointer(&fork->opening, call_cancel);
    session_close(json_string(fork->body, "thread_id"), SESSION_END_AGENT, NULL, NULL);
    cJSON_Delete(fork->body);
    g_free(fork);
}

static void on_forked(void *data, const GError *error)
{
    Fork *fork = data;

    fork->opening = NULL;
    if (error) {
        g_autoptr(GError) told = error_new(ERROR_CONFLICT, "the agent could not fork: %s", error->message);
        request_fail(fork->req, told);
    } else {
        cJSON *reply = cJSON_CreateObject();
        json_add_string(reply, "session_id", session_id(session_find(json_string(fork->body, "thread_id"))));
        request_reply_json(fork->req, 200, reply);
    }
    free_fork(fork);
}

/* The body is as for session_open. */
static bool post_fork(Request *req, GError **error)
{
    const cJSON *body = request_json(req, error);
    if (!body)
        return false;

    Fork *fork = g_new(Fork, 1);
    *fork = (Fork){.req = req, .body = json_copy(body)};
    fork->opening = session_open(fork->body, on_forked, fork);
    request_on_close(req, free_fork, fork);
    return true;
}

static bool delete_agent(Request *req, GError **error)
{
    const char *thread_id = request_param(req, "id");
    bool all = false;

    if (!request_query_bool(req, "all", &all, error))
        return false;
    if (turn_is_running_on(thread_id))
        return FAIL(error, ERROR_TASK_IN_PROGRESS, "the thread has a task running");
    request_hold(
        req, session_close(thread_id, all ? SESSION_END_ALL : SESSION_END_AGENT, request_reply_done, req));
    return true;
}

const Route AGENT_ROUTES[] = {
    {"PUT", "/tasks/{id}", put_task, TASK_MAX_REQUEST_BYTES},
    {"DELETE", "/tasks/{id}", delete_task, 0},
    {"GET", "/tasks/{id}/journal", get_journal, 0},
    {"POST", "/tasks/{id}/stop", post_stop, 0},
    {"POST", "/tasks/{id}/decisions/{decision}", post_decision, 0},
    {"GET", "/tasks/{id}/diff", get_diff, 0},
    {"PUT", "/reverts/{id}", put_revert, 0},
    {"POST", "/forks", post_fork, 0},
    {"DELETE", "/threads/{id}/agent", delete_agent, 0},
    {0},
};
