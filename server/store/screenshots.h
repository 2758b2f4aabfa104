/* What the browser saw after a task. */
#pragma once

#include "store/store.h"

/* `task` is a row of store/tasks.h. Drops all but its sandbox's latest `keep`. */
bool store_add_screenshot(const cJSON *task, const char *jpeg_base64, int keep, GError **error);
/* {task_id} */
cJSON *store_latest_screenshot(const char *tenant, const char *sandbox_id, GError **error);
/* {jpeg_base64} */
cJSON *store_find_screenshot(const char *tenant, const char *sandbox_id, const char *task_id, GError **error);
