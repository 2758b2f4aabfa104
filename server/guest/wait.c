#include "guest/wait.h"

typedef struct {
    Call call;
    Call *event;
    Call *timer;
    DoneFn *done;
    void *data;
} Wait;

static void wait_free(Call *call)
{
    Wait *wait = (Wait *)call;

    g_clear_pointer(&wait->event, call_cancel);
    g_clear_pointer(&wait->timer, call_cancel);
    g_free(wait);
}

static void finish(Wait *wait, Call **fired)
{
    Wait last = *wait;

    *fired = NULL;
    wait_free(&wait->call);
    last.done(last.data, NULL);
}

static void on_event(void *data, const GError *error)
{
    finish(data, &((Wait *)data)->event);
}

static void on_timeout(void *data, const GError *error)
{
    finish(data, &((Wait *)data)->timer);
}

Call *wait_with_timeout(Waiters *waiters, double timeout_s, DoneFn *done, void *data)
{
    Wait *wait = g_new(Wait, 1);

    *wait = (Wait){.call.cancel = wait_free, .done = done, .data = data};
    wait->event = waiters_add(waiters, on_event, wait);
    wait->timer = call_after(timeout_s, on_timeout, wait);
    return &wait->call;
}
