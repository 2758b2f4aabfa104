#pragma once

#include "api/request.h"

/* Answers 202 for a task that was just submitted, once its sandbox is awake or it is queued. Takes `task`. */
bool reply_task_accepted(Request *req, cJSON *task);
