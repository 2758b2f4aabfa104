#include "lib/call.h"

typedef struct {
    Call call;
    ev_timer timer;
    GError *error;
    DoneFn *done;
    void *data;
} Delay;

typedef struct {
    Call call;
    Waiters *list;
    GList link;
    DoneFn *done;
    void *data;
} Waiter;

void call_cancel(Call *call)
{
    call->cancel(call);
}

static void delay_free(Call *call)
{
    Delay *delay = (Delay *)call;

    ev_timer_stop(EV_DEFAULT, &delay->timer);
    g_clear_error(&delay->error);
    g_free(delay);
}

static void on_delay_over(struct ev_loop *loop, ev_timer *timer, int events)
{
    Delay *delay = timer->data;

    if (delay->done)
        delay->done(delay->data, delay->error);
    delay_free(&delay->call);
}

static Delay *delay_new(double delay_s, GError *error, DoneFn *done, void *data)
{
    Delay *delay = g_new(Delay, 1);

    *delay = (Delay){.call.cancel = delay_free, .error = error, .done = done, .data = data};
    ev_timer_init(&delay->timer, on_delay_over, delay_s, 0);
    delay->timer.data = delay;
    return delay;
}

Call *call_after(double delay_s, DoneFn *done, void *data)
{
    Delay *delay = delay_new(delay_s, NULL, done, data);

    ev_timer_start(EV_DEFAULT, &delay->timer);
    return &delay->call;
}

Call *call_later(GError *error, DoneFn *done, void *data)
{
    /* A timer that is already due: libev rounds any remaining time up to a millisecond. */
    Delay *delay = delay_new(-1, error, done, data);

    ev_timer_start(EV_DEFAULT, &delay->timer);
    return &delay->call;
}

static void waiter_free(Call *call)
{
    Waiter *waiter = (Waiter *)call;

    g_queue_unlink(&waiter->list->queue, &waiter->link);
    g_free(waiter);
}

Call *waiters_add(Waiters *waiters, DoneFn *done, void *data)
{
    Waiter *waiter = g_new(Waiter, 1);

    *waiter = (Waiter){
        .call.cancel = waiter_free, .list = waiters, .link.data = waiter, .done = done, .data = data};
    g_queue_push_tail_link(&waiters->queue, &waiter->link);
    return &waiter->call;
}

size_t waiters_count(const Waiters *waiters)
{
    return waiters->queue.length;
}

void waiters_move(Waiters *to, Waiters *from)
{
    for (GList *link; (link = g_queue_pop_head_link(&from->queue));) {
        ((Waiter *)link->data)->list = to;
        g_queue_push_tail_link(&to->queue, link);
    }
}

void waiters_finish(Waiters *waiters, const GError *error)
{
    Waiters due = {0};

    waiters_move(&due, waiters);
    for (Waiter *waiter; (waiter = g_queue_peek_head(&due.queue));) {
        DoneFn *done = waiter->done;
        void *data = waiter->data;

        waiter_free(&waiter->call);
        if (done)
            done(data, error);
    }
}

struct Batch {
    int pending;
    GError *error;
    Waiters caller;
};

Batch *batch_new(void)
{
    return g_new0(Batch, 1);
}

Batch *batch_add(Batch *batch)
{
    batch->pending++;
    return batch;
}

void batch_done(void *data, const GError *error)
{
    Batch *batch = data;

    if (error && !batch->error)
        batch->error = g_error_copy(error);
    if (--batch->pending)
        return;
    waiters_finish(&batch->caller, batch->error);
    g_clear_error(&batch->error);
    g_free(batch);
}

Call *batch_wait(Batch *batch, DoneFn *done, void *data)
{
    call_later(NULL, batch_done, batch_add(batch));
    return waiters_add(&batch->caller, done, data);
}
