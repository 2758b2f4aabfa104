#include "lib/work.h"

#include <ev.h>
#include <pthread.h>

#include "unit.h"

typedef struct {
    int runs;
    int answers;
    bool refused;
} Job;

static bool count_run(void *job, GError **error)
{
    ((Job *)job)->runs++;
    return true;
}

static void on_done(void *data, const GError *error)
{
    Job *job = data;

    job->answers++;
    job->refused = error_is(error, ERROR_UNAVAILABLE);
}

static void run_with_stack_size(Job *job, size_t bytes)
{
    pthread_attr_t attributes;

    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, bytes);
    assert_int_equal(pthread_setattr_default_np(&attributes), 0);
    pthread_attr_destroy(&attributes);
    work_start(WORK_QUICK, count_run, job, NULL, on_done, job);
    ev_run(EV_DEFAULT, 0);
}

/* A stack that cannot be mapped fails as the limit of processes does, with EAGAIN. */
static void a_job_that_gets_no_thread_is_refused_and_never_runs(void **state)
{
    Job stranded = {0};
    Job later = {0};

    run_with_stack_size(&stranded, SIZE_MAX / 4);
    run_with_stack_size(&later, 8 * MIB);
    assert_true(stranded.refused && stranded.answers == 1 && stranded.runs == 0);
    assert_true(!later.refused && later.answers == 1 && later.runs == 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_job_that_gets_no_thread_is_refused_and_never_runs)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
