#include "core/usage.h"

#include "core/gateways.h"
#include "core/link.h"
#include "core/policy.h"
#include "core/trial.h"
#include "lib/wire.h"
#include "store/gateways.h"

cJSON *usage_limit(const char *tenant, const char *period)
{
    static const char *const UNITS[] = {"tokens", "cost"};
    cJSON *limit = cJSON_CreateObject();

    for (size_t i = 0; i < G_N_ELEMENTS(UNITS); i++) {
        g_autofree char *name = g_strdup_printf("max_%s_per_%s", UNITS[i], period);

        if (policy_number(tenant, name) >= 0)
            json_add_number(limit, UNITS[i], policy_number(tenant, name));
    }
    return limit;
}

cJSON *usage_of_month(const char *tenant, GError **error)
{
    cJSON *month = store_month_usage(tenant, error);

    if (month)
        json_add(month, "limit", usage_limit(tenant, "month"));
    return month;
}

cJSON *usage_of_task(const char *tenant, const char *task_id, GError **error)
{
    cJSON *sums = store_task_usage(tenant, task_id, error);

    cJSON_DeleteItemFromObject(sums, "calls");
    cJSON_DeleteItemFromObject(sums, "estimated_calls");
    cJSON_DeleteItemFromObject(sums, "unpriced_calls");
    return sums;
}

cJSON *usage_spent_by_task(const char *tenant, const char *task_id, GError **error)
{
    g_autoptr(cJSON) sums = store_task_usage(tenant, task_id, error);

    if (!sums)
        return NULL;

    cJSON *spent = cJSON_CreateObject();
    json_add_int(spent, "tokens", json_int(sums, "total"));
    json_add_number(spent, "cost", json_number(sums, "cost"));
    return spent;
}

cJSON *usage_sum(const char *tenant, const UsageQuery *query, GError **error)
{
    UsageQuery whole = *query;

    whole.group_by = NULL;

    g_autoptr(cJSON) rows = store_sum_usage(tenant, &whole, error);
    return cJSON_DetachItemFromArray(rows, 0);
}

cJSON *usage_groups(const char *tenant, const UsageQuery *query, GError **error)
{
    return store_sum_usage(tenant, query, error);
}

static void add_tenant_to_link(const char *tenant, cJSON *message)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(cJSON) of_month = usage_limit(tenant, "month");
    g_autoptr(cJSON) of_task = usage_limit(tenant, "task");

    json_add(message, "spent", store_month_usage(tenant, &error));
    json_add(message, "month_limit", of_month->child ? g_steal_pointer(&of_month) : NULL);
    json_add_bool(message, "tasks_only", of_task->child);
    if (error)
        log_error("usage not published", "tenant", tenant, "error", error->message);
}

static void add_sandbox_to_link(const Sandbox *sandbox, cJSON *message)
{
    json_add_string(message, "external_user_id", sandbox->record.external_user_id);
}

/* A call that was cut off with its task is reported after the task's result was made. */
static bool update_result(const char *tenant, const char *task_id, GError **error)
{
    g_autoptr(cJSON) tokens = usage_of_task(tenant, task_id, error);

    return tokens && store_set_task_tokens(tenant, task_id, tokens, error);
}

static bool add_totals(cJSON *list, const cJSON *entry, GError **error)
{
    const char *tenant = json_string(entry, "tenant");
    const char *task_id = json_string(entry, "task_id");
    cJSON *totals = cJSON_CreateObject();

    json_add(list, NULL, totals);
    json_add_string(totals, "tenant", tenant);
    json_add(totals, "month", store_month_usage(tenant, error));
    if (*error || str_empty(task_id))
        return !*error;
    json_add_string(totals, "sandbox_id", json_string(entry, "sandbox_id"));
    json_add_string(totals, "task_id", task_id);
    json_add(totals, "task", usage_spent_by_task(tenant, task_id, error));
    return !*error && update_result(tenant, task_id, error);
}

static bool apply_report(const cJSON *report, cJSON *totals, GError **error)
{
    g_autoptr(Txn) txn = txn_begin(error);
    const cJSON *entry = NULL;
    bool is_new = false;

    if (!txn || !store_note_report(json_string(report, "source"), json_int(report, "seq"), &is_new, error))
        return false;
    cJSON_ArrayForEach (entry, json_item(report, "entries"))
        if ((is_new && !store_add_usage(entry, error)) || !add_totals(totals, entry, error))
            return false;
    return txn_commit(txn, error);
}

static void on_link_message(const char *type, const cJSON *message)
{
    /* The gateway repeats a report until it is acknowledged, so a rollback loses none. */
    if (!str_equal(type, "usage") || trial_is_on())
        return;

    g_autoptr(GError) error = NULL;
    g_autoptr(cJSON) ack = message_new("usage_ack");

    json_add_string(ack, "source", json_string(message, "source"));
    json_add_int(ack, "seq", json_int(message, "seq"));
    if (apply_report(message, cJSON_AddArrayToObject(ack, "totals"), &error))
        gateways_send(NULL, g_steal_pointer(&ack));
    else
        log_error("usage not stored yet", "error", error->message);
}

static bool check_cost(const cJSON *value, GError **error)
{
    return value->valuedouble >= 0 || value->valuedouble == POLICY_UNLIMITED ||
           FAIL(error, ERROR_INVALID, "a cap on cost is an amount of US dollars, or -1 for none");
}

static bool usage_check(GError **error)
{
    static const Setting CAPS[] = {
        {"max_tokens_per_month", SETTING_INT, POLICY_UNLIMITED, MAX_BUDGET_TOKENS, NULL},
        {"max_tokens_per_task", SETTING_INT, POLICY_UNLIMITED, MAX_BUDGET_TOKENS, NULL},
        {"max_cost_per_month", SETTING_NUMBER, POLICY_UNLIMITED, MAX_BUDGET_COST, check_cost},
        {"max_cost_per_task", SETTING_NUMBER, POLICY_UNLIMITED, MAX_BUDGET_COST, check_cost},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(CAPS); i++)
        policy_define(CAPS[i], cJSON_CreateNumber(POLICY_UNLIMITED), cJSON_CreateNumber(POLICY_UNLIMITED));
    return true;
}

static bool usage_start(GError **error)
{
    static const LinkExtension LINK = {
        .tenant = add_tenant_to_link, .sandbox = add_sandbox_to_link, .message = on_link_message};
    g_autofree char *spool = config_path(USAGE_SPOOL);

    link_extend(&LINK);
    if (g_mkdir_with_parents(spool, 0700) != 0 ||
        (geteuid() == 0 && lchown(spool, GATEWAY_UID, GATEWAY_UID) != 0))
        return FAIL_ERRNO(error, "create %s", spool);
    return true;
}

const Module USAGE_MODULE = {usage_check, usage_start};
