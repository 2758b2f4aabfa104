/* Each tenant's feed of lifecycle events: stored, numbered, and told to observers. */
#pragma once

#include "core/core.h"
#include "store/events.h"

typedef struct {
    const char *tenant; /* NULL, as for a pool member, announces nothing */
    const char *type;
    const char *severity; /* "info" if NULL; else "warning" or "error" */
    const char *message;
    const char *app_id; /* if NULL, the sandbox's */
    const char *sandbox_id;
    const char *task_id;
    const char *snapshot_id;
    const cJSON *payload;
} Event;

void events_emit(const Event *event);

/* Told of every tenant's events, in the API's form. It lasts as long as the process. */
typedef void EventFn(const char *tenant, const cJSON *event);
void events_observe(EventFn *observer);

/* In the API's form, oldest first. */
cJSON *events_after(const char *tenant, int64_t number, int limit, GError **error);
/* The same, newest first. */
cJSON *events_timeline(const char *tenant, const TimelineQuery *query, GError **error);
/* 0 without any; -1 on error. */
int64_t events_latest_number(const char *tenant, GError **error);
