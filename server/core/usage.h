/* Model usage, as the gateways meter it, and the budgets that they enforce. */
#pragma once

#include "core/sandbox.h"
#include "store/usage.h"

#define MAX_BUDGET_TOKENS 1e15
#define MAX_BUDGET_COST 1e9

extern const Module USAGE_MODULE;
extern const Module TASK_USAGE_MODULE;

/* The tenant's cap for a "month" or a "task": {tokens?, cost?}. */
cJSON *usage_limit(const char *tenant, const char *period);
/* {month, tokens, cost, limit} */
cJSON *usage_of_month(const char *tenant, GError **error);
/* The `tokens` of a task's result. */
cJSON *usage_of_task(const char *tenant, const char *task_id, GError **error);
/* {tokens, cost}, as gateways are told it. */
cJSON *usage_spent_by_task(const char *tenant, const char *task_id, GError **error);

/* The sums of all that a query matches, and a page of its groups. */
cJSON *usage_sum(const char *tenant, const UsageQuery *query, GError **error);
cJSON *usage_groups(const char *tenant, const UsageQuery *query, GError **error);
