/* Agents retry a refused model call in silence, some for minutes, and each words its failure differently.
 * The gateway sees the status, so that decides how long to wait and what the task's result says. */
#include "core/task_run.h"

/* An agent's call for a title may succeed just after its real call has failed. */
#define LINGER_MS 2000
#define MAX_RETRY_AFTER_S 60

typedef struct {
    int status;
    const char *cause;
    const char *message;
    double patience_s;
} Fault;

/* Even a final fault gets a moment, since an agent that gives up by itself passes on the provider's words. */
static const Fault FAULTS[] = {
    {401, "provider_auth", "the model provider refused the key or login (HTTP 401); connect a valid one",
     1.5},
    {402, "budget_exceeded", "the model budget is spent (HTTP 402)", 1.5},
    {429, "rate_limited", "the model provider's rate limit was hit (HTTP 429); try again later", 8},
    {500, "provider_unavailable", "the model provider is failing or cannot be reached", 45},
};

static const Fault *fault_for(int status)
{
    for (size_t i = 0; i < G_N_ELEMENTS(FAULTS); i++)
        if (FAULTS[i].status == MIN(status, 500))
            return &FAULTS[i];
    return NULL;
}

static void on_patience_over(void *data, const GError *unused)
{
    Run *run = data;

    run->fault_timer = NULL;
    run_stop(run, fault_for(run->fault_status)->cause);
}

static void note_status(Run *run, int status, int64_t retry_after_s)
{
    const Fault *fault = fault_for(status);

    if (status < 400) {
        g_clear_pointer(&run->fault_timer, call_cancel);
        run->fault_cleared_at = run->fault_cleared_at ?: now_ms();
    }
    if (!fault || (run->fault_timer && fault->patience_s >= fault_for(run->fault_status)->patience_s))
        return;

    /* A provider that says when to come back gets that one retry, if it is soon. */
    double wait_s = status >= 429 && retry_after_s <= MAX_RETRY_AFTER_S ? (double)retry_after_s : 0;
    g_clear_pointer(&run->fault_timer, call_cancel);
    run->fault_status = status;
    run->fault_cleared_at = 0;
    run->fault_timer = call_after(fault->patience_s + wait_s, on_patience_over, run);
}

void faults_on_message(const char *type, const cJSON *message)
{
    if (!str_equal(type, "model_status"))
        return;
    for (GList *link = runs.head; link; link = link->next) {
        Run *run = link->data;

        if (run->state == RUN_RUNNING && str_equal(run->sandbox->record.id, json_string(message, "id")) &&
            str_equal(run->thread_id, json_string(message, "thread")))
            note_status(run, (int)json_int(message, "status"), MAX(json_int(message, "retry_after_s"), 0));
    }
}

void faults_explain(const Run *run, cJSON *result)
{
    const Fault *fault = fault_for(run->fault_status);
    const char *cause = json_string(result, "failure_cause");

    if (!fault || !str_equal(json_string(result, "failure_reason"), "agent_error") ||
        (cause ? !str_equal(cause, fault->cause)
               : run->fault_cleared_at && now_ms() - run->fault_cleared_at > LINGER_MS))
        return;

    g_autofree char *message = g_strjoin(": ", fault->message, json_string(result, "error_message"), NULL);
    json_set(result, "failure_cause", cJSON_CreateString(fault->cause));
    json_set(result, "error_message", cJSON_CreateString(message));
}
