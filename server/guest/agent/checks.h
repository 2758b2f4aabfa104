/* What is checked after an agent's turn: the build, the running app, then its page in a browser. */
#pragma once

#include "guest/agent/journal.h"

/* Records its phases and the build in `journal`, and sets their fields, `verification` and `screenshot` in
 * `result`, a task's result. Both must outlive the call, which never fails. Tasks take turns, since they
 * share the app's processes and the build's output. */
Call *checks_start(Journal *journal, cJSON *result, bool with_browser, DoneFn *done, void *data);
/* Sets only the fields about the preview, from what is known now. */
void checks_record_preview(cJSON *result);
