#include "guest/agent/decisions.h"

#include "guest/agent/tool_call.h"
#include "lib/id.h"

#define MAX_PENDING 16
#define MAX_OPTIONS 16
#define MAX_LABEL_BYTES 512

typedef struct {
    Id id;
    cJSON *request_id;
    cJSON *params;
} Decision;

static const char *find_option(const cJSON *params, const char *field, const char *value)
{
    const cJSON *option = NULL;

    cJSON_ArrayForEach (option, json_item(params, "options"))
        if (str_equal(json_string(option, field), value))
            return json_string(option, "optionId");
    return NULL;
}

const char *decision_pick_option(const cJSON *params, bool allow)
{
    return find_option(params, "kind", allow ? "allow_once" : "reject_once")
               ?: find_option(params, "kind", allow ? "allow_always" : "reject_always");
}

static cJSON *options_to_json(const cJSON *params)
{
    cJSON *options = cJSON_CreateArray();
    const cJSON *given = NULL;

    cJSON_ArrayForEach (given, json_item(params, "options")) {
        if (cJSON_GetArraySize(options) == MAX_OPTIONS)
            break;
        cJSON *option = cJSON_CreateObject();
        set_clipped(option, "id", json_string(given, "optionId"), MAX_LABEL_BYTES);
        set_clipped(option, "name", json_string(given, "name"), MAX_LABEL_BYTES);
        set_clipped(option, "kind", json_string(given, "kind"), MAX_LABEL_BYTES);
        json_add(options, NULL, option);
    }
    return options;
}

static void settle(Decisions *decisions, Decision *decision, const char *option)
{
    Session *session = session_find(decisions->thread_id);
    cJSON *event = cJSON_CreateObject();

    if (session)
        session_answer(session, decision->request_id, option);
    json_add_string(event, "id", decision->id.text);
    set_clipped(event, "option", option, MAX_LABEL_BYTES);
    journal_add(decisions->journal, "decision_closed", event);
    g_queue_remove(&decisions->pending, decision);
    cJSON_Delete(decision->request_id);
    cJSON_Delete(decision->params);
    g_free(decision);
}

void decisions_add(Decisions *decisions, const cJSON *request_id, const cJSON *params, cJSON *tool)
{
    Decision *decision = g_new(Decision, 1);
    cJSON *event = cJSON_CreateObject();

    *decision = (Decision){id_new(), json_copy(request_id), json_copy(params)};
    g_queue_push_tail(&decisions->pending, decision);
    json_add_string(event, "id", decision->id.text);
    json_add(event, "tool", tool);
    json_add(event, "options", options_to_json(params));
    journal_add(decisions->journal, "decision", event);
    if (decisions->pending.length > MAX_PENDING)
        settle(decisions, decision, decision_pick_option(params, false));
}

static bool answer_decision(Decisions *decisions, Decision *decision, const cJSON *answer, GError **error)
{
    const char *option = NULL;
    const cJSON *allow = json_item(answer, "allow");

    if (!json_read_string(answer, "option", MAX_LABEL_BYTES, &option, error))
        return false;
    if (!option == !cJSON_IsBool(allow))
        return FAIL(error, ERROR_INVALID, "give either 'allow' (true or false) or 'option' (an option's id)");
    if (option && !find_option(decision->params, "optionId", option))
        return FAIL(error, ERROR_INVALID, "this decision has no option '%s'", option);
    settle(decisions, decision, option ?: decision_pick_option(decision->params, cJSON_IsTrue(allow)));
    return true;
}

bool decisions_answer(Decisions *decisions, const char *id, const cJSON *answer, GError **error)
{
    for (GList *link = decisions->pending.head; link; link = link->next)
        if (g_ascii_strcasecmp(((Decision *)link->data)->id.text, id) == 0)
            return answer_decision(decisions, link->data, answer, error);
    return FAIL(error, ERROR_NOT_FOUND, "no such decision is pending");
}

void decisions_withdraw_all(Decisions *decisions)
{
    while (decisions->pending.head)
        settle(decisions, decisions->pending.head->data, NULL);
}
