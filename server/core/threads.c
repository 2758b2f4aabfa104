#include "core/threads.h"

#include "core/agents.h"
#include "core/guest.h"
#include "core/tasks.h"
#include "store/threads.h"

#include <string.h>

#define MAX_OPEN_THREADS 100
#define MAX_TITLE_BYTES 200
#define FORK_TIMEOUT_S 150

typedef struct {
    Call call;
    Sandbox *sandbox;
    cJSON *thread;
    Call *pending;
    DoneFn *done;
    void *data;
} Fork;

static bool read_text(const cJSON *fields, const char *key, size_t max_bytes, cJSON *into, GError **error)
{
    const char *text = NULL;

    if (!json_read_string(fields, key, max_bytes, &text, error))
        return false;
    if (text)
        json_set(into, key, *text ? cJSON_CreateString(text) : NULL);
    return true;
}

bool thread_read_choices(const cJSON *fields, cJSON *into, GError **error)
{
    static const char *const PERMISSIONS[] = {"auto", "ask", NULL};
    int permissions = -1;

    if (!read_text(fields, "model", MAX_MODEL_BYTES, into, error) ||
        !json_read_choice(fields, "permissions", PERMISSIONS, &permissions, error))
        return false;
    if (permissions >= 0)
        json_set(into, "permissions", cJSON_CreateString(PERMISSIONS[permissions]));
    return true;
}

static bool read_fields(const cJSON *fields, cJSON *thread, GError **error)
{
    return read_text(fields, "title", MAX_TITLE_BYTES, thread, error) &&
           thread_read_choices(fields, thread, error);
}

static cJSON *thread_new(const Sandbox *sandbox, const char *id, const char *agent, bool implicit)
{
    cJSON *thread = cJSON_CreateObject();

    json_add_string(thread, "id", id);
    json_add_string(thread, "tenant_id", sandbox->record.tenant);
    json_add_string(thread, "sandbox_id", sandbox->record.id);
    json_add_string(thread, "agent", agent);
    json_add_string(thread, "permissions", "auto");
    json_add_bool(thread, "implicit", implicit);
    return thread;
}

static bool has_room_for_thread(const Sandbox *sandbox, GError **error)
{
    g_autoptr(cJSON) threads = thread_list(sandbox, false, error);
    const cJSON *thread = NULL;
    int count = 0;

    cJSON_ArrayForEach (thread, threads)
        count += !json_bool(thread, "implicit");
    return threads && (count < MAX_OPEN_THREADS ||
                       FAIL(error, ERROR_CONFLICT, "the sandbox has %d open threads; end one first", count));
}

cJSON *thread_create(const Sandbox *sandbox, const cJSON *fields, GError **error)
{
    const cJSON *agent = agent_read(fields, error);
    Id id = id_new();
    g_autoptr(cJSON) thread = agent ? thread_new(sandbox, id.text, agent->string, false) : NULL;

    if (!thread || !read_fields(fields, thread, error) || !has_room_for_thread(sandbox, error) ||
        !store_add_thread(thread, error))
        return NULL;
    return thread_find(sandbox, id.text, error);
}

cJSON *thread_find(const Sandbox *sandbox, const char *id, GError **error)
{
    return store_find_thread(sandbox->record.tenant, sandbox->record.id, id, error);
}

cJSON *thread_list(const Sandbox *sandbox, bool with_ended, GError **error)
{
    return store_list_threads(sandbox->record.tenant, sandbox->record.id, with_ended, error);
}

bool thread_update(cJSON *thread, const cJSON *fields, GError **error)
{
    return json_check_keys(fields, (const char *[]){"title", "model", "permissions", NULL}, error) &&
           read_fields(fields, thread, error) && store_update_thread(thread, error);
}

bool thread_end(Sandbox *sandbox, const cJSON *thread, GError **error)
{
    if (!store_end_thread(json_string(thread, "id"), error))
        return false;
    tasks_end_thread(sandbox, json_string(thread, "id"));
    return true;
}

cJSON *thread_to_json(const Sandbox *sandbox, const cJSON *thread)
{
    static const char *const FIELDS[] = {"id",          "sandbox_id", "agent",       "title",     "model",
                                         "permissions", "implicit",   "forked_from", "task_count"};
    g_autoptr(cJSON) task = task_active(sandbox, json_string(thread, "id"));
    cJSON *json = cJSON_CreateObject();

    for (size_t i = 0; i < G_N_ELEMENTS(FIELDS); i++)
        json_add(json, FIELDS[i], json_copy(json_item(thread, FIELDS[i])));
    json_add_string(json, "status",
                    json_item(thread, "ended_at")       ? "ended"
                    : json_bool(task, "needs_decision") ? "needs_decision"
                    : task                              ? "working"
                                                        : "idle");
    json_add_string(json, "active_task_id", json_string(task, "id"));
    json_add_time(json, "created_at", json_int(thread, "created_at"));
    json_add_time(json, "updated_at", json_int(thread, "updated_at"));
    json_add_time(json, "ended_at", json_int(thread, "ended_at"));
    return json;
}

static cJSON *named_thread(const Sandbox *sandbox, const char *id, const cJSON *fields, GError **error)
{
    g_autoptr(cJSON) thread = thread_find(sandbox, id, error);
    const char *agent = json_string(fields, "agent");

    if (json_item(thread, "ended_at"))
        return FAIL_NULL(error, ERROR_CONFLICT, "the thread has ended; fork it to go on");
    if (thread && !str_empty(agent) && !str_equal(agent, json_string(thread, "agent")))
        return FAIL_NULL(error, ERROR_INVALID, "the thread's agent is %s; another needs a thread of its own",
                         json_string(thread, "agent"));
    return g_steal_pointer(&thread);
}

cJSON *thread_for_task(const Sandbox *sandbox, const cJSON *fields, GError **error)
{
    const cJSON *agent = agent_read(fields, error);
    const char *id = NULL;
    bool resume = true;

    if (!agent || !json_read_string(fields, "thread_id", 64, &id, error) ||
        !json_read_bool(fields, "continue", &resume, error))
        return NULL;
    if (!str_empty(id))
        return named_thread(sandbox, id, fields, error);

    g_autoptr(cJSON) thread =
        resume ? store_find_implicit_thread(sandbox->record.tenant, sandbox->record.id, agent->string, NULL)
               : NULL;
    if (!thread) {
        Id fresh = id_new();
        thread = thread_new(sandbox, fresh.text, agent->string, true);
        if (!store_add_thread(thread, error))
            return NULL;
    }
    return g_steal_pointer(&thread);
}

cJSON *thread_session(const Sandbox *sandbox, const cJSON *thread, const cJSON *choices, GError **error)
{
    AgentUse use = {
        .sandbox = sandbox,
        .agent = agent_read(thread, error),
        .thread_id = json_string(thread, "id"),
        .model = json_string(choices, "model"),
        .ask = str_equal(json_string(choices, "permissions"), "ask"),
    };
    cJSON *launch = use.agent ? agent_launch(&use, error) : NULL;
    if (!launch)
        return NULL;

    cJSON *session = cJSON_CreateObject();
    json_add_string(session, "thread_id", use.thread_id);
    json_add_string(session, "session_id", json_string(thread, "session_id"));
    json_add(session, "launch", launch);
    return session;
}

static void fork_free(Call *call)
{
    Fork *fork = (Fork *)call;

    g_clear_pointer(&fork->pending, call_cancel);
    sandbox_unref(fork->sandbox);
    cJSON_Delete(fork->thread);
    g_free(fork);
}

static void on_forked(void *data, const cJSON *reply, const GError *guest_error)
{
    Fork *fork = data;
    g_autoptr(GError) error = NULL;
    const char *session_id = NULL;

    if (!guest_error && json_require_string(reply, "session_id", MAX_SESSION_ID_BYTES, &session_id, &error)) {
        json_set(fork->thread, "session_id", cJSON_CreateString(session_id));
        store_add_thread(fork->thread, &error);
    }
    fork->pending = NULL;
    fork->done(fork->data, guest_error ?: error);
    fork_free(&fork->call);
}

static cJSON *child_of(const Sandbox *sandbox, const cJSON *parent, const char *id, const cJSON *fields,
                       GError **error)
{
    g_autoptr(cJSON) thread = thread_new(sandbox, id, json_string(parent, "agent"), false);
    g_autoptr(cJSON) task = task_active(sandbox, json_string(parent, "id"));

    if (task)
        return FAIL_NULL(error, ERROR_TASK_IN_PROGRESS,
                         "the thread has a task running; fork it when that is done");
    json_add_string(thread, "forked_from", json_string(parent, "id"));
    json_add_string(thread, "session_id", json_string(parent, "session_id"));
    return read_fields(parent, thread, error) && read_fields(fields, thread, error) &&
                   has_room_for_thread(sandbox, error)
               ? g_steal_pointer(&thread)
               : NULL;
}

Call *thread_fork(Sandbox *sandbox, const cJSON *parent, const char *id, const cJSON *fields, DoneFn *done,
                  void *data)
{
    GError *error = NULL;
    g_autoptr(cJSON) thread = child_of(sandbox, parent, id, fields, &error);

    if (thread && !json_item(thread, "session_id")) {
        store_add_thread(thread, &error);
        return call_later(error, done, data);
    }

    g_autoptr(cJSON) request = thread ? thread_session(sandbox, thread, thread, &error) : NULL;
    if (!request)
        return call_later(error, done, data);

    Fork *fork = g_new(Fork, 1);
    *fork = (Fork){{fork_free}, sandbox_ref(sandbox), g_steal_pointer(&thread), NULL, done, data};
    json_add_bool(request, "fork", true);
    fork->pending = guest_call(sandbox, "POST", "/forks", request, FORK_TIMEOUT_S, on_forked, fork);
    return &fork->call;
}
