/* Tells the gateway which tasks run in a sandbox and what each may spend, and puts what it metered in their
 * results. */
#include "core/link.h"
#include "core/task_run.h"
#include "core/tasks.h"
#include "core/tenant.h"
#include "core/usage.h"

static bool read_budget(const Sandbox *sandbox, const cJSON *fields, cJSON *options, GError **error)
{
    const cJSON *budget = NULL;

    if (!json_read_object(fields, "budget", &budget, error))
        return false;
    if (!json_check_keys(budget, (const char *[]){"tokens", "cost", NULL}, error) ||
        !json_read_int(budget, "tokens", 1, (int64_t)MAX_BUDGET_TOKENS, &(int64_t){0}, error) ||
        !json_read_number(budget, "cost", 1e-6, MAX_BUDGET_COST, &(double){0}, error)) {
        g_prefix_error(error, "budget: ");
        return false;
    }
    json_add(options, "budget", json_copy(budget));
    return true;
}

/* The lower of the tenant's cap and the task's own budget. NULL without either. */
static cJSON *limit_of(const Run *run)
{
    g_autoptr(cJSON) limit = usage_limit(run->tenant, "task");
    const cJSON *own = NULL;

    cJSON_ArrayForEach (own, json_item(run->options, "budget"))
        if (cJSON_IsNumber(own) &&
            (!json_item(limit, own->string) || own->valuedouble < json_number(limit, own->string)))
            json_set(limit, own->string, json_copy(own));
    return limit->child ? g_steal_pointer(&limit) : NULL;
}

static void add_to_link(const Sandbox *sandbox, cJSON *message)
{
    cJSON *tasks = cJSON_AddArrayToObject(message, "tasks");

    for (GList *link = runs.head; link; link = link->next) {
        const Run *run = link->data;

        if (run->sandbox != sandbox || run->state != RUN_RUNNING)
            continue;

        g_autoptr(GError) error = NULL;
        cJSON *task = cJSON_CreateObject();
        json_add_string(task, "id", run->id);
        json_add_string(task, "thread", run->thread_id);
        json_add(task, "limit", limit_of(run));
        json_add(task, "spent", usage_spent_by_task(run->tenant, run->id, &error));
        json_add(tasks, NULL, task);
        if (error)
            log_error("usage not published", "task", run->id, "error", error->message);
    }
}

static void add_to_result(const cJSON *task, const cJSON *outcome, cJSON *result)
{
    g_autoptr(GError) error = NULL;
    cJSON *tokens = usage_of_task(json_string(task, "tenant_id"), json_string(task, "id"), &error);

    if (tokens)
        json_set(result, "tokens", tokens);
    else
        log_error("a task keeps its agent's own count", "task", json_string(task, "id"), "error",
                  error->message);
}

static void on_tenant(const char *tenant)
{
    for (GList *link = runs.head; link; link = link->next) {
        const Run *run = link->data;

        if (run->state == RUN_RUNNING && str_equal(run->tenant, tenant))
            link_publish_sandbox(run->sandbox);
    }
}

static bool task_usage_start(GError **error)
{
    static const LinkExtension LINK = {.sandbox = add_to_link};
    static const TaskExtension TASKS = {.submit = read_budget, .result = add_to_result};

    link_extend(&LINK);
    tasks_extend(&TASKS);
    tenant_observe(on_tenant);
    return true;
}

const Module TASK_USAGE_MODULE = {.start = task_usage_start};
