/* When a task may start. A thread runs its tasks one by one. An agent's process takes hundreds of megabytes,
 * so the first task of each thread then waits until the host's budget and its sandbox have room for one.
 * Processes that only wait for their thread's next task are ended to make room. */
#include "core/task_run.h"

#include "core/pressure.h"
#include "core/reconcile.h"
#include "core/trial.h"
#include "lib/env.h"

/* What a sandbox's app needs beside its agents. */
#define APP_RESERVE_MB 256
#define RECHECK_S 1.0
#define QUOTA_PATIENCE_S 10
#define SHUT_OUT_MS 120000
/* Far back in the queue, a task is told its place once. */
#define ANNOUNCED_POSITIONS 20

typedef struct {
    Sandbox *sandbox;
    char *thread_id;
    int64_t memory_mb;
    int64_t idle_until; /* 0 while it runs a task */
} Process;

typedef struct {
    Run *run;
    int turn; /* how many of its tenant's tasks run, or wait before it */
    int64_t last_served;
} Candidate;

static int64_t budget_mb;
static GQueue processes;        /* the idle ones in the order that they became so */
static GHashTable *last_served; /* by tenant: a count of starts */
static int64_t starts;
static Call *next_pass;

static void process_free(Process *process)
{
    g_queue_remove(&processes, process);
    sandbox_unref(process->sandbox);
    g_free(process->thread_id);
    g_free(process);
}

static void drop_idle_processes(const Sandbox *sandbox, const char *thread_id, int64_t until)
{
    for (GList *link = processes.head, *next = NULL; link; link = next) {
        Process *process = link->data;

        next = link->next;
        if (process->idle_until && process->idle_until <= until &&
            (!sandbox || process->sandbox == sandbox) &&
            (!thread_id || str_equal(process->thread_id, thread_id)))
            process_free(process);
    }
}

void queue_forget_agents(const Sandbox *sandbox, const char *thread_id)
{
    drop_idle_processes(sandbox, thread_id, INT64_MAX);
}

static void add_process(const Run *run, int64_t idle_until)
{
    Process *process = g_new(Process, 1);

    *process = (Process){sandbox_ref(run->sandbox), g_strdup(run->thread_id), agent_memory_mb(run->agent),
                         idle_until};
    g_queue_push_tail(&processes, process);
}

void queue_claim(const Run *run)
{
    queue_forget_agents(run->sandbox, run->thread_id);
    add_process(run, 0);
    g_hash_table_replace(last_served, g_strdup(run->tenant), GSIZE_TO_POINTER(++starts));
}

void queue_release(const Run *run, bool lives)
{
    for (GList *link = processes.head; link; link = link->next) {
        if (str_equal(((Process *)link->data)->thread_id, run->thread_id)) {
            process_free(link->data);
            break;
        }
    }
    if (lives)
        add_process(run, now_ms() + agents_idle_s() * 1000);
    for (GList *link = runs.head; link && run->state == RUN_RUNNING; link = link->next)
        if (str_equal(((Run *)link->data)->tenant, run->tenant))
            ((Run *)link->data)->quota_refused_at = 0;
}

/* Another sandbox gives up its place once its task is over and its grace has passed. Other use may not end.
 */
bool queue_awaits_quota(Run *run)
{
    for (GList *link = runs.head; link; link = link->next)
        if (((Run *)link->data)->state == RUN_RUNNING && str_equal(((Run *)link->data)->tenant, run->tenant))
            return true;
    run->quota_refused_at = run->quota_refused_at ?: now_ms();
    return (now_ms() - run->quota_refused_at) / 1000 < (int64_t)pressure_grace_s() + QUOTA_PATIENCE_S;
}

/* Of one sandbox or, for NULL, of all; without the run's own. */
static int64_t taken_mb(const Run *run, const Sandbox *sandbox, bool with_idle)
{
    int64_t total = 0;

    for (GList *link = processes.head; link; link = link->next) {
        const Process *process = link->data;

        if ((!sandbox || process->sandbox == sandbox) && (with_idle || !process->idle_until) &&
            !str_equal(process->thread_id, run->thread_id))
            total += process->memory_mb;
    }
    return total;
}

/* One agent may always run, or a small limit would hold a task for ever. */
static bool has_room(const Run *run, const Sandbox *sandbox, int64_t limit_mb)
{
    int64_t busy = taken_mb(run, sandbox, false);

    return busy == 0 || busy + agent_memory_mb(run->agent) <= limit_mb;
}

static void end_idle_processes(const Run *run, const Sandbox *sandbox, int64_t limit_mb)
{
    for (GList *link = processes.head, *next = NULL; link; link = next) {
        Process *process = link->data;

        next = link->next;
        if (process->idle_until && (!sandbox || process->sandbox == sandbox) &&
            !str_equal(process->thread_id, run->thread_id) &&
            taken_mb(run, sandbox, true) + agent_memory_mb(run->agent) > limit_mb) {
            tell_guest(process->sandbox, "DELETE", "/threads/%s/agent", process->thread_id);
            process_free(process);
        }
    }
}

/* The budget, or less if the host does not really have that much beside the processes there are. A
 * long-waiting tenant with nothing running may pass it by one agent, or another's endless tasks would shut it
 * out. */
static int64_t host_limit_mb(const Candidate *candidate)
{
    const Run *run = candidate->run;
    bool shut_out = candidate->turn == 0 && now_ms() - json_int(run->row, "created_at") > SHUT_OUT_MS;
    HostMemory memory;

    if (!runtime->host_memory || !runtime->host_memory(&memory, NULL))
        return budget_mb ?: INT64_MAX;

    int64_t budget = (budget_mb ?: memory.total_mb / 2) + (shut_out ? agent_memory_mb(run->agent) : 0);
    int64_t spare = memory.available_mb - memory.total_mb / 10;
    return MIN(budget, taken_mb(run, NULL, true) + spare);
}

static int64_t sandbox_limit_mb(const Sandbox *sandbox)
{
    return sandbox->record.memory_mb ? sandbox->record.memory_mb - APP_RESERVE_MB : INT64_MAX;
}

static void tell_place(Run *run, const char *waiting_for, int position)
{
    bool is_news = !str_equal(run->waiting_for, waiting_for) ||
                   (run->position != position && position <= ANNOUNCED_POSITIONS);

    run->waiting_for = waiting_for;
    run->position = position;
    if (!is_news)
        return;

    g_autoptr(cJSON) status = cJSON_CreateObject();
    json_add_string(status, "phase", "queued");
    json_add_string(status, "waiting_for", waiting_for);
    json_add_int(status, "queue_position", position);
    run_record(run, -1, "status", status, NULL);
}

/* Returns the count before this one. */
static int count_up(GHashTable *counts, const char *key)
{
    int count = GPOINTER_TO_INT(g_hash_table_lookup(counts, key));

    g_hash_table_insert(counts, (void *)key, GINT_TO_POINTER(count + 1));
    return count;
}

static int compare_candidates(const void *left, const void *right)
{
    const Candidate *a = left;
    const Candidate *b = right;

    if (a->turn != b->turn)
        return a->turn - b->turn;
    return (a->last_served > b->last_served) - (a->last_served < b->last_served);
}

/* The first waiting task of each idle thread. Tenants take turns, those with the fewest running first. */
static GArray *list_candidates(void)
{
    g_autoptr(GHashTable) by_thread = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) by_tenant = g_hash_table_new(g_str_hash, g_str_equal);
    GArray *candidates = g_array_new(false, false, sizeof(Candidate));

    for (GList *link = runs.head; link; link = link->next)
        if (((Run *)link->data)->state != RUN_QUEUED)
            count_up(by_tenant, ((Run *)link->data)->tenant);
    for (GList *link = runs.head; link; link = link->next) {
        Run *run = link->data;
        int ahead = count_up(by_thread, run->thread_id);

        if (run->state == RUN_QUEUED && ahead > 0) {
            tell_place(run, "thread", ahead);
        } else if (run->state == RUN_QUEUED) {
            Candidate candidate = {run, count_up(by_tenant, run->tenant),
                                   (int64_t)GPOINTER_TO_SIZE(g_hash_table_lookup(last_served, run->tenant))};
            g_array_append_val(candidates, candidate);
        }
    }
    g_array_sort(candidates, compare_candidates);
    return candidates;
}

static void on_pass_due(void *data, const GError *unused)
{
    next_pass = NULL;
    queue_advance();
}

void queue_advance(void)
{
    g_autoptr(GArray) candidates = list_candidates();
    /* As just after a restart or during an upgrade: tasks wait and do not fail. */
    bool host_is_full = !engine_check(NULL) || trial_is_on();
    int position = 0;

    drop_idle_processes(NULL, NULL, now_ms());
    for (size_t i = 0; i < candidates->len; i++) {
        const Candidate *candidate = &g_array_index(candidates, Candidate, i);
        Run *run = candidate->run;
        bool ready = !host_is_full && now_ms() >= run->not_before &&
                     has_room(run, run->sandbox, sandbox_limit_mb(run->sandbox));
        int64_t host_limit = ready ? host_limit_mb(candidate) : 0;

        /* Nobody overtakes a task that the host has no room for, or small agents would starve large ones. */
        host_is_full |= ready && !has_room(run, NULL, host_limit);
        if (!ready || host_is_full) {
            tell_place(run, "memory", ++position);
            continue;
        }
        end_idle_processes(run, run->sandbox, sandbox_limit_mb(run->sandbox));
        end_idle_processes(run, NULL, host_limit);
        queue_claim(run);
        run_start(run);
    }
    g_clear_pointer(&next_pass, call_cancel);
    if (position > 0)
        next_pass = call_after(RECHECK_S, on_pass_due, NULL);
}

void queue_changed(void)
{
    g_clear_pointer(&next_pass, call_cancel);
    next_pass = call_later(NULL, on_pass_due, NULL);
}

bool queue_check(GError **error)
{
    last_served = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return env_read_int("SANDBOXD_AGENT_MEMORY_MB", 0, INT32_MAX, &budget_mb, error);
}
