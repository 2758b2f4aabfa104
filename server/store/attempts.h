/* Attempts. Rows have the table's columns. */
#pragma once

#include "store/store.h"

/* From a row's fields, but for task_id. */
bool store_add_attempt(const cJSON *attempt, GError **error);
bool store_set_attempt_task(const char *sandbox_id, const char *task_id, GError **error);
/* Of one set or, for NULL, of all that source's: newest set first, and each by position. */
cJSON *store_list_attempts(const char *tenant, const char *source_id, const char *set_id, GError **error);
bool store_is_attempt(const char *sandbox_id);
/* The fork stays, as an ordinary sandbox. */
bool store_forget_attempt(const char *sandbox_id, GError **error);
/* Every tenant's, of the sets that have not wholly begun. */
cJSON *store_unbegun_attempts(GError **error);
