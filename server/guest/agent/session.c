#include "guest/agent/session.h"

#include "guest/agent/agent_process.h"
#include "guest/config.h"
#include "guest/desktop/tools.h"
#include "lib/stream.h"

#include <signal.h>

#define ACP_VERSION 1
#define START_TIMEOUT_S 120.0
#define END_GRACE_S 1.0
#define STDERR_TAIL_BYTES 1000

struct Session {
    char *thread_id;
    cJSON *launch;
    GStrv environment; /* the sandbox's, when the agent started */
    cJSON *capabilities;
    char *id; /* NULL until the agent has named it */
    bool ready;
    double cost;
    double cost_taken;

    Child *child;
    Acp *acp; /* NULL once it is ending */
    Stream *log;
    GString *log_tail;
    ev_timer timer; /* for the start, for idleness, or for the end */
    Waiters gone;

    Call *prompt;
    bool prompt_failed;
    const SessionListener *listener;
    AcpDoneFn *prompt_done;
    void *prompt_data;
};

typedef struct {
    Call call;
    const cJSON *request;
    Session *session; /* valid while an ACP call is pending */
    Call *pending;
    DoneFn *done;
    void *data;
} Opening;

static GList *sessions;

static Session *find_process(const char *thread_id)
{
    for (GList *link = sessions; link; link = link->next)
        if (str_equal(((Session *)link->data)->thread_id, thread_id))
            return link->data;
    return NULL;
}

static void set_timer(Session *session, double delay_s)
{
    session->timer.repeat = delay_s;
    ev_timer_again(EV_DEFAULT, &session->timer);
}

/* Ending */

static void on_gone(void *data, const GError *error)
{
    Session *session = data;

    sessions = g_list_remove(sessions, session);
    ev_timer_stop(EV_DEFAULT, &session->timer);
    child_discard(session->log);
    waiters_finish(&session->gone, NULL);
    g_string_free(session->log_tail, true);
    cJSON_Delete(session->launch);
    g_strfreev(session->environment);
    cJSON_Delete(session->capabilities);
    g_free(session->thread_id);
    g_free(session->id);
    g_free(session);
}

/* A closed stdin is how ACP asks an agent to exit. */
static void end_session(Session *session, SessionEnd end, const GError *why)
{
    Acp *acp = g_steal_pointer(&session->acp);

    session->ready = false;
    if (end == SESSION_END_ALL && session->child)
        child_end(g_steal_pointer(&session->child), END_GRACE_S, on_gone, session);
    set_timer(session, session->child ? 3 * END_GRACE_S : 0);
    if (acp)
        acp_close(acp, why);
}

Call *session_close(const char *thread_id, SessionEnd end, DoneFn *done, void *data)
{
    Session *session = find_process(thread_id);
    if (!session)
        return call_later(NULL, done, data);

    g_autoptr(GError) why = error_new(ERROR_CONFLICT, "the thread's agent was ended");
    g_clear_pointer(&session->prompt, call_cancel);
    end_session(session, end, why);
    return waiters_add(&session->gone, done, data);
}

static void on_timer(struct ev_loop *loop, ev_timer *timer, int events)
{
    Session *session = timer->data;
    g_autoptr(GError) why = error_new(ERROR_INTERNAL, "it did not start within %.0f s", START_TIMEOUT_S);

    if (session->acp)
        end_session(session, session->ready ? SESSION_END_AGENT : SESSION_END_ALL, why);
    else
        kill(child_pid(session->child), SIGKILL);
}

static void on_log(void *data, const char *bytes, size_t length)
{
    GString *tail = ((Session *)data)->log_tail;

    g_string_append_len(tail, bytes, (gssize)length);
    if (tail->len > STDERR_TAIL_BYTES)
        g_string_erase(tail, 0, (gssize)(tail->len - STDERR_TAIL_BYTES));
}

static void on_log_end(void *data, const GError *error)
{
}

static void on_agent_exit(void *data, const ChildExit *exit)
{
    Session *session = data;

    if (!session->acp) {
        child_release(g_steal_pointer(&session->child));
        on_gone(session, NULL);
        return;
    }
    child_drain(stream_fd(session->log), on_log, session);
    g_autofree char *how = child_exit_describe(exit);
    g_autofree char *tail = g_strstrip(g_utf8_make_valid(session->log_tail->str, -1));
    g_autoptr(GError) why = error_new(ERROR_SANDBOX_UNAVAILABLE, "the agent %s%s%s", how,
                                      *tail ? ". Its last output: " : "", tail);
    end_session(session, SESSION_END_ALL, why);
}

static void on_broken(void *data, const GError *error)
{
    g_autoptr(GError) why = error_new(ERROR_SANDBOX_UNAVAILABLE, "the agent was ended: %s", error->message);

    end_session(data, SESSION_END_ALL, why);
}

/* Prompts */

/* Whether `value` has every field of `pattern`, at any depth. */
static bool matches(const cJSON *value, const cJSON *pattern) // NOLINT(misc-no-recursion)
{
    const cJSON *field = NULL;

    if (!cJSON_IsObject(pattern))
        return cJSON_Compare(value, pattern, true);
    cJSON_ArrayForEach (field, pattern)
        if (!matches(json_item(value, field->string), field))
            return false;
    return true;
}

static void on_notification(void *data, const char *method, const cJSON *params)
{
    Session *session = data;
    const cJSON *update = json_item(params, "update");

    /* Outside a prompt, updates replay history. Those of another session come from a subagent. */
    if (!session->prompt || !str_equal(method, "session/update") ||
        !str_equal(json_string(params, "sessionId"), session->id))
        return;
    session->prompt_failed |= matches(update, json_item(session->launch, "failure_marker"));
    session->cost = MAX(session->cost, json_number(json_item(update, "cost"), "amount"));
    session->listener->on_update(session->prompt_data, update);
}

static bool on_request(void *data, const cJSON *id, const char *method, const cJSON *params)
{
    Session *session = data;

    if (!str_equal(method, "session/request_permission"))
        return false;
    if (session->prompt)
        session->listener->on_permission(session->prompt_data, id, params);
    else
        session_answer(session, id, NULL);
    return true;
}

void session_answer(Session *session, const cJSON *request_id, const char *option_id)
{
    cJSON *result = cJSON_CreateObject();
    cJSON *outcome = cJSON_AddObjectToObject(result, "outcome");

    json_add_string(outcome, "outcome", option_id ? "selected" : "cancelled");
    json_add_string(outcome, "optionId", option_id);
    acp_reply(session->acp, request_id, result);
}

static cJSON *params_naming(const char *id)
{
    cJSON *params = cJSON_CreateObject();

    json_add_string(params, "sessionId", id);
    return params;
}

static void start_idling(Session *session)
{
    set_timer(session, MAX(json_number(session->launch, "idle_s"), 1));
}

static void on_prompted(void *data, const cJSON *result, const GError *error)
{
    Session *session = data;
    g_autoptr(GError) disguised = session->prompt_failed ? error_new(ERROR_INTERNAL, "%s", "") : NULL;

    session->prompt = NULL;
    if (session->ready)
        start_idling(session);
    session->prompt_done(session->prompt_data, result, error ? error : disguised);
}

void session_prompt(Session *session, cJSON *blocks, const SessionListener *listener, AcpDoneFn *done,
                    void *data)
{
    cJSON *params = params_naming(session->id);

    g_assert(session->ready && !session->prompt);
    json_add(params, "prompt", blocks);
    set_timer(session, 0);
    session->prompt_failed = false;
    session->listener = listener;
    session->prompt_done = done;
    session->prompt_data = data;
    session->prompt = acp_call(session->acp, "session/prompt", params, on_prompted, session);
}

void session_interrupt(Session *session)
{
    acp_notify(session->acp, "session/cancel", params_naming(session->id));
}

/* Opening */

static void cancel_opening(Call *call)
{
    Opening *opening = (Opening *)call;

    g_clear_pointer(&opening->pending, call_cancel);
    g_free(opening);
}

static void on_opened(void *data, const GError *error)
{
    Opening copy = *(Opening *)data;

    g_free(data);
    copy.done(copy.data, error);
}

static void on_mode_set(void *data, const cJSON *result, const GError *error)
{
    Opening *opening = data;

    if (error) {
        end_session(opening->session, SESSION_END_ALL, error);
    } else {
        opening->session->ready = true;
        start_idling(opening->session);
    }
    on_opened(opening, error);
}

static void on_named(void *data, const cJSON *result, const GError *error)
{
    Opening *opening = data;
    Session *session = opening->session;
    const char *mode = json_string(session->launch, "mode");
    g_autoptr(GError) unnamed = NULL;

    if (!session->id)
        session->id = g_strdup(json_string(result, "sessionId"));
    if (!error && !session->id)
        error = unnamed = error_new(ERROR_INTERNAL, "it named no session");
    if (error || !mode) {
        on_mode_set(opening, NULL, error);
        return;
    }

    cJSON *params = params_naming(session->id);
    json_add_string(params, "modeId", mode);
    opening->pending = acp_call(session->acp, "session/set_mode", params, on_mode_set, opening);
}

static void ask_for_session(Opening *opening, const char *method, const char *id, AcpDoneFn *done)
{
    const cJSON *launch = opening->session->launch;
    cJSON *servers = json_copy(json_item(launch, "mcp_servers")) ?: cJSON_CreateArray();
    cJSON *params = params_naming(id);

    json_add_string(params, "cwd", config_app_dir());
    json_add(servers, NULL, tools_server_to_acp());
    json_add(params, "mcpServers", servers);
    json_add(params, "_meta", json_copy(json_item(launch, "session_meta")));
    opening->pending = acp_call(opening->session->acp, method, params, done, opening);
}

static void on_resumed(void *data, const cJSON *result, const GError *error)
{
    Opening *opening = data;

    if (error && opening->session->acp) {
        ask_for_session(opening, "session/new", NULL, on_named);
        return;
    }
    opening->session->id = g_strdup(json_string(opening->request, "session_id"));
    on_named(opening, result, error);
}

static void on_initialized(void *data, const cJSON *result, const GError *error)
{
    Opening *opening = data;
    const char *id = json_string(opening->request, "session_id");
    const cJSON *capabilities = json_item(result, "agentCapabilities");
    bool can_resume = cJSON_IsObject(json_item(json_item(capabilities, "sessionCapabilities"), "resume"));

    opening->session->capabilities = json_copy(capabilities);
    if (error)
        on_mode_set(opening, NULL, error);
    else if (json_bool(opening->request, "fork"))
        ask_for_session(opening, "session/fork", id, on_named);
    else if (id && (can_resume || json_bool(capabilities, "loadSession")))
        ask_for_session(opening, can_resume ? "session/resume" : "session/load", id, on_resumed);
    else
        ask_for_session(opening, "session/new", NULL, on_named);
}

static Session *spawn_session(const cJSON *request, GError **error)
{
    static const AcpHandler PROTOCOL = {on_notification, on_request, on_broken};
    static const StreamHandler LOG = {.on_read = on_log, .on_end = on_log_end};
    g_autofree Session *session = g_new0(Session, 1);
    ChildFds fds;

    session->child = agent_process_spawn(json_item(request, "launch"), &fds, on_agent_exit, session, error);
    if (!session->child)
        return NULL;
    session->thread_id = g_strdup(json_string(request, "thread_id"));
    session->launch = json_copy(json_item(request, "launch"));
    session->environment = config_agent_environment();
    session->acp = acp_new(fds.in, fds.out, &PROTOCOL, session);
    session->log = stream_new(fds.err, &LOG, session);
    session->log_tail = g_string_new(NULL);
    ev_init(&session->timer, on_timer);
    session->timer.data = session;
    set_timer(session, START_TIMEOUT_S);
    sessions = g_list_prepend(sessions, session);
    return g_steal_pointer(&session);
}

static void on_vacant(void *data, const GError *unused)
{
    Opening *opening = data;
    GError *error = NULL;

    opening->session = spawn_session(opening->request, &error);
    if (!opening->session) {
        opening->pending = call_later(error, on_opened, opening);
        return;
    }

    cJSON *params = cJSON_CreateObject();
    json_add_int(params, "protocolVersion", ACP_VERSION);
    cJSON_AddObjectToObject(params, "clientCapabilities");
    opening->pending = acp_call(opening->session->acp, "initialize", params, on_initialized, opening);
}

Call *session_open(const cJSON *request, DoneFn *done, void *data)
{
    const char *thread_id = json_string(request, "thread_id");
    Session *live = session_find(thread_id);
    Opening *opening = g_new(Opening, 1);

    *opening = (Opening){.call.cancel = cancel_opening, .request = request, .done = done, .data = data};
    g_auto(GStrv) environment = config_agent_environment();
    if (live && cJSON_Compare(live->launch, json_item(request, "launch"), true) &&
        g_strv_equal((const char *const *)live->environment, (const char *const *)environment)) {
        start_idling(live);
        opening->pending = call_later(NULL, on_opened, opening);
    } else {
        opening->pending = session_close(thread_id, SESSION_END_AGENT, on_vacant, opening);
    }
    return &opening->call;
}

Session *session_find(const char *thread_id)
{
    Session *session = find_process(thread_id);

    return session && session->ready ? session : NULL;
}

const char *session_id(const Session *session)
{
    return session->id;
}

bool session_accepts_images(const Session *session)
{
    return json_bool(json_item(session->capabilities, "promptCapabilities"), "image");
}

double session_take_cost(Session *session)
{
    double cost = session->cost - session->cost_taken;

    session->cost_taken = session->cost;
    return cost;
}
