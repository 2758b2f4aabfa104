/* Threads. A row has the table's columns, and `task_count` and `updated_at`. */
#pragma once

#include "store/store.h"

/* From a row's fields. Of the sandbox's ended and implicit threads, those without tasks are dropped. */
bool store_add_thread(const cJSON *thread, GError **error);
cJSON *store_find_thread(const char *tenant, const char *sandbox_id, const char *id, GError **error);
/* Newest first. */
cJSON *store_list_threads(const char *tenant, const char *sandbox_id, bool with_ended, GError **error);
/* The latest that is implicit, has that agent and has not ended. */
cJSON *store_find_implicit_thread(const char *tenant, const char *sandbox_id, const char *agent,
                                  GError **error);

/* These take the id of a row that was found before. */
/* Sets `title`, `model` and `permissions` from a row's fields. */
bool store_update_thread(const cJSON *thread, GError **error);
/* The note counts as delivered. */
bool store_set_thread_session(const char *id, const char *session_id, GError **error);
bool store_end_thread(const char *id, GError **error);
