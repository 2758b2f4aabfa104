/* What passes from one sandbox to another of the same tenant, beside its row and its home. */
#pragma once

#include "store/store.h"

/* Gives `to` a copy of each open thread, with a new id and `forked_from` set. */
bool store_copy_threads(const char *tenant, const char *from, const char *to, GError **error);
/* {id} of the copy of that thread. */
cJSON *store_find_thread_copy(const char *tenant, const char *sandbox_id, const char *thread_id,
                              GError **error);

bool store_copy_agent_set_choice(const char *tenant, const char *from, const char *to, GError **error);

/* For a sandbox that takes another's place: moves the threads, tasks, comments, snapshots and attempts, and
 * makes it the app's current one if the other was. A copy of a thread is joined to its original. */
bool store_hand_down(const char *tenant, const char *from, const char *to, GError **error);
