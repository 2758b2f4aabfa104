/* The queue of transitions, driven at random. */
#include "core/lifecycle.h"
#include "core/transition.h"

#include "unit.h"

#define CALLERS 400

typedef struct {
    Call *call;
    int answers;
    bool cancelled;
} Caller;

static GRand *dice;
static int under_way;
static int contexts;
static int finished;

static Call *step_enter(Transition *transition, GError **error)
{
    assert_int_equal(++under_way, 1);
    return NULL;
}

static Call *step_anything(Transition *transition, GError **error)
{
    assert_int_equal(under_way, 1);
    switch (g_rand_int_range(dice, 0, 8)) {
    case 0:
        return FAIL_NULL(error, ERROR_INTERNAL, "failed at once");
    case 1:
        return call_later(error_new(ERROR_INTERNAL, "failed later"), transition_next, transition);
    case 2:
        transition->skip_rest = true;
        return NULL;
    case 3:
        transition_repeat_step(transition);
        return call_later(NULL, transition_next, transition);
    default:
        return call_later(NULL, transition_next, transition);
    }
}

static void finish(Transition *transition, const GError *error)
{
    assert_int_equal(--under_way, 0);
    finished++;
}

static void free_context(void *context)
{
    contexts--;
}

static StepFn *const STEPS[] = {step_enter, step_anything, step_anything, step_anything, NULL};
static const Plan PLANS[] = {{STEPS, finish, free_context, true}, {STEPS, finish, free_context, false}};

static void on_done(void *data, const GError *error)
{
    Caller *caller = data;

    caller->call = NULL;
    caller->answers++;
}

static void move(Sandbox *sandbox, Caller *callers, int count)
{
    g_autoptr(GError) aborted = error_new(ERROR_NOT_FOUND, "aborted");
    Caller *other = &callers[g_rand_int_range(dice, 0, count)];
    int roll = g_rand_int_range(dice, 0, 100);

    if (roll < 1) {
        transition_abort_all(sandbox, aborted);
        assert_false(transition_busy(sandbox));
    } else if (roll < 30 && other->call) {
        other->cancelled = true;
        g_clear_pointer(&other->call, call_cancel);
    } else {
        ev_run(EV_DEFAULT, EVRUN_NOWAIT);
    }
}

static void one_runs_at_a_time_and_each_caller_is_answered_once(void **state)
{
    for (uint32_t seed = 0; seed < 50; seed++) {
        g_autoptr(Sandbox) sandbox = g_rc_box_new0(Sandbox);
        Caller callers[CALLERS] = {0};

        dice = g_rand_new_with_seed(seed);
        for (int i = 0; i < CALLERS; i++) {
            contexts++;
            callers[i].call = transition_start(sandbox, &PLANS[g_rand_int_range(dice, 0, 2)], &contexts,
                                               on_done, &callers[i]);
            assert_int_equal(callers[i].answers, 0);
            assert_in_range(sandbox->transitions.length, 1, 64);
            for (uint32_t moves = seed % 5; moves; moves--)
                move(sandbox, callers, i + 1);
        }
        ev_run(EV_DEFAULT, 0);
        for (int i = 0; i < CALLERS; i++)
            assert_int_equal(callers[i].answers, !callers[i].cancelled);
        assert_false(transition_busy(sandbox));
        assert_int_equal(contexts, 0);
        assert_int_equal(under_way, 0);
        g_rand_free(dice);
    }
    assert_true(finished > 1000);
}

static Call *step_stall(Transition *transition, GError **error)
{
    return call_after(3600, transition_next, transition);
}

static void only_a_forced_stop_ends_a_stalled_transition(void **state)
{
    const Plan stall = {.steps = (StepFn *const[]){step_stall, NULL}};
    g_autoptr(GError) aborted = error_new(ERROR_NOT_FOUND, "aborted");
    g_autoptr(Sandbox) sandbox = g_rc_box_new0(Sandbox);
    Caller stalled = {0};

    sandbox->record.state = SANDBOX_RUNNING;
    transition_start(sandbox, &stall, NULL, on_done, &stalled);
    ev_run(EV_DEFAULT, EVRUN_NOWAIT);
    sandbox_stop(sandbox, SLEEP_ON_REQUEST, "asked", NULL, NULL);
    assert_int_equal(stalled.answers, 0);
    sandbox_stop(sandbox, SLEEP_BY_FORCE, "forced", NULL, NULL);
    assert_int_equal(stalled.answers, 1);
    assert_int_equal(sandbox->transitions.length, 1);
    transition_abort_all(sandbox, aborted);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_runs_at_a_time_and_each_caller_is_answered_once),
        cmocka_unit_test(only_a_forced_stop_ends_a_stalled_transition),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
