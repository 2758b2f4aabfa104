#include "core/transition.h"

#define MAX_WAITING 64

static void transition_free(Transition *transition)
{
    if (transition->context && transition->plan->free_context)
        transition->plan->free_context(transition->context);
    sandbox_unref(transition->sandbox);
    g_free(transition);
}

/* The transition is out of the queue, so that callbacks can neither join nor abort it. */
static void transition_end(Transition *transition, const GError *error)
{
    g_clear_pointer(&transition->pending, call_cancel);
    if (transition->begun && transition->plan->finish)
        transition->plan->finish(transition, error);
    waiters_finish(&transition->waiters, error);
    transition_free(transition);
}

/* The first transition begins on the next turn of the loop, so no step runs inside its caller. */
static void schedule_first(Sandbox *sandbox)
{
    Transition *first = g_queue_peek_head(&sandbox->transitions);

    if (first && !first->begun && !first->pending)
        first->pending = call_later(NULL, transition_next, first);
}

void transition_next(void *data, const GError *error)
{
    Transition *transition = data;
    Sandbox *sandbox = transition->sandbox;
    g_autoptr(GError) failure = error ? g_error_copy(error) : NULL;

    transition->pending = NULL;
    sandbox->transitions_begun += !transition->begun;
    transition->begun = true;
    while (!failure && !transition->skip_rest && transition->plan->steps[transition->step]) {
        transition->pending = transition->plan->steps[transition->step++](transition, &failure);
        if (transition->pending)
            return;
    }
    g_queue_pop_head(&sandbox->transitions);
    schedule_first(sandbox);
    transition_end(transition, failure);
}

Call *transition_start(Sandbox *sandbox, const Plan *plan, void *context, DoneFn *done, void *data)
{
    Transition *last = g_queue_peek_tail(&sandbox->transitions);
    Transition *transition = g_new(Transition, 1);

    *transition = (Transition){.sandbox = sandbox_ref(sandbox), .plan = plan, .context = context};
    if (last && last->plan == plan && plan->joinable) {
        transition_free(transition);
        return waiters_add(&last->waiters, done, data);
    }
    if (sandbox->transitions.length >= MAX_WAITING) {
        transition_free(transition);
        return call_later(
            error_new(ERROR_RATE_LIMITED, "%d changes to this sandbox are waiting", MAX_WAITING), done, data);
    }
    g_queue_push_tail(&sandbox->transitions, transition);
    schedule_first(sandbox);
    return waiters_add(&transition->waiters, done, data);
}

void transition_abort_all(Sandbox *sandbox, const GError *error)
{
    GQueue aborted = sandbox->transitions;

    g_queue_init(&sandbox->transitions);
    for (Transition *transition; (transition = g_queue_pop_head(&aborted));)
        transition_end(transition, error);
}

bool transition_busy(const Sandbox *sandbox)
{
    return sandbox->transitions.length > 0;
}

void transition_repeat_step(Transition *transition)
{
    transition->step--;
}
