#include "lib/work.h"

#define MAX_WAITING 4096

typedef struct {
    Call call;
    WorkFn *run;
    void *job;
    GDestroyNotify free_job;
    GError *error;
    DoneFn *done;
    void *data;
} Work;

static const int THREADS[] = {[WORK_QUICK] = 4, [WORK_SYNC] = 2,  [WORK_LOOKUP] = 16, [WORK_CPU] = 1,
                              [WORK_BULK] = 4,  [WORK_SWEEP] = 4, [WORK_STREAM] = 32};

static GThreadPool *pools[G_N_ELEMENTS(THREADS)];
static GAsyncQueue *finished;
static ev_async wakeup;

static void hand_back(Work *work)
{
    g_async_queue_push(finished, work);
    ev_async_send(EV_DEFAULT, &wakeup);
}

static void run_on_thread(void *item, void *unused)
{
    Work *work = item;

    if (!work->run(work->job, &work->error))
        g_assert(work->error);
    hand_back(work);
}

static void on_finished(struct ev_loop *loop, ev_async *watcher, int events)
{
    for (Work *work; (work = g_async_queue_try_pop(finished));) {
        if (work->done)
            work->done(work->data, work->error);
        if (work->free_job)
            work->free_job(work->job);
        g_clear_error(&work->error);
        g_free(work);
        ev_unref(loop);
    }
}

static void work_cancel(Call *call)
{
    ((Work *)call)->done = NULL;
}

/* A job whose thread could not be started stays queued, for the pool's other threads if it has any. */
static bool is_stranded(GThreadPool *pool)
{
    return g_thread_pool_get_num_threads(pool) == 0 && g_thread_pool_unprocessed(pool) > 0;
}

Call *work_start(WorkLane lane, WorkFn *run, void *job, GDestroyNotify free_job, DoneFn *done, void *data)
{
    Work *work = g_new(Work, 1);

    *work = (Work){
        .call.cancel = work_cancel, .run = run, .job = job, .free_job = free_job, .done = done, .data = data};
    if (!finished) {
        finished = g_async_queue_new();
        ev_async_init(&wakeup, on_finished);
        ev_async_start(EV_DEFAULT, &wakeup);
        ev_unref(EV_DEFAULT); /* only jobs keep the loop running */
    }
    if (!pools[lane])
        pools[lane] = g_thread_pool_new(run_on_thread, NULL, THREADS[lane], false, NULL);

    ev_ref(EV_DEFAULT);
    if (g_thread_pool_unprocessed(pools[lane]) >= MAX_WAITING) {
        work->error = error_new(ERROR_UNAVAILABLE, "too much work is queued; try again");
        hand_back(work);
    } else if (!g_thread_pool_push(pools[lane], work, NULL) && is_stranded(pools[lane])) {
        g_thread_pool_free(g_steal_pointer(&pools[lane]), true, false);
        work->error =
            error_new(ERROR_UNAVAILABLE, "cannot start a thread: at the limit of processes or memory");
        hand_back(work);
    }
    return &work->call;
}
