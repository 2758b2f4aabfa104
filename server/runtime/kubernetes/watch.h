/* This installation's pods, kept current by listing them and then watching from where the list ended. */
#pragma once

#include "lib/call.h"
#include "runtime/kubernetes/pod.h"

typedef struct {
    /* The table is whole: after each list, and when a watch resumes after on_lost. */
    void (*on_current)(void);
    void (*on_lost)(const GError *error);
    /* It came, changed or went. */
    void (*on_pod)(const Pod *pod);
} WatchHandler;

void watch_start(const WatchHandler *handler);

/* Borrowed until the loop's next turn. */
const Pod *watch_find(const char *name);
GList *watch_all(void);

/* Calls back, with no error, when the pod of that name has changed or the time is over. */
Call *watch_await(const char *name, double timeout_s, DoneFn *done, void *data);
