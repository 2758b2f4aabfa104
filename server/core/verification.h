/* The control plane's part in checking an app after a task: the options, the result, and the screenshots. */
#pragma once

#include "core/sandbox.h"

extern const Module VERIFICATION_MODULE;

/* The API's path to the sandbox's latest screenshot, or NULL. */
char *screenshot_latest_path(const Sandbox *sandbox);
/* The JPEG of a task or, for NULL, the latest. */
GBytes *screenshot_read(const Sandbox *sandbox, const char *task_id, GError **error);
