#include "gateway/budget.h"

#include "gateway/link.h"
#include "gateway/peers.h"

typedef struct {
    GQueue claims;
    Waiters waiting;
    bool shared; /* the other gateways know of claims */
} Account;

static GHashTable *accounts; /* by tenant */

static Account *account_of(const Sandbox *sandbox)
{
    if (!accounts)
        accounts = g_hash_table_new(NULL, NULL);
    if (!g_hash_table_contains(accounts, sandbox->tenant))
        g_hash_table_insert(accounts, (void *)sandbox->tenant, g_new0(Account, 1));
    return g_hash_table_lookup(accounts, sandbox->tenant);
}

static const cJSON *find_task(const Sandbox *sandbox, const char *field, const char *value)
{
    const cJSON *task = NULL;

    cJSON_ArrayForEach (task, json_item(sandbox->message, "tasks"))
        if (str_equal(json_string(task, field), value))
            return task;
    return NULL;
}

/* These give {tokens?, cost?}, or NULL if there is no limit. */
static const cJSON *month_limit(const Claim *claim)
{
    return json_item(table_tenant(claim->sandbox->tenant), "month_limit");
}

static const cJSON *task_limit(const Claim *claim)
{
    const cJSON *task = find_task(claim->sandbox, "id", claim->task.text);

    return json_item(task, "limit");
}

static Spend claimed_by_others(const Claim *claim, bool same_task)
{
    Spend sum = peers_claimed(claim->sandbox->tenant, same_task ? claim->task.text : NULL);

    for (GList *link = account_of(claim->sandbox)->claims.head; link; link = link->next) {
        const Claim *other = link->data;

        /* A guess holds back calls that can still wait, and refuses none. */
        if (other != claim && (other->firm || !claim->link.data) &&
            (!same_task || str_equal(other->task.text, claim->task.text))) {
            sum.tokens += other->most.tokens * peers_count();
            sum.cost += other->most.cost * peers_count();
        }
    }
    return sum;
}

static bool reaches(const cJSON *limit, const char *name, double amount)
{
    /* Sums of prices are not exact. */
    return json_item(limit, name) && amount >= json_number(limit, name) - 1e-9;
}

static bool check_spent(const cJSON *limit, Spend spent, const char *whose, GError **error)
{
    if (reaches(limit, "tokens", spent.tokens))
        return FAIL(error, ERROR_BUDGET, "%s budget of %.0f tokens is spent", whose,
                    json_number(limit, "tokens"));
    if (reaches(limit, "cost", spent.cost))
        return FAIL(error, ERROR_BUDGET, "%s budget of %g US dollars is spent", whose,
                    json_number(limit, "cost"));
    return true;
}

static bool check_claimed(const cJSON *limit, Spend spent, Spend claimed, GError **error)
{
    return !(reaches(limit, "tokens", spent.tokens + claimed.tokens) ||
             reaches(limit, "cost", spent.cost + claimed.cost)) ||
           FAIL(error, ERROR_RATE_LIMITED,
                "calls under way may use up the budget; try again when they have ended");
}

static bool check(const Claim *claim, GError **error)
{
    const cJSON *of_month = month_limit(claim);
    const cJSON *of_task = task_limit(claim);
    Spend month = of_month ? ledger_month(claim->sandbox->tenant) : (Spend){0};
    Spend task = of_task ? ledger_task(find_task(claim->sandbox, "id", claim->task.text)) : (Spend){0};

    /* Or a process that an agent leaves behind would have no cap. */
    if (!of_task && json_bool(table_tenant(claim->sandbox->tenant), "tasks_only"))
        return FAIL(error, ERROR_BUDGET,
                    "this tenant has a budget for each task, and this call belongs to none");
    return check_spent(of_month, month, "this month's", error) &&
           check_spent(of_task, task, "this task's", error) &&
           (!of_month || check_claimed(of_month, month, claimed_by_others(claim, false), error)) &&
           (!of_task || check_claimed(of_task, task, claimed_by_others(claim, true), error));
}

static void share_claims(const char *tenant, Account *account)
{
    if (peers_count() == 1)
        return;

    g_autoptr(cJSON) message = link_message("claims");
    cJSON *list = cJSON_AddArrayToObject(message, "claims");

    json_add_string(message, "tenant", tenant);
    for (GList *link = account->claims.head; link; link = link->next) {
        const Claim *claim = link->data;

        if (!claim->firm || (!month_limit(claim) && !task_limit(claim)))
            continue;

        cJSON *entry = cJSON_CreateObject();
        json_add_string(entry, "task", claim->task.text);
        json_add_number(entry, "tokens", claim->most.tokens);
        json_add_number(entry, "cost", claim->most.cost);
        json_add(list, NULL, entry);
    }
    if (list->child || account->shared)
        link_send(message);
    account->shared = list->child;
}

static void announce_change(const char *tenant, Account *account)
{
    share_claims(tenant, account);
    waiters_finish(&account->waiting, NULL);
}

bool budget_claim(Claim *claim, const Sandbox *sandbox, const char *thread, Spend most, GError **error)
{
    /* Leaving the thread out must not be a way round the task's budget. */
    const cJSON *task =
        find_task(sandbox, "thread", thread) ?: cJSON_GetArrayItem(json_item(sandbox->message, "tasks"), 0);

    *claim = (Claim){.sandbox = sandbox, .most = most};
    g_strlcpy(claim->task.text, json_string(task, "id") ?: "", sizeof claim->task.text);
    if (!check(claim, error))
        return false;
    claim->link.data = claim;
    g_queue_push_tail_link(&account_of(sandbox)->claims, &claim->link);
    return true;
}

bool budget_confirm(Claim *claim, Spend most, GError **error)
{
    if (!check(claim, error))
        return false;
    claim->most = most;
    claim->firm = true;
    announce_change(claim->sandbox->tenant, account_of(claim->sandbox));
    return true;
}

bool budget_needs_price(const Claim *claim)
{
    return json_item(month_limit(claim), "cost") || json_item(task_limit(claim), "cost");
}

void budget_release(Claim *claim)
{
    if (!claim->link.data)
        return;

    Account *account = account_of(claim->sandbox);
    g_queue_unlink(&account->claims, &claim->link);
    claim->link.data = NULL;
    announce_change(claim->sandbox->tenant, account);
}

Call *budget_wait(const Sandbox *sandbox, DoneFn *done, void *data)
{
    return waiters_add(&account_of(sandbox)->waiting, done, data);
}

void budget_note_gateways(const cJSON *message)
{
    g_autoptr(GList) tenants = accounts ? g_hash_table_get_keys(accounts) : NULL;

    peers_set(message);
    for (GList *link = tenants; link; link = link->next)
        announce_change(link->data, g_hash_table_lookup(accounts, link->data));
}

void budget_note_claims(const cJSON *message)
{
    Account *account =
        accounts ? g_hash_table_lookup(accounts, g_intern_string(json_string(message, "tenant"))) : NULL;

    peers_note_claims(message);
    if (account)
        waiters_finish(&account->waiting, NULL);
}
