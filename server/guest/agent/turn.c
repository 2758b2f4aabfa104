#include "guest/agent/turn.h"

#include "guest/agent/checkpoint.h"
#include "guest/agent/checks.h"
#include "guest/agent/decisions.h"
#include "guest/agent/repair.h"
#include "guest/agent/skills.h"
#include "guest/agent/tool_call.h"
#include "guest/agent/transcript.h"
#include "guest/config.h"
#include "guest/supervisor.h"
#include "lib/task_limits.h"

#define MAX_TURNS 64
#define MAX_ERROR_BYTES (4 * KIB)
/* An interrupted agent gets this long to save its conversation. */
#define INTERRUPT_GRACE_S 1.0

typedef enum {
    STAGE_PREPARING, /* the checkpoint and the agent's start */
    STAGE_PROMPTING,
    STAGE_INTERRUPTING,
    STAGE_RECORDING, /* ending the agent if need be, and noting what changed */
    STAGE_CHECKING,
    STAGE_FINISHED,
} Stage;

struct Turn {
    char *id;
    cJSON *request;
    const char *thread_id;
    const cJSON *options;
    Stage stage;
    Journal *journal;
    Transcript *transcript;
    Decisions decisions;
    cJSON *result; /* has a status once the task has failed or is cancelled */
    double cost;
    Repair repair;
    EditLog *edits;
    Call *checkpoint;
    Call *pending;
    ev_timer work_limit; /* stands still while a decision is pending */
    ev_timer total_limit;
};

static GList *turns;
static ev_signal terminate;
static bool sandbox_is_stopping;

/* Agents and builds die with the sandbox. That is no result of theirs: the control plane knows the reason. */
static void on_terminate(struct ev_loop *loop, ev_signal *watcher, int events)
{
    sandbox_is_stopping = true;
}

static bool has_ended_early(const Turn *turn)
{
    return json_item(turn->result, "status") != NULL;
}

/* The first reason stands. */
static void end_early(Turn *turn, const char *reason, const char *cause, const char *message)
{
    if (has_ended_early(turn))
        return;
    json_add_string(turn->result, "status", str_equal(reason, "cancelled") ? "cancelled" : "failed");
    json_add_string(turn->result, "failure_reason", reason);
    set_clipped(turn->result, "failure_cause", cause, 64);
    set_clipped(turn->result, "error_message", message, MAX_ERROR_BYTES);
}

static void account_for_repairs(Turn *turn)
{
    g_autoptr(cJSON) tokens = transcript_tokens(turn->transcript);

    repair_account(&turn->repair, json_int(tokens, "total"), turn->cost,
                   json_item(turn->result, "verification"));
}

static void on_checked(void *data, const GError *unused)
{
    Turn *turn = data;

    turn->pending = NULL;
    if (sandbox_is_stopping)
        return;

    cJSON *tokens = transcript_tokens(turn->transcript);
    account_for_repairs(turn);
    repair_clear(&turn->repair);
    g_clear_pointer(&turn->edits, edit_log_close);
    turn->stage = STAGE_FINISHED;
    if (!has_ended_early(turn))
        json_add_string(turn->result, "status", "succeeded");
    json_add_string(turn->result, "agent_message_final", transcript_last_message(turn->transcript));
    json_add_number(tokens, "cost", turn->cost);
    json_add(turn->result, "tokens", tokens);
    g_clear_pointer(&turn->transcript, transcript_free);
    journal_finish(turn->journal, g_steal_pointer(&turn->result));
}

static void prompt_when_prepared(Turn *turn);

static bool any_agent_is_working(void)
{
    for (GList *link = turns; link; link = link->next)
        if (((Turn *)link->data)->stage <= STAGE_PROMPTING)
            return true;
    return false;
}

/* A repair is one more prompt of the same task, within what is left of its time. */
static void on_verified(void *data, const GError *unused)
{
    Turn *turn = data;
    cJSON *verification = json_item(turn->result, "verification");
    const cJSON *files = json_item(turn->result, "files_changed");
    g_autofree char *tree = checkpoint_end_id(turn->id);
    RepairFacts facts = {.max_attempts = (int)json_int(turn->options, "repair_attempts"),
                         .changed_files = !files || files->child,
                         .others_working = any_agent_is_working(),
                         .tree = tree};

    account_for_repairs(turn);
    g_autofree char *prompt = repair_next(&turn->repair, &facts, verification);
    journal_add(turn->journal, "verification", json_copy(verification));
    if (!prompt || sandbox_is_stopping) {
        on_checked(turn, NULL);
        return;
    }
    json_set(turn->request, "prompt", cJSON_CreateString(prompt));
    json_set(turn->request, "note", NULL);
    turn->pending = NULL;
    turn->stage = STAGE_PREPARING;
    ev_timer_start(EV_DEFAULT, &turn->work_limit);
    ev_timer_start(EV_DEFAULT, &turn->total_limit);
    prompt_when_prepared(turn);
}

static void on_recorded(void *data, const cJSON *changes, const GError *error)
{
    Turn *turn = data;

    if (changes)
        json_set(turn->result, "files_changed", json_copy(json_item(changes, "files_changed")));
    if (has_ended_early(turn) || !json_bool(turn->options, "checks")) {
        if (str_equal(json_string(turn->result, "status"), "failed"))
            checks_record_preview(turn->result);
        if (cJSON_GetArraySize(json_item(changes, "files_changed")) > 0)
            supervisor_after_task();
        on_checked(turn, NULL);
        return;
    }
    turn->stage = STAGE_CHECKING;
    turn->pending = checks_start(turn->journal, turn->result, json_bool(turn->options, "browser_check"),
                                 on_verified, turn);
}

static void on_agent_quiet(void *data, const GError *unused)
{
    Turn *turn = data;

    turn->pending = checkpoint_end(turn->id, on_recorded, turn);
}

/* Every way out of the agent's part leads here. */
static void leave_agent(Turn *turn, const cJSON *usage)
{
    Session *session = session_find(turn->thread_id);
    bool by_agent = str_equal(json_string(turn->result, "failure_reason"), "agent_error");

    turn->stage = STAGE_RECORDING;
    turn->cost += session ? session_take_cost(session) : 0;
    ev_timer_stop(EV_DEFAULT, &turn->work_limit);
    ev_timer_stop(EV_DEFAULT, &turn->total_limit);
    g_clear_pointer(&turn->checkpoint, call_cancel);
    g_clear_pointer(&turn->pending, call_cancel);
    decisions_withdraw_all(&turn->decisions);
    transcript_end_turn(turn->transcript, usage);
    if (by_agent && json_item(turn->result, "error_message")) {
        cJSON *message = cJSON_CreateObject();
        json_add_string(message, "role", "agent_error");
        json_add_string(message, "text", json_string(turn->result, "error_message"));
        journal_add(turn->journal, "message", message);
    }
    if (!has_ended_early(turn)) {
        on_agent_quiet(turn, NULL);
        return;
    }

    /* A server from an earlier task should not go down because the provider had a bad moment. */
    turn->pending =
        session_close(turn->thread_id, by_agent ? SESSION_END_AGENT : SESSION_END_ALL, on_agent_quiet, turn);
}

static void fail_by_agent(Turn *turn, const GError *error, const char *cause)
{
    transcript_end_message(turn->transcript);
    end_early(turn, "agent_error", error_is(error, ERROR_SANDBOX_UNAVAILABLE) ? "agent_crashed" : cause,
              *error->message ? error->message : transcript_last_message(turn->transcript) ?: "the agent failed");
}

static void record_stop_reason(Turn *turn, const char *reason)
{
    static const char *const NOTICES[][2] = {
        {"max_tokens", "The agent's answer was cut off at the model's limit of tokens."},
        {"max_turn_requests", "The agent stopped at its limit of steps for one turn."},
        {"cancelled", "The agent broke off its turn."},
    };

    set_clipped(turn->result, "stop_reason", reason, 64);
    transcript_end_message(turn->transcript);
    if (str_equal(reason, "refusal"))
        end_early(turn, "agent_error", "refused", "the model refused to go on with this request");
    for (size_t i = 0; i < G_N_ELEMENTS(NOTICES); i++) {
        if (str_equal(reason, NOTICES[i][0])) {
            g_autofree char *text = g_strconcat(NOTICES[i][1], " Its work may be unfinished.", NULL);
            journal_add_notice(turn->journal, text);
        }
    }
}

static void on_prompted(void *data, const cJSON *result, const GError *error)
{
    Turn *turn = data;

    if (error)
        fail_by_agent(turn, error, NULL);
    if (!has_ended_early(turn))
        record_stop_reason(turn, json_string(result, "stopReason"));
    leave_agent(turn, json_item(result, "usage"));
}

static void on_update(void *data, const cJSON *update)
{
    transcript_update(((Turn *)data)->transcript, update);
}

static void run_clock_unless_waiting(Turn *turn)
{
    /* A stopped timer keeps the time that it has left. */
    if (turn->decisions.pending.length > 0)
        ev_timer_stop(EV_DEFAULT, &turn->work_limit);
    else
        ev_timer_start(EV_DEFAULT, &turn->work_limit);
}

static void on_permission(void *data, const cJSON *request_id, const cJSON *params)
{
    Turn *turn = data;

    if (turn->stage != STAGE_PROMPTING || !str_equal(json_string(turn->options, "permissions"), "ask")) {
        session_answer(session_find(turn->thread_id), request_id,
                       turn->stage == STAGE_PROMPTING ? decision_pick_option(params, true) : NULL);
        return;
    }
    transcript_end_message(turn->transcript);
    decisions_add(&turn->decisions, request_id, params,
                  transcript_describe_tool(turn->transcript, json_item(params, "toolCall")));
    run_clock_unless_waiting(turn);
}

static cJSON *prompt_blocks(const cJSON *request)
{
    cJSON *blocks = cJSON_CreateArray();
    cJSON *block = cJSON_CreateObject();
    const cJSON *image = NULL;
    g_autofree char *text =
        g_strjoin("\n\n", json_string(request, "prompt"), json_string(request, "note"), NULL);

    json_add_string(block, "type", "text");
    json_add_string(block, "text", text);
    json_add(blocks, NULL, block);
    cJSON_ArrayForEach (image, json_item(request, "images")) {
        block = cJSON_CreateObject();
        json_add_string(block, "type", "image");
        json_add_string(block, "mimeType", json_string(image, "media_type"));
        json_add_string(block, "data", json_string(image, "data"));
        json_add(blocks, NULL, block);
    }
    return blocks;
}

static void announce_session(Turn *turn, const Session *session)
{
    const char *wanted = json_string(turn->request, "session_id");
    const char *model = json_string(json_item(turn->request, "launch"), "model");
    cJSON *status = cJSON_CreateObject();

    if (wanted && !str_equal(wanted, session_id(session)))
        journal_add_notice(turn->journal,
                           "The agent could not resume this thread's conversation and starts anew.");
    json_add_string(status, "phase", "session");
    json_add_string(status, "thread_id", turn->thread_id);
    json_add_string(status, "session_id", session_id(session));
    journal_add(turn->journal, "status", status);
    json_set(turn->request, "session_id", cJSON_CreateString(session_id(session)));
    if (model) {
        status = cJSON_CreateObject();
        json_add_string(status, "phase", "model");
        json_add_string(status, "model", model);
        journal_add(turn->journal, "status", status);
    }
}

static void on_opened(void *data, const GError *error);

/* The prompt waits for the checkpoint, or the agent's first edit could become part of it. */
static void prompt_when_prepared(Turn *turn)
{
    static const SessionListener LISTENER = {on_update, on_permission};
    Session *session = session_find(turn->thread_id);

    if (turn->checkpoint || turn->pending)
        return;
    if (!session) { /* it ended during a long checkpoint */
        turn->pending = session_open(turn->request, on_opened, turn);
    } else if (cJSON_GetArraySize(json_item(turn->request, "images")) > 0 &&
               !session_accepts_images(session)) {
        end_early(turn, "agent_error", NULL, "this agent takes no images");
        leave_agent(turn, NULL);
    } else {
        turn->stage = STAGE_PROMPTING;
        session_prompt(session, prompt_blocks(turn->request), &LISTENER, on_prompted, turn);
        cJSON_DeleteItemFromObjectCaseSensitive(turn->request, "images");
        journal_add_phase(turn->journal, turn->repair.attempts ? "repairing" : "agent_running");
        announce_session(turn, session);
    }
}

static void on_opened(void *data, const GError *error)
{
    Turn *turn = data;

    turn->pending = NULL;
    if (error) {
        g_autoptr(GError) told = g_error_copy(error);
        g_prefix_error(&told, "the agent did not start: ");
        fail_by_agent(turn, told, "agent_unavailable");
        leave_agent(turn, NULL);
    } else {
        prompt_when_prepared(turn);
    }
}

static void on_skills_delivered(void *data, const GError *unused)
{
    Turn *turn = data;

    turn->pending = session_open(turn->request, on_opened, turn);
}

static void on_checkpoint(void *data, const cJSON *checkpoint, const GError *error)
{
    Turn *turn = data;

    turn->checkpoint = NULL;
    if (error) {
        g_autofree char *text = g_strconcat("This task cannot be reverted: ", error->message, NULL);
        journal_add_notice(turn->journal, text);
    } else {
        journal_add(turn->journal, "checkpoint", json_copy(checkpoint));
    }
    prompt_when_prepared(turn);
}

static void on_interrupt_ignored(void *data, const GError *unused)
{
    Turn *turn = data;

    turn->pending = NULL;
    leave_agent(turn, NULL);
}

static void stop(Turn *turn, const char *reason, const char *cause, const char *message)
{
    if (turn->stage == STAGE_FINISHED || has_ended_early(turn))
        return;
    end_early(turn, reason, cause, message);
    if (turn->stage == STAGE_PROMPTING) {
        turn->stage = STAGE_INTERRUPTING;
        session_interrupt(session_find(turn->thread_id));
        decisions_withdraw_all(&turn->decisions);
        turn->pending = call_after(INTERRUPT_GRACE_S, on_interrupt_ignored, turn);
    } else {
        leave_agent(turn, NULL);
    }
}

void turn_stop(Turn *turn, const char *cause)
{
    if (!cause)
        stop(turn, "cancelled", NULL, "the task was cancelled");
    else if (turn->stage == STAGE_PROMPTING) /* later, the model's troubles no longer matter */
        stop(turn, "agent_error", cause, NULL);
}

static void on_limit(struct ev_loop *loop, ev_timer *timer, int events)
{
    Turn *turn = timer->data;
    g_autofree char *message = g_strdup_printf("the agent did not finish within %" G_GINT64_FORMAT " s",
                                               json_int(turn->options, "timeout_s"));

    stop(turn, "agent_timeout", NULL,
         timer == &turn->work_limit ? message : "nobody answered the agent in time");
}

static void start_limit(Turn *turn, ev_timer *timer, double after_s)
{
    ev_timer_init(timer, on_limit, after_s, 0);
    timer->data = turn;
    ev_timer_start(EV_DEFAULT, timer);
}

bool turn_decide(Turn *turn, const char *decision_id, const cJSON *answer, GError **error)
{
    if (!decisions_answer(&turn->decisions, decision_id, answer, error))
        return false;
    run_clock_unless_waiting(turn);
    return true;
}

/* The control plane sends a thread's tasks one by one, unless it has given up on the last. */
static bool make_room(const char *thread_id, GError **error)
{
    for (GList *link = turns, *next = NULL; link; link = next) {
        Turn *other = link->data;

        next = link->next;
        if (other->stage != STAGE_FINISHED && str_equal(other->thread_id, thread_id)) {
            turn_stop(other, NULL);
            return FAIL(error, ERROR_UNAVAILABLE, "the thread's last task is still ending");
        }
        if (other->stage == STAGE_FINISHED && g_list_length(turns) >= MAX_TURNS)
            turn_forget(other, NULL);
    }
    return g_list_length(turns) < MAX_TURNS || FAIL(error, ERROR_UNAVAILABLE, "too many tasks are running");
}

bool turn_start(const char *id, const cJSON *request, GError **error)
{
    const char *thread_id = NULL;
    int64_t timeout_s = json_int(json_item(request, "options"), "timeout_s");

    if (!json_require_string(request, "thread_id", 64, &thread_id, error) || !make_room(thread_id, error))
        return false;
    if (g_mkdir_with_parents(config_app_dir(), 0755) < 0)
        return FAIL_ERRNO(error, "create the app directory");

    if (!ev_is_active(&terminate)) {
        ev_signal_init(&terminate, on_terminate, SIGTERM);
        ev_signal_start(EV_DEFAULT, &terminate);
    }

    Turn *turn = g_new0(Turn, 1);
    turn->id = g_strdup(id);
    turn->request = json_copy(request);
    turn->thread_id = json_string(turn->request, "thread_id");
    turn->options = json_item(turn->request, "options");
    turn->journal = journal_new();
    turn->transcript = transcript_new(turn->journal, config_app_dir());
    turn->decisions = (Decisions){.journal = turn->journal, .thread_id = turn->thread_id};
    turn->result = cJSON_CreateObject();
    turns = g_list_append(turns, turn);

    start_limit(turn, &turn->work_limit, (double)timeout_s);
    start_limit(turn, &turn->total_limit, (double)timeout_s + TASK_MAX_DECISION_WAIT_S);
    journal_add_phase(turn->journal, "starting");
    journal_add_phase(turn->journal, "checkpoint");
    turn->pending = skills_deliver(json_item(json_item(turn->request, "launch"), "skills"), turn->journal,
                                   on_skills_delivered, turn);
    turn->edits = checkpoint_log_edits(id);
    turn->checkpoint = checkpoint_begin(id, on_checkpoint, turn);
    return true;
}

Turn *turn_find(const char *id, GError **error)
{
    for (GList *link = turns; link; link = link->next)
        if (g_ascii_strcasecmp(((Turn *)link->data)->id, id) == 0)
            return link->data;
    return FAIL_NULL(error, ERROR_NOT_FOUND, "no such task");
}

bool turn_forget(Turn *turn, GError **error)
{
    if (turn->stage != STAGE_FINISHED)
        return FAIL(error, ERROR_TASK_IN_PROGRESS, "the task is still running");
    turns = g_list_remove(turns, turn);
    journal_free(turn->journal);
    cJSON_Delete(turn->request);
    g_free(turn->id);
    g_free(turn);
    return true;
}

bool turn_is_running_on(const char *thread_id)
{
    for (GList *link = turns; link; link = link->next) {
        const Turn *turn = link->data;

        if (turn->stage != STAGE_FINISHED && (!thread_id || str_equal(turn->thread_id, thread_id)))
            return true;
    }
    return false;
}

Journal *turn_journal(const Turn *turn)
{
    return turn->journal;
}
