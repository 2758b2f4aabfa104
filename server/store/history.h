/* Finished tasks in bulk. A sandbox may have more than can be written in one turn of the loop, so each
 * function that changes them does one small piece. It returns about the bytes that this took, 0 if nothing
 * was left to do, or -1. */
#pragma once

#include "store/store.h"

/* What the tenant's tasks take, but for the events of unfinished ones. -1 on error. */
int64_t store_history_bytes(const char *tenant, GError **error);

/* A copy of the tasks of those threads that store_copy_threads has copied. They get new ids, and lose their
 * checkpoints, which go by those. Nothing may erase or trim the source's meanwhile. */
typedef struct {
    const char *tenant;
    const char *from;
    const char *to;
    int64_t finished_by;

    /* How far it is; zero at first. */
    int64_t task;
    int64_t task_copy; /* 0 between tasks */
    int64_t next_event;
} HistoryCopy;

int64_t store_copy_history(HistoryCopy *copy, GError **error);
/* Lowers `before` until no task below it ran beside one that stays, whose revert must know of it. -1 on
 * error. */
int64_t store_history_cut(const char *tenant, const char *sandbox_id, int64_t before, GError **error);
/* Erases the tasks with numbers below `before`. */
int64_t store_erase_history(const char *tenant, const char *sandbox_id, int64_t before, GError **error);
/* Keeps a sandbox within its bounds: the oldest tasks get a notice in place of all events but `done`, and
 * later go themselves. */
int64_t store_trim_history(const char *tenant, const char *sandbox_id, GError **error);
bool store_history_needs_trim(const char *tenant, const char *sandbox_id);
