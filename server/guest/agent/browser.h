/* Loads the app in a headless browser, which runs only for that long. */
#pragma once

#include "lib/call.h"
#include "lib/json.h"

/* The report is {status, message?, screenshot?}, and borrowed. A browser that cannot run is "skipped". */
typedef void BrowserFn(void *data, const cJSON *report);
Call *browser_check(int port, BrowserFn *done, void *data);
