#include "core/history.h"

#include "core/lifecycle.h"
#include "core/quota.h"
#include "store/attempts.h"
#include "store/history.h"

#define BYTES_PER_TURN (256 * (int64_t)KIB)

/* As the functions of store/history.h. */
typedef int64_t PieceFn(const SandboxRecord *record, void *context, GError **error);

typedef struct {
    Sandbox *fork;
    HistoryCopy progress;
} Copy;

static Call *work_through(Transition *transition, PieceFn *piece, GError **error)
{
    g_autoptr(Txn) txn = txn_begin(error);
    int64_t bytes = txn ? 1 : -1;

    for (int64_t total = 0; bytes > 0 && total < BYTES_PER_TURN; total += bytes)
        bytes = piece(&transition->sandbox->record, transition->context, error);
    if (bytes < 0 || !txn_commit(txn, error) || !bytes)
        return NULL;
    transition_repeat_step(transition);
    return store_rest(transition_next, transition);
}

static int64_t copy_piece(const SandboxRecord *source, void *context, GError **error)
{
    Copy *copy = context;
    HistoryCopy *progress = &copy->progress;
    int64_t task = progress->task;

    if (!sandbox_exists(copy->fork))
        return 0;
    /* A record's strings last only until it is changed. */
    progress->tenant = source->tenant;
    progress->from = source->id;
    progress->to = copy->fork->record.id;

    /* A task counts in full from its first piece on. */
    int64_t bytes = store_copy_history(progress, error);
    return bytes > 0 && progress->task != task && !quota_check_history(source->tenant, 0, error) ? -1 : bytes;
}

static Call *step_copy(Transition *transition, GError **error)
{
    return work_through(transition, copy_piece, error);
}

static void copy_free(void *data)
{
    sandbox_unref(((Copy *)data)->fork);
    g_free(data);
}

static const Plan COPY = {.steps = (StepFn *const[]){step_require_existing, step_copy, NULL},
                          .free_context = copy_free};

Call *step_copy_history(Transition *transition, GError **error)
{
    Sandbox *fork = transition->sandbox;

    if (!fork->copy_has_history)
        return NULL;
    fork->copy_has_history = false;

    Sandbox *source = sandbox_find(fork->record.tenant, fork->copy_of.text, error);
    if (!source)
        return NULL;

    Copy copy = {.fork = sandbox_ref(fork), .progress.finished_by = fork->record.created_at};
    return transition_start(source, &COPY, g_memdup2(&copy, sizeof copy), transition_next, transition);
}

static int64_t erase_any_piece(const SandboxRecord *record, void *unused, GError **error)
{
    return store_erase_history(record->tenant, record->id, INT64_MAX, error);
}

Call *step_erase_history(Transition *transition, GError **error)
{
    return transition->sandbox->record.keep_workspace ? NULL
                                                      : work_through(transition, erase_any_piece, error);
}

static int64_t erase_older_piece(const SandboxRecord *record, void *before, GError **error)
{
    return store_erase_history(record->tenant, record->id, *(int64_t *)before, error);
}

static Call *step_erase_older(Transition *transition, GError **error)
{
    return work_through(transition, erase_older_piece, error);
}

static Call *step_find_cut(Transition *transition, GError **error)
{
    const SandboxRecord *record = &transition->sandbox->record;
    int64_t *before = transition->context;

    if (store_is_attempt(record->id))
        error_set(error, ERROR_CONFLICT, "the sandbox is an attempt; keep or discard it first");
    else
        *before = store_history_cut(record->tenant, record->id, *before, error);
    return NULL;
}

static const Plan ERASE = {
    .steps = (StepFn *const[]){step_require_existing, step_find_cut, step_erase_older, NULL},
    .free_context = g_free};

Call *history_erase(Sandbox *sandbox, const cJSON *before, DoneFn *done, void *data)
{
    int64_t number = before ? json_int(before, "number") : INT64_MAX;

    return transition_start(sandbox, &ERASE, g_memdup2(&number, sizeof number), done, data);
}

static int64_t trim_piece(const SandboxRecord *record, void *unused, GError **error)
{
    return store_trim_history(record->tenant, record->id, error);
}

static Call *step_trim(Transition *transition, GError **error)
{
    return work_through(transition, trim_piece, error);
}

static const Plan TRIM = {.steps = (StepFn *const[]){step_require_existing, step_trim, NULL},
                          .joinable = true};

/* One that is cut short is taken up after the next task. */
void history_trim(Sandbox *sandbox)
{
    if (sandbox_exists(sandbox) && store_history_needs_trim(sandbox->record.tenant, sandbox->record.id))
        transition_start(sandbox, &TRIM, NULL, NULL, NULL);
}
